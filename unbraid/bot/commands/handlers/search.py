"""Looking things up: by one's own words, or by a message."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from unbraid.bot.commands import periods
from unbraid.bot.commands.arguments import REST_OF_LINE
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import (
    Access,
    Argument,
    HelpSection,
    ParsingContext,
    command,
    message_menu,
)
from unbraid.bot.commands.errors import BadArgumentError, DeclinedError
from unbraid.bot.commands.handlers.opening import current_item
from unbraid.bot.commands.parsing import CHANNEL
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import EPOCH, NEVER
from unbraid.bot.contract.view import Code, Line, View, When, line
from unbraid.bot.store import kept
from unbraid.bot.store.state import read_state
from unbraid.bot.views.builder import Page, PageBuilder
from unbraid.bot.views.gaps import fewest_caveats
from unbraid.bot.views.hits import ShownHit, hits_page
from unbraid.bot.views.search import Results, Scope
from unbraid.core.errors import UnbraidError
from unbraid.core.search import MAX_QUERY, Group, SearchQuery, question_query
from unbraid.core.search.repeats import may_answer
from unbraid.core.words import count

_HITS_SHOWN = 7
_EARLIER_SHOWN = 3
# A hit is left out if it scores less than this share of the best one.
_WEAKEST = 0.5
# The index is written with each message, so a search has little to gain by waiting for the worker.
_PATIENCE_SECONDS = 8

_Search = tuple[SearchQuery, list[str], Scope]


def _parse_search(text: str, context: ParsingContext) -> _Search:
    """The query, the ids of the channels that it names, and its period."""
    try:
        query = SearchQuery.parse(text)
    except UnbraidError as error:
        raise BadArgumentError(str(error)) from None
    named = [CHANNEL.fullmatch(value) for value in query.filters.get("in", ())]
    if not all(named):
        raise BadArgumentError("After in: pick a channel from the list that opens as you type #.")
    if query.is_empty:
        raise BadArgumentError("Add some words, or a filter such as is:open.")
    since, until = EPOCH, NEVER
    for value in query.filters.get("since", ()):
        since = periods.parse_start(value, context)
    for value in query.filters.get("before", ()):
        until = periods.parse_start(value, context)
    return query, [found[1] for found in named if found], Scope((), since, until)


_WORDS = Argument(
    "words",
    'Words or "a phrase", and any of in:#channel from:@name is:solved since:3d',
    _parse_search,
    pattern=REST_OF_LINE,
    max_length=MAX_QUERY,
)


@command(
    "search",
    "Find questions, answers and messages in your channels",
    [_WORDS],
    section=HelpSection.ASK,
    access=Access.ANYONE,
)
async def search(context: RequestContext, words: _Search) -> View:
    """A channel that the asker cannot read is treated as one that does not exist."""
    query, named, scope = words
    readable = await context.readable_channels()
    channels = [channel for channel in readable if not named or channel.id in named]
    if named and not channels:
        raise DeclinedError("That is not a channel that both you and Unbraid read.")
    since = scope.since if scope.since > EPOCH else None
    await context.bring_up_to_date([(channel, since) for channel in channels], _PATIENCE_SECONDS)
    results = await context.presenter.searcher.find(query, replace(scope, channels=channels))
    best = results.groups[0].score if results.groups else 0
    groups = [group for group in results.groups if group.score >= _WEAKEST * best]
    notes = [] if groups else [line("Nothing was found."), *await _reach(context, channels)]
    if groups[_HITS_SHOWN:]:
        filters = Code("in:#channel from:@name is:solved since:3d")
        notes.append(line("There are more. Add a word, or narrow it with ", filters, "."))
    return await _show(context, "Search", query, results, groups[:_HITS_SHOWN], notes)


@message_menu(
    "asked_before",
    "Asked before?",
    "Find earlier answers to this question",
    access=Access.VIEW,
)
async def find_earlier(context: RequestContext, message_id: str) -> View:
    """The message's own item is no earlier answer."""
    opened = await current_item(context, message_id)
    by_id = {message.id: message for message in opened.conversation.messages}
    question = by_id.get(message_id, opened.quoted.opening)
    query = replace(question_query(question), statuses=("answered", "solved"))
    channels = await context.readable_channels()
    await context.bring_up_to_date([(channel, None) for channel in channels], _PATIENCE_SECONDS)
    scope = Scope(channels, question=(context.channel, question.id))
    results = await context.presenter.searcher.find(query, scope)
    close = [group for group in results.groups if may_answer(group)]
    notes = [] if close else [line("No answer to it was found."), *await _reach(context, channels)]
    return await _show(context, "Earlier answers", query, results, close[:_EARLIER_SHOWN], notes)


async def _reach(context: RequestContext, channels: Sequence[Channel]) -> list[Line]:
    """How far back was searched."""
    starts: list[datetime] = []
    answers = 0
    for channel in channels:
        state = await read_state(context.store, channel)
        starts += [state.read_from] if state.read_from else []
        answers += await kept.count(context.store, channel)
    end = f", and {count(answers, 'kept answer')}." if answers else "."
    return [line("Unbraid has the messages since ", When(min(starts)), end)] if starts else []


async def _show(
    context: RequestContext,
    title: str,
    query: SearchQuery,
    results: Results,
    groups: Sequence[Group],
    notes: Sequence[Line],
) -> View:
    """A hit whose message was edited or deleted unseen is left out."""
    listed = [item for item in map(results.item_of, groups) if item]
    quoted = {
        (each.channel, each.listed.id): each for each in await context.presenter.quote(listed)
    }
    hits = []
    for group in groups:
        channel, match = Channel.parse(group.channel), group.best
        later = await context.presenter.searcher.follow_up(group)
        shown = [match.message, *((later.question, later.answer) if later else ())]
        if await context.backfill.confirm(channel, list(dict.fromkeys(filter(None, shown)))):
            item = quoted.get((channel, match.item.id)) if match.item else None
            hits.append(ShownHit(channel, match.message, item, later, group.is_repeated))
    all_notes = [
        *(notes if hits or notes else [line("Nothing was found.")]),
        *fewest_caveats(context.caveats),
    ]

    def write(builder: PageBuilder, size: int) -> Page:
        return hits_page(builder, title, query, hits[:size], all_notes)

    page, _ = context.presenter.fitted(len(hits), write)
    return page.view
