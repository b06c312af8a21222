"""Pages of what a search found, and the suggestion under a new question."""

from collections.abc import Sequence
from dataclasses import dataclass

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import (
    MAX_LABEL,
    Button,
    ChannelName,
    Inline,
    Line,
    Section,
    View,
    When,
    line,
)
from unbraid.bot.views.builder import Page, PageBuilder
from unbraid.bot.views.items import QuotedItem
from unbraid.bot.views.kept_items import KeptItem, kept_headline
from unbraid.bot.views.parts import footnotes, menu
from unbraid.core.message import Message
from unbraid.core.search import SearchQuery, snippet
from unbraid.core.search.follow_ups import FollowUp
from unbraid.core.search.terms import words_of

_QUOTE_LENGTH = 160


@dataclass(frozen=True, slots=True)
class ShownHit:
    """The message that matches best.

    Attributes:
        quoted: Its item, if it is in one.
        follow_up: The later question of that item which it asks or answers, if it does.
        is_repeated: Whether it stands for others that say much the same.
    """

    channel: Channel
    message: Message
    quoted: QuotedItem | None
    follow_up: FollowUp | None = None
    is_repeated: bool = False


def hits_page(
    builder: PageBuilder,
    title: str,
    query: SearchQuery,
    hits: Sequence[ShownHit],
    notes: Sequence[Line],
) -> Page:
    """Each question with its status and its answer, or else the lone message."""
    sections, options = [], []
    for number, hit in enumerate(hits, 1):
        sections.append(Section(tuple(_hit_lines(builder, query, hit, number))))
        prefix = f"{number}. "
        if hit.quoted:
            label = builder.plain_title(hit.quoted, MAX_LABEL - len(prefix))
        else:
            label = builder.text(hit.channel, hit.message, MAX_LABEL - len(prefix))
        options.append((prefix + label, _opening_action(hit)))
    return builder.page(View(title, (*sections, *footnotes(notes)), menu("Open a hit", options)))


def _opening_action(hit: ShownHit) -> Action:
    if hit.quoted and isinstance(hit.quoted.listed, KeptItem):
        return Action("kept one", hit.channel.id, hit.quoted.listed.id)
    return Action("show", hit.channel.id, hit.message.id)


def _hit_lines(builder: PageBuilder, query: SearchQuery, hit: ShownHit, number: int) -> list[Line]:
    place = (f"{number}. ", ChannelName(hit.channel.id), " ")
    repeated = (" · and more like it",) if hit.is_repeated else ()
    found = hit.follow_up.question if hit.follow_up else hit.message
    words = snippet(found, query, _QUOTE_LENGTH)
    matched = builder.said(hit.channel, found, _QUOTE_LENGTH, words)
    if hit.quoted is None:
        return [line(*place, *matched, " · ", When(found.time), *repeated)]
    headline = _headline(builder, hit.quoted, *place)
    lines = [line(*headline, " · ", When(hit.quoted.opening.time), *repeated)]
    if hit.follow_up:
        answer = _answer_lines(builder, hit.channel, hit.follow_up)
        return [*lines, line("Later in it, ", *matched), *answer]
    if not _is_evident(query, hit.quoted, found, words):
        lines.append(line(*matched))
    return [*lines, *builder.outcome(hit.quoted, _QUOTE_LENGTH)]


def _headline(builder: PageBuilder, quoted: QuotedItem, *before: Inline | str) -> Line:
    if isinstance(quoted.listed, KeptItem):
        return kept_headline(builder, quoted, *before)
    return builder.headline(quoted, *before)


def _answer_lines(builder: PageBuilder, channel: Channel, follow_up: FollowUp) -> list[Line]:
    answer = follow_up.quote_answer(_QUOTE_LENGTH)
    if follow_up.answer is None or answer is None:
        return []
    return [line("↳ ", *builder.said(channel, follow_up.answer, _QUOTE_LENGTH, answer.text))]


def _is_evident(query: SearchQuery, quoted: QuotedItem, found: Message, words: str) -> bool:
    """Whether an item's title and outcome show why it was found, without the matching words."""
    item = quoted.item
    if item.outcome and item.outcome.message == found.id:
        return True
    shown = f"{item.title} {item.outcome.text if item.outcome else ''}"
    if set(words_of(words)) <= set(words_of(shown)):
        return True
    if not query.words:
        return not query.phrases and found.id == item.opening.message
    return len(query.words_in(shown)) > len(query.words) / 2


def suggestion_page(
    builder: PageBuilder, channel: Channel, question: Message, earlier: QuotedItem
) -> Page:
    """One earlier question with its answer, for whoever has just asked the like."""
    builder.cite(channel, question)
    builder.follow(earlier.listed)
    place = () if earlier.channel == channel else (" in ", ChannelName(earlier.channel.id))
    lines = (
        line("This may have been answered before", *place, ":"),
        _headline(builder, earlier),
        *builder.outcome(earlier, _QUOTE_LENGTH),
    )
    buttons = (
        Button("That solved it", str(Action("same", channel.id, question.id))),
        Button("Not the same", str(Action("differs", channel.id, question.id))),
    )
    return builder.page(View("", (Section(lines),), buttons=buttons))
