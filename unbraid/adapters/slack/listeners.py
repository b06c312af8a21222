"""The listeners: each hands an event or a request to the service."""

import asyncio
import json
import logging
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from slack_bolt.adapter.socket_mode.async_internals import run_async_bolt_app, send_async_response
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.socket_mode.request import SocketModeRequest

from unbraid.adapters.content.live import LiveBridges
from unbraid.adapters.slack import render, translate
from unbraid.adapters.slack.api import SILENT, Api
from unbraid.adapters.slack.directory import Directory
from unbraid.adapters.slack.home import HomeTabs, with_channel_ids
from unbraid.adapters.slack.people import Person
from unbraid.adapters.slack.responder import Origin, SlackResponder
from unbraid.adapters.slack.watch import EventWatch
from unbraid.adapters.slack_markup import Record, typed_text
from unbraid.adapters.tasks import Background, report
from unbraid.bot.contract.events import Channel, Posted, SpaceConnected, SpaceRemoved
from unbraid.bot.contract.home import OVERVIEW
from unbraid.bot.contract.pace import Chore, in_background
from unbraid.bot.contract.platform import PlatformError, Request, Responder, Service
from unbraid.bot.contract.view import notice

log = logging.getLogger(__name__)

_ANYTHING = re.compile(".+")
_CAPPED_SECONDS = 60
_DIRECT_MESSAGES = ("im", "mpim", "app_home")


