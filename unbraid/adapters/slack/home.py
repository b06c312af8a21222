"""The App Home tab. It has no channel and no response URL: each answer is published over it."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from unbraid.adapters.slack import render
from unbraid.adapters.slack.api import Api
from unbraid.adapters.slack_markup import Record
from unbraid.bot.contract.view import View

_TYPED_CHANNEL = re.compile(r"(?<![^\s])in:#?([^\s<>]+)")
# No channel has it, so an unknown name is answered like a channel that the asker cannot read.
_UNKNOWN_CHANNEL = "C0"


async def publish(api: Api, user: str, view: View) -> None:
    """Replace a person's Home."""
    await api.read(api.web.views_publish, user_id=user, view=render.home(view))


def with_channel_ids(query: str, channels: Mapping[str, Record]) -> str:
    """A search as a slash command would bring it. The search box leaves names as they are."""
    ids = {channel.get("name"): id_ for id_, channel in channels.items()}

    def with_id(typed: re.Match[str]) -> str:
        return f"in:<#{ids.get(typed[1].lower(), _UNKNOWN_CHANNEL)}>"

    return _TYPED_CHANNEL.sub(with_id, query)


@dataclass
class _Tab:
    """One person's Home, and how many requests they have made in it."""

    requests: int = 0
    in_order: asyncio.Lock = field(default_factory=asyncio.Lock)


class HomeTabs:
    """Gives each request in a Home its responder."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._tabs: WeakValueDictionary[str, _Tab] = WeakValueDictionary()

    def responder(self, user: str) -> "HomeResponder":
        """From now on, the person's earlier requests show nothing."""
        tab = self._tabs.setdefault(user, _Tab())
        tab.requests += 1
        return HomeResponder(self._api, user, tab)


class HomeResponder:
    """The `Responder` of one request. A slow answer must not replace that to a later click."""

    def __init__(self, api: Api, user: str, tab: _Tab) -> None:
        self._api = api
        self._user = user
        self._tab = tab
        self._turn = tab.requests

    async def show(self, view: View) -> None:
        async with self._tab.in_order:
            if self._turn == self._tab.requests:
                await publish(self._api, self._user, view)

    show_progress = show

    async def show_aside(self, view: View) -> None:
        """A Home has room for one view."""
