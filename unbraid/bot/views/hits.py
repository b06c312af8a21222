"""Pages of what a search found, and the suggestion under a new question."""

from collections.abc import Sequence
from dataclasses import dataclass

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import (
    MAX_LABEL,
    Button,
    ChannelName,
    Line,
    Section,
    View,
    When,
    line,
)
from unbraid.bot.views.builder import Page, PageBuilder
from unbraid.bot.views.items import QuotedItem
from unbraid.bot.views.parts import footnotes, menu
from unbraid.core.message import Message
from unbraid.core.search import SearchQuery, snippet
from unbraid.core.search.terms import terms_of

_QUOTE_LENGTH = 160


@dataclass(frozen=True, slots=True)
class ShownHit:
    """The message that matches best, and its item if it is in one."""

    channel: Channel
    message: Message
    quoted: QuotedItem | None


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
        options.append((prefix + label, Action("show", hit.channel.id, hit.message.id)))
    return builder.page(View(title, (*sections, *footnotes(notes)), menu("Open a hit", options)))


def _hit_lines(builder: PageBuilder, query: SearchQuery, hit: ShownHit, number: int) -> list[Line]:
    place = (f"{number}. ", ChannelName(hit.channel.id), " ")
    words = snippet(hit.message, query, _QUOTE_LENGTH)
    matched = builder.said(hit.channel, hit.message, _QUOTE_LENGTH, words)
    if hit.quoted is None:
        return [line(*place, *matched, " · ", When(hit.message.time))]
    item = hit.quoted.item
    lines = [line(*builder.headline(hit.quoted, *place), " · ", When(hit.quoted.opening.time))]
    # The reader should see why it was found.
    shown = set(terms_of(f"{item.title} {item.outcome.text if item.outcome else ''}"))
    is_evident = len(shown.intersection(query.terms)) > len(query.terms) / 2
    is_quoted = item.outcome is not None and item.outcome.message == hit.message.id
    if not is_evident and not is_quoted and not shown.issuperset(terms_of(words)):
        lines.append(line(*matched))
    return [*lines, *builder.outcome(hit.quoted, _QUOTE_LENGTH)]


def suggestion_page(
    builder: PageBuilder, channel: Channel, question: Message, earlier: QuotedItem
) -> Page:
    """One earlier question with its answer, for whoever has just asked the like."""
    builder.cite(channel, question)
    builder.follow(earlier.listed)
    place = () if earlier.channel == channel else (" in ", ChannelName(earlier.channel.id))
    lines = (
        line("This may have been answered before", *place, ":"),
        builder.headline(earlier),
        *builder.outcome(earlier, _QUOTE_LENGTH),
    )
    buttons = (
        Button("That solved it", str(Action("same", channel.id, question.id))),
        Button("Not the same", str(Action("differs", channel.id, question.id))),
    )
    return builder.page(View("", (Section(lines),), buttons=buttons))
