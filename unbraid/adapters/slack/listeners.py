"""The listeners: each hands an event or a request to the service."""

import asyncio
import json
import logging
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial

from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from unbraid.adapters.slack import render, translate
from unbraid.adapters.slack.api import SILENT, Api
from unbraid.adapters.slack.directory import Directory
from unbraid.adapters.slack_markup import Record
from unbraid.adapters.tasks import Start, report
from unbraid.bot.contract.events import Channel, Posted, SpaceConnected, SpaceRemoved
from unbraid.bot.contract.platform import PlatformError, Request, Service
from unbraid.bot.contract.view import View, notice

log = logging.getLogger(__name__)

_ANYTHING = re.compile(".+")
_CAPPED_SECONDS = 60


@dataclass(frozen=True, slots=True)
class _Origin:
    """Where a request came from: a typed `command`, a `private` answer, or a `public` message."""

    channel: str
    response_url: str
    kind: str


class _Responder:
    def __init__(self, api: Api, origin: _Origin) -> None:
        self._api, self._origin = api, origin
        self._replaces = origin.kind == "private"

    async def show(self, view: View) -> None:
        privately = {"response_type": "ephemeral", "replace_original": self._replaces}
        await self._api.respond(self._origin.response_url, render.message(view) | privately)
        # The "original" of a public message's URL stays that message: replacing it would publish the answer.
        self._replaces = self._origin.kind != "public"


class Listeners:
    """The events of one workspace, and the Bolt app for its requests."""

    def __init__(
        self,
        api: Api,
        identity: translate.Identity,
        directory: Directory,
        service: Service,
        start: Start,
    ) -> None:
        self._api, self._identity, self._directory = api, identity, directory
        self._service, self._start = service, start
        self.installed = True

        async def authorize() -> AuthorizeResult:
            # Bolt's own would call `auth.test` on the first request, and drop the request if that call failed.
            return AuthorizeResult(
                enterprise_id=None, team_id=identity.space.id, bot_token=api.web.token
            )

        # `process_before_response` spares each request Bolt's polling for its acknowledgement.
        self.app = AsyncApp(
            name=SILENT.name,  # Bolt sets the level of the logger that has the app's name.
            logger=SILENT,
            client=api.web,
            authorize=authorize,
            process_before_response=True,
            ignoring_self_events_enabled=False,
            request_verification_enabled=False,
        )
        self.app.command(_ANYTHING)(self._on_command)
        self.app.shortcut(_ANYTHING)(self._on_shortcut)
        self.app.action(_ANYTHING)(self._on_click)
        self.app.view(render.FORM)(self._on_form)
        self.app.error(self._on_error)

    def connected(self) -> None:
        """Tell the service that events may have been missed."""
        if self.installed:
            self._start(self._service.receive(SpaceConnected(self._identity.space)))

    async def take_event(self, payload: Record) -> bool:
        """Whether the event may be acknowledged. Events skip Bolt's routing, which costs more than storing them."""
        try:
            await self._on_event(
                payload.get("event") or payload
            )  # `app_rate_limited` comes without a wrapper.
        except Exception as error:
            report(translate.PLATFORM, error, "Slack will send the event again")
            return False
        return True

    async def _on_event(self, event: Record) -> None:
        record = translate.record_in(event)
        if event["type"] == "message" and translate.is_chat(record, self._identity):
            if event.get("channel_type") not in ("im", "mpim", "app_home") and self.installed:
                names = await self._directory.names(translate.named_in(record))
                revision = translate.revision(record, names, translate.edit_time(event))
                await self._service.receive(
                    Posted(Channel(self._identity.space, event["channel"]), revision)
                )
            return
        if event["type"] == "app_rate_limited":
            self._start(self._backfill_dropped_minute())
        for meaning in translate.other_events(event, self._identity):
            if isinstance(meaning, SpaceRemoved):
                log.warning(
                    "Unbraid was removed from Slack. To use it again, run `unbraid setup slack` and restart"
                )
                self.installed = False
            await self._service.receive(meaning)

    async def _backfill_dropped_minute(self) -> None:
        log.warning(
            "Slack is dropping events, over its cap of 30,000 an hour; they will be read from history"
        )
        await asyncio.sleep(_CAPPED_SECONDS)
        self.connected()

    async def _on_command(self, ack: AsyncAck, body: Record) -> None:
        await ack()
        origin = _Origin(body["channel_id"], body["response_url"], "command")
        text = body.get("text", "")
        self._ask(origin, body["user_id"], lambda request: self._service.command(request, text))

    async def _on_shortcut(self, ack: AsyncAck, body: Record) -> None:
        await ack()
        origin = _Origin(body["channel"]["id"], body["response_url"], "public")
        message = body["message"]["ts"]
        self._ask(
            origin,
            body["user"]["id"],
            lambda request: self._service.message_menu(request, body["callback_id"], message),
        )

    async def _on_click(self, ack: AsyncAck, body: Record, action: Record) -> None:
        await ack()
        kind = "private" if body.get("container", {}).get("is_ephemeral") else "public"
        origin = _Origin(body["channel"]["id"], body["response_url"], kind)
        chosen = (action.get("selected_option") or action).get("value") or action["action_id"]
        if prompt := self._service.prompt_for(chosen):
            # A submitted dialog comes with no channel and no response URL, so it carries the click's.
            form = render.form(prompt, json.dumps({"action": chosen, "origin": asdict(origin)}))
            self._start(self._open(form, body["trigger_id"], origin))
        else:
            self._ask(
                origin, body["user"]["id"], lambda request: self._service.act(request, chosen)
            )

    async def _open(self, form: Record, trigger: str, origin: _Origin) -> None:
        try:
            await self._api.call(self._api.web.views_open, trigger_id=trigger, view=form)
        except PlatformError:
            apart = _Responder(self._api, _Origin(origin.channel, origin.response_url, "public"))
            await apart.show(notice("Slack did not open the dialog. Please try again."))

    async def _on_form(self, ack: AsyncAck, body: Record, view: Record) -> None:
        await ack()
        state = json.loads(view["private_metadata"])
        text = view["state"]["values"][render.FORM][render.FORM].get("value") or ""
        act = partial(self._service.act, action=state["action"], text=text)
        self._ask(_Origin(**state["origin"]), body["user"]["id"], act)

    def _ask(
        self, origin: _Origin, user: str, answer: Callable[[Request], Awaitable[None]]
    ) -> None:
        """Answer after the listener has returned, because only then does Bolt send the acknowledgement."""

        async def ask() -> None:
            self._directory.forget_access()
            zone = None
            with suppress(PlatformError):
                zone = (await self._directory.person(user)).get("tz")
            channel = Channel(self._identity.space, origin.channel)
            await answer(Request(channel, user, _Responder(self._api, origin), zone))

        self._start(ask())

    async def _on_error(self, error: Exception) -> None:
        report(translate.PLATFORM, error, "a request was not answered")