class Listeners:
    """The events of one workspace, and the Bolt app for its requests."""

    def __init__(
        self,
        api: Api,
        identity: translate.Identity,
        directory: Directory,
        service: Service,
        background: Background,
        bridges: LiveBridges,
    ) -> None:
        self._api = api
        self._identity = identity
        self._directory = directory
        self._service = service
        self._background = background
        self._bridges = bridges
        self._homes = HomeTabs(api)
        self.installed = True
        self.watch = EventWatch(api, identity, directory, service)

        async def authorize() -> AuthorizeResult:
            # Bolt's own would call `auth.test`, and drop the request if that call failed.
            return AuthorizeResult(
                enterprise_id=None, team_id=identity.space.id, bot_token=api.web.token
            )

        # `process_before_response` spares each request Bolt's polling for its acknowledgement.
        self._app = AsyncApp(
            name=SILENT.name,  # Bolt sets the level of the logger that has the app's name.
            logger=SILENT,
            client=api.web,
            authorize=authorize,
            process_before_response=True,
            ignoring_self_events_enabled=False,
            request_verification_enabled=False,
        )
        self._app.command(_ANYTHING)(self._on_command)
        self._app.shortcut(_ANYTHING)(self._on_shortcut)
        self._app.action(_ANYTHING)(self._on_click)
        self._app.view(render.FORM)(self._on_form)
        self._app.error(self._on_error)

    async def handle(self, socket: Any, request: SocketModeRequest) -> None:
        """Take what a socket brought. Events skip Bolt's routing, which costs more than Redis."""
        if request.type != "events_api":
            response = await run_async_bolt_app(self._app, request)
            await send_async_response(socket, request, response, 0.0)
        elif await self._take_event(request.payload):
            await socket.send_socket_mode_response({"envelope_id": request.envelope_id})

    def report_gap(self) -> None:
        """Tell the service that events may have been missed."""
        if self.installed:
            self.watch.note_event(None, acknowledged=True)
            connected = SpaceConnected(self._identity.space, self._api.credential)
            self._background.start(self._service.receive(connected))

    async def report_uninstalled(self) -> None:
        """Have the workspace purged."""
        log.warning(
            "Unbraid was removed from Slack. To use it again, run `unbraid setup slack` and restart"
        )
        self.installed = False
        await self._bridges.deliver(SpaceRemoved(self._identity.space), self._service.receive)

    # Events

    async def _take_event(self, payload: Record) -> bool:
        """Whether the event may be acknowledged."""
        event = payload.get("event") or payload  # `app_rate_limited` comes without a wrapper.
        channel_id = event.get("channel") if event.get("type") == "message" else None
        self.watch.note_event(channel_id, acknowledged=True)
        try:
            await self._on_event(event)
        except Exception as error:
            report(translate.PLATFORM, error, "Slack will send the event again")
            self.watch.note_event(channel_id, acknowledged=False)
            return False
        return True

    async def _on_event(self, event: Record) -> None:
        record = translate.record_in(event)
        self._greet(event)
        if reacted := translate.reaction_in(event, self._identity.space):
            await self._service.receive(reacted)
            return
        if event["type"] == "message" and translate.is_chat(record, self._identity):
            await self._on_message(event, record)
            return
        if event["type"] == "app_home_opened":
            if event.get("tab") == "home":
                overview = partial(self._service.act, action=OVERVIEW)
                self._answer_later(self._home_of(event["user"]), event["user"], overview)
            return
        if event["type"] == "app_rate_limited":
            self._background.start(self._backfill_dropped_minute())
        for meaning in translate.other_events(event, self._identity):
            if isinstance(meaning, SpaceRemoved):
                await self.report_uninstalled()
            else:
                await self._bridges.deliver(meaning, self._service.receive)

    def _greet(self, event: Record) -> None:
        """Answer whoever added the bot, or named it."""
        if event.get("channel_type") in _DIRECT_MESSAGES:
            return
        is_added = event["type"] == "member_joined_channel" and event["user"] == self._identity.user
        if is_added and event.get("inviter"):
            self._answer_later(Origin(event["channel"]), event["inviter"], self._service.welcome)
        elif mention := translate.mention_in(event, self._identity):
            origin = Origin(mention.channel.id, thread=mention.thread)
            self._answer_later(origin, mention.person, partial(self._service.mention, mention))

    async def _on_message(self, event: Record, record: Record) -> None:
        if event.get("channel_type") in _DIRECT_MESSAGES or not self.installed:
            return
        with in_background(Chore(waiters=1)):
            names = await self._directory.names(translate.named_in(record))
            is_bot = await self._directory.are_bots(translate.app_users([record]))
        revision = translate.revision(record, names, translate.edit_time(event), is_bot=is_bot)
        channel = Channel(self._identity.space, event["channel"])
        await self._bridges.deliver(Posted(channel, revision), self._service.receive)

    async def _backfill_dropped_minute(self) -> None:
        log.warning("Slack drops events over its cap of 30,000 an hour; history will be read")
        await asyncio.sleep(_CAPPED_SECONDS)
        self.report_gap()

    # Requests

    async def _on_command(self, ack: AsyncAck, body: Record) -> None:
        await ack()
        origin = Origin(body["channel_id"], body["response_url"])
        answer = partial(self._service.command, text=typed_text(body.get("text", "")))
        self._answer_later(origin, body["user_id"], answer)

    async def _on_shortcut(self, ack: AsyncAck, body: Record) -> None:
        await ack()
        message = body["message"]
        origin = Origin(body["channel"]["id"], body["response_url"], _thread_holding(message))
        menu = self._service.message_menu
        answer = partial(menu, name=body["callback_id"], message_id=message["ts"])
        self._answer_later(origin, body["user"]["id"], answer)

    async def _on_click(self, ack: AsyncAck, body: Record, action: Record) -> None:
        await ack()
        user = body["user"]["id"]
        origin = self._home_of(user) if "view" in body else _origin_of_click(body)
        if action["action_id"] == render.SEARCH:
            self._answer_later(origin, user, partial(self._search, action.get("value") or ""))
            return
        chosen = (action.get("selected_option") or action).get("value") or action["action_id"]
        if prompt := self._service.prompt_for(chosen):
            # A submitted dialog has no channel and no response URL, so it carries the click's.
            form = render.form(prompt, json.dumps({"action": chosen, "origin": asdict(origin)}))
            self._background.start(self._open_form(form, body, origin))
        else:
            picked = action.get("selected_user") or action.get("selected_conversation") or ""
            self._answer_later(origin, user, partial(self._service.act, action=chosen, text=picked))

    async def _search(self, query: str, request: Request) -> None:
        if "in:" in query:
            query = with_channel_ids(query, await self._directory.joined_channels())
        await self._service.command(request, f"search {query}")

    async def _open_form(self, form: Record, click: Record, origin: Origin) -> None:
        try:
            await self._api.call(
                self._api.web.views_open, trigger_id=click["trigger_id"], view=form
            )
        except PlatformError:
            beside = replace(origin, is_private=False)
            responder = self._responder(beside, click["user"]["id"])
            await responder.show(notice("Slack did not open the dialog. Please try again."))

    async def _on_form(self, ack: AsyncAck, body: Record, view: Record) -> None:
        await ack()
        state = json.loads(view["private_metadata"])
        text = view["state"]["values"][render.FORM][render.FORM].get("value") or ""
        answer = partial(self._service.act, action=state["action"], text=text)
        self._answer_later(Origin(**state["origin"]), body["user"]["id"], answer)

    def _answer_later(
        self, origin: Origin, user: str, answer: Callable[[Request], Awaitable[None]]
    ) -> None:
        """Bolt sends the acknowledgement only once the listener has returned."""
        channel = Channel(self._identity.space, origin.channel)
        responder = self._responder(origin, user)

        async def prepare_and_answer() -> None:
            self._directory.forget_access()
            person = Person()
            with suppress(PlatformError):
                person = await self._directory.people.current(user)
            asked_at = self._api.now()
            if not channel.recipient:
                await self.watch.before_request(channel.id)
            await answer(Request(channel, user, responder, person.timezone, asked_at, person.name))

        self._background.start(prepare_and_answer())

    def _home_of(self, user: str) -> Origin:
        return Origin(self._identity.space.inbox_of(user).id)

    def _responder(self, origin: Origin, user: str) -> Responder:
        if origin == self._home_of(user):
            return self._homes.responder(user)
        return SlackResponder(self._api, origin, user, self._background)

    async def _on_error(self, error: Exception) -> None:
        report(translate.PLATFORM, error, "a request was not answered")


def _origin_of_click(click: Record) -> Origin:
    container = click.get("container", {})
    thread = container.get("thread_ts")
    if "message" in click:
        thread = _thread_holding({"thread_ts": thread, **click["message"]})
    is_private = bool(container.get("is_ephemeral"))
    return Origin(click["channel"]["id"], click["response_url"], thread, is_private)


def _thread_holding(message: Record) -> str | None:
    """The thread, for a message that can be seen only there."""
    thread: str | None = message.get("thread_ts")
    is_also_in_channel = thread == message["ts"] or message.get("subtype") == "thread_broadcast"
    return None if is_also_in_channel else thread
