"""What Slack says of a workspace's channels and groups, and the names in a message, cached."""

import time
from collections.abc import Iterable
from contextlib import suppress

from async_lru import alru_cache

from unbraid.adapters.slack.api import Api
from unbraid.adapters.slack.people import FACT_SECONDS, FEW, LISTING_SECONDS, People
from unbraid.adapters.slack_markup import Record
from unbraid.bot.contract.platform import RefusedError

_NAME_SECONDS = 3600
_JUST_NOW_SECONDS = 0.5


class Directory:
    """Names are kept for an hour, and facts that decide access until the next request.

    What Slack refuses to tell is empty.
    """

    def __init__(self, api: Api, team: str) -> None:
        self._api = api
        self.people = People(api, team)
        self._channel_name = alru_cache(1000, ttl=_NAME_SECONDS)(self._ask_channel_name)
        self.creator = alru_cache(1000, ttl=_NAME_SECONDS)(self._ask_creator)
        self.inbox = alru_cache(1000)(self._open_inbox)
        self.groups = alru_cache(1, ttl=FACT_SECONDS)(self._list_groups)
        self.members = alru_cache(200, ttl=FACT_SECONDS)(self._ask_members)
        self.channels_of = alru_cache(200, ttl=FACT_SECONDS)(self._ask_channels_of)
        self.group = alru_cache(200, ttl=FACT_SECONDS)(self._ask_group)
        self._one_channel = alru_cache(FEW, ttl=FACT_SECONDS)(self._ask_channel)
        self.joined_channels = alru_cache(1, ttl=FACT_SECONDS)(self._list_channels)
        self._listed_at = 0.0

    def forget_access(self) -> None:
        """Make the next checks ask Slack."""
        self.forget_people()
        for cache in (self.group, self.members, self.joined_channels):
            cache.cache_clear()

    def forget_people(self) -> None:
        """Likewise for what a person can read. A listing of channels just made is not repeated."""
        for cache in (self.people.current, self.channels_of, self._one_channel):
            cache.cache_clear()
        if time.monotonic() - self._listed_at > _JUST_NOW_SECONDS:
            self.joined_channels.cache_clear()

    async def names(self, ids: Iterable[str]) -> dict[str, str]:
        """The names of people and public channels."""
        wanted = set(ids)
        users = {id_ for id_ in wanted if id_[0] in "UW"}
        people = await self.people.look_up(users, LISTING_SECONDS)
        names = {user: person.name for user, person in people.items()}
        for channel in wanted - users:
            names[channel] = await self._channel_name(channel)
        return names

    async def are_bots(self, users: set[str]) -> dict[str, bool]:
        """Whether each user is a bot, for those of whom Slack says."""
        people = await self.people.look_up(users, LISTING_SECONDS)
        return {user: person.is_bot for user, person in people.items() if person.name}

    async def channels_now(self) -> dict[str, Record]:
        """`joined_channels`, asked afresh."""
        self.joined_channels.cache_clear()
        joined = await self.joined_channels()
        self._listed_at = time.monotonic()
        return joined

    async def channel(self, channel: str) -> Record:
        """A conversation object."""
        many_were_asked = self._one_channel.cache_info().currsize >= FEW
        is_listed = many_were_asked or self.joined_channels.cache_contains()
        if is_listed and not self._one_channel.cache_contains(channel):
            listed = await self.joined_channels()
            if channel in listed:
                return listed[channel]
        return await self._one_channel(channel)

    async def _list_channels(self, user: str | None = None) -> dict[str, Record]:
        """The channels that the bot is in, or those of a person's that it can see, by id."""
        pages = self._api.pages(
            self._api.web.users_conversations,
            "channels",
            user=user,
            types="public_channel,private_channel",
            exclude_archived=True,
        )
        return {channel["id"]: channel async for page in pages for channel in page}

    async def _ask_channels_of(self, user: str) -> frozenset[str] | None:
        """None where Slack does not list them, as for people of other organisations."""
        with suppress(RefusedError):
            return frozenset(await self._list_channels(user))
        return None

    async def _open_inbox(self, user: str) -> str:
        """The id of the bot's direct messages with a person, which never changes."""
        answer = await self._api.read(self._api.web.conversations_open, users=user)
        return str(answer["channel"]["id"])

    async def _ask_channel(self, channel: str) -> Record:
        with suppress(RefusedError):
            answer = await self._api.read(self._api.web.conversations_info, channel=channel)
            return dict(answer["channel"])
        return {}

    async def _ask_creator(self, channel: str) -> str | None:
        return (await self.channel(channel)).get("creator")

    async def _ask_members(self, channel: str) -> frozenset[str]:
        pages = self._api.pages(self._api.web.conversations_members, "members", channel=channel)
        with suppress(RefusedError):
            return frozenset([user async for page in pages for user in page])
        return frozenset()

    async def _ask_group(self, group: str) -> frozenset[str]:
        with suppress(RefusedError):
            answer = await self._api.read(self._api.web.usergroups_users_list, usergroup=group)
            return frozenset(answer["users"])
        return frozenset()

    async def _list_groups(self) -> list[Record]:
        """Every user group, with its users."""
        with suppress(RefusedError):
            answer = await self._api.read(self._api.web.usergroups_list, include_users=True)
            return list(answer["usergroups"])
        return []

    async def _ask_channel_name(self, id_: str) -> str:
        """Slack hides a private channel's name from those outside it, and so must a summary."""
        channel = await self.channel(id_)
        return str(channel.get("name", "")) if is_public(channel) else ""


def is_public(channel: Record) -> bool:
    """Whether a conversation object is that of a public channel."""
    is_direct = channel.get("is_im") or channel.get("is_mpim")
    return channel.get("is_private") is False and not is_direct
