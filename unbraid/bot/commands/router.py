"""Where every request comes in: limits, the access check, and an answer whatever goes wrong."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial

from redis.exceptions import ResponseError

from unbraid.bot.commands import greeting, parsing
from unbraid.bot.commands.catalogue import CATALOGUE
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.dispatch import run_click, run_command, run_line, run_menu
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.contract.platform import Mention, Platform, PlatformError, RefusedError, Request
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.tasks import Tasks
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import Prompt, View, notice
from unbraid.bot.ingest.backfill import Backfill
from unbraid.bot.store import Store, greetings, loading, posts
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.posts import Post, post_key
from unbraid.bot.store.state import read_state
from unbraid.bot.telemetry import metrics
from unbraid.bot.views.presenter import Presenter

MAX_REQUESTS = 200
# Past this many mentions in a minute, a person gets no public reply.
_PUBLIC_REPLIES = 3

_Dispatch = Callable[[RequestContext], Awaitable[View]]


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
        self._new_context = partial(
            RequestContext,
            store=store,
            platform=platform,
            presenter=presenter,
            backfill=backfill,
            settings=settings,
            catalogue=CATALOGUE,
        )
        self._store = store
        self._tasks = Tasks()

    async def command(self, request: Request, text: str) -> None:
        await self._take(request, partial(run_line, text))

    async def command_with_options(
        self, request: Request, name: str, options: Mapping[str, str]
    ) -> None:
        await self._take(request, partial(run_command, name, options))

    async def message_menu(self, request: Request, name: str, message_id: str) -> None:
        await self._take(request, partial(run_menu, name, message_id))

    async def welcome(self, request: Request) -> None:
        await self._take(request, greeting.welcome)

    async def mention(self, mention: Mention, request: Request | None) -> None:
        if not await greetings.claim_mention(self._store, mention.channel, mention.message):
            return
        is_command = parsing.is_command(mention.command, CATALOGUE.commands)
        if request is None:
            await self._reply_in_public(mention, is_command=is_command)
        elif is_command:
            await self.command(request, mention.command)
        else:
            await self.welcome(request)

    async def _reply_in_public(self, mention: Mention, *, is_command: bool) -> None:
        store, channel = self._store, mention.channel
        made = await loading.count_request(store, channel.space, f"{mention.person}.mentions")
        if made > _PUBLIC_REPLIES or (await read_state(store, channel)).off:
            return
        query = Query("prompt" if is_command else "welcome", message=mention.message)
        key = post_key(channel, "mention", mention.message)
        await posts.enqueue(store, channel, Post(key, query, channel.id, now(), mention.thread))

    def prompt_for(self, action: str) -> Prompt | None:
        parsed = Action.parse(action)
        verb = CATALOGUE.verbs.get(parsed.verb) if parsed else None
        return verb.prompt if verb else None

    async def act(self, request: Request, action: str, text: str = "") -> None:
        await self._take(request, partial(run_click, action, text))

    async def drain(self) -> None:
        """Finish the requests in hand."""
        await self._tasks.drain()

    async def _take(self, request: Request, dispatch: _Dispatch) -> None:
        if len(self._tasks) >= MAX_REQUESTS:
            await _send(request, notice("Unbraid is very busy. Ask again in a minute."))
            return
        context = self._new_context(request, request.channel)
        await asyncio.wait([self._tasks.start(_answer(context, dispatch))])


async def _answer(context: RequestContext, dispatch: _Dispatch) -> None:
    with metrics.ANSWER.time():
        try:
            await _check_flood(context)
            view = await dispatch(context)
        except DeclinedError as declined:
            view = declined.view
        except RefusedError as refusal:
            view = notice(str(refusal))
        except Exception as error:
            metrics.report("commands", error, "the asker was told")
            view = notice(_apology(error))
        await _send(context.request, view)
    try:
        await greeting.show_asides(context)
    except Exception as error:
        metrics.report("commands", error, "a welcome or a notice waits for the next request")


async def _check_flood(context: RequestContext) -> None:
    with suppress(ResponseError):  # A read-only Redis cannot count, and can still answer.
        made = await loading.count_request(context.store, context.channel.space, context.person)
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
