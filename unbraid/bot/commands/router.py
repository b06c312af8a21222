"""Where every request comes in: limits, the way to its handler, and an answer whatever goes wrong."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from redis.exceptions import ResponseError

from unbraid.bot.commands import asking, correcting, digests, grammar, housekeeping, sharing
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.grammar import Command, DeclinedError
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.platform import Platform, PlatformError, RefusedError, Request
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.tasks import Tasks
from unbraid.bot.contract.view import Code, Prompt, View, notice
from unbraid.bot.ingest.backfill import Backfill
from unbraid.bot.store import Store, reading
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.telemetry import metrics
from unbraid.bot.views.presenter import Presenter

MAX_REQUESTS = 200

_COMMANDS: dict[str, Callable[[RequestContext, Command], Awaitable[View]]] = {
    **dict.fromkeys(("list", "unanswered", "people"), asking.show_list),
    "catchup": asking.catch_up,
    **dict.fromkeys(
        ("digest daily", "digest weekdays", "digest weekly", "digest every"),
        digests.schedule_digest,
    ),
    "digest preview": digests.preview_digest,
    "digest list": digests.list_digests,
    "digest off": digests.stop_digests,
    "links": housekeeping.set_links,
    "retention": housekeeping.set_retention,
    "off": housekeeping.turn_off,
    "on": housekeeping.turn_on,
    "optout": housekeeping.opt_out,
    "optin": housekeeping.opt_in,
    "forget": housekeeping.forget,
    "status": housekeeping.show_status,
    "help": housekeeping.show_help,
}
_ACTIONS: dict[str, Callable[[RequestContext, Channel, Action], Awaitable[View]]] = {
    "page": asking.turn_page,
    "open": correcting.open_conversation,
    "show": correcting.open_conversation,
    "share": sharing.share_list,
    "post": sharing.share_conversation,
    "thread": sharing.make_thread,
}


class CommandRouter:
    """Answers the requests of one platform."""

    def __init__(
        self,
        store: Store,
        platform: Platform,
        presenter: Presenter,
        backfill: Backfill,
        settings: ServiceSettings,
    ) -> None:
        self._parts = (store, platform, presenter, backfill, settings)
        self._tasks = Tasks()

    async def command(self, request: Request, text: str) -> None:
        async def handle(context: RequestContext) -> View:
            command = grammar.parse(text)
            return await _COMMANDS[command.form.name](context, command)

        await self._take(request, handle)

    async def show_conversation(self, request: Request, message_id: str) -> None:
        action = Action("show", request.channel.id, message_id)
        await self._take(
            request, lambda context: correcting.open_conversation(context, request.channel, action)
        )

    def prompt_for(self, action: str) -> Prompt | None:
        parsed = Action.parse(action)
        return correcting.RENAME if parsed and parsed.verb == "rename" else None

    async def act(self, request: Request, action: str, text: str = "") -> None:
        async def handle(context: RequestContext) -> View:
            if (parsed := Action.parse(action)) is None or parsed.verb not in {
                *_ACTIONS,
                *correcting.CORRECTIONS,
            }:
                raise DeclinedError(
                    "That button no longer works. Start again with ", Code("/untangle list"), "."
                )
            channel = Channel(request.channel.space, parsed.channel)
            if parsed.verb in _ACTIONS:
                return await _ACTIONS[parsed.verb](context, channel, parsed)
            return await correcting.correct(context, channel, parsed, text)

        await self._take(request, handle)

    async def drain(self) -> None:
        """Finish the requests in hand."""
        await self._tasks.drain()

    async def _take(
        self, request: Request, handle: Callable[[RequestContext], Awaitable[View]]
    ) -> None:
        if len(self._tasks) >= MAX_REQUESTS:
            await _send(request, notice("Unbraid is very busy. Ask again in a minute."))
        else:
            await asyncio.wait(
                [self._tasks.start(self._answer(RequestContext(request, *self._parts), handle))]
            )

    async def _answer(
        self, context: RequestContext, handle: Callable[[RequestContext], Awaitable[View]]
    ) -> None:
        with metrics.ANSWER.time():
            try:
                await _check_flood(context)
                view = await handle(context)
            except DeclinedError as declined:
                view = declined.view
            except RefusedError as refusal:
                view = notice(str(refusal))
            except Exception as error:
                metrics.report("commands", error, "the asker was told")
                view = notice(_apology(error))
            await _send(context.request, view)


async def _check_flood(context: RequestContext) -> None:
    with suppress(ResponseError):  # A read-only Redis cannot count, and can still answer.
        made = await reading.count_request(
            context.store, context.request.channel.space, context.request.user
        )
        if made > context.settings.commands_per_minute:
            raise DeclinedError("That is too many requests at once. Wait a minute, then ask again.")


def _apology(error: Exception) -> str:
    if isinstance(error, STORE_ERRORS):
        return "Unbraid cannot use its storage just now. Ask again later, or tell whoever runs it."
    if isinstance(error, PlatformError):
        return "The platform did not answer Unbraid. Ask again in a moment."
    return "Something went wrong in Unbraid. Whoever runs it will find the cause in its log."


async def _send(request: Request, view: View) -> None:
    try:
        await request.responder.show(view)
    except Exception as error:
        metrics.report("commands", error, "an answer did not arrive")
