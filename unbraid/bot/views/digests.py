"""A digest: news and decisions, then what is still open, then what was settled."""

from collections.abc import Sequence
from dataclasses import replace

from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import (
    Button,
    ChannelName,
    Code,
    Inline,
    Line,
    Menu,
    Section,
    Text,
    View,
    When,
    line,
)
from unbraid.bot.views.builder import Page, PageBuilder
from unbraid.bot.views.items import ListedItem, QuotedItem
from unbraid.bot.views.listings import PAGE_ITEMS
from unbraid.bot.views.lists import ListFrame, item_lines, left_out, opening_menu
from unbraid.bot.views.parts import footnotes, menu
from unbraid.core.words import count

_CHANNELS_NAMED = 5
_NEWS_SHOWN = 3
_QUESTIONS_SHOWN = 5
_NEWS, _OPEN, _SETTLED, _TALK = _HEADINGS = (
    "News and decisions",
    "Still unanswered",
    "Answered and solved",
    "Also discussed",
)


def choose_for_digest(ranked: Sequence[ListedItem]) -> list[ListedItem]:
    """The most important items. News and open questions each have a share, however busy it is."""
    news = [listed for listed in ranked if listed.record.kind == "news"]
    news = [listed for listed in news if not (listed.is_minor or listed.is_doubted)]
    questions = [listed for listed in ranked if listed.is_open]
    others = [listed for listed in ranked if not listed.is_open]
    preferred = (*news[:_NEWS_SHOWN], *questions[:_QUESTIONS_SHOWN], *others, *questions)
    in_order = list(dict.fromkeys((listed.channel, listed.id) for listed in preferred))
    chosen = set(in_order[:PAGE_ITEMS])
    return [listed for listed in ranked if (listed.channel, listed.id) in chosen]


def digest_page(builder: PageBuilder, frame: ListFrame, shown: Sequence[QuotedItem]) -> Page:
    """The items that are shown, under their headings."""
    ordered = sorted(shown, key=lambda quoted: _HEADINGS.index(_heading(quoted.listed)))
    sections = [Section((_period(frame),), minor=True)]
    here = None if frame.sources else frame.channel
    heading = None
    for number, quoted in enumerate(ordered, 1):
        lines = item_lines(builder, quoted, number, here)
        if heading != _heading(quoted.listed) and frame.query.kind != "reminder":
            heading = _heading(quoted.listed)
            lines.insert(0, line(Text(heading, bold=True)))
        sections.append(Section(tuple(lines)))
    notes = [*_not_shown(frame, shown), *left_out(frame)]
    if frame.channel == frame.channel.space.outbox:
        # A click in a direct message does not say which workspace or server it is about.
        more, stop = Code("/untangle catchup"), Code("/untangle dm off")
        notes.append(line("In any channel, ", more, " shows more, and ", stop, " stops this."))
        return builder.page(View("Your digest", (*sections, *footnotes(notes))))
    everything = replace(frame.query, kind="recap" if frame.sources else "list")
    buttons = [Button("All items", str(Action.showing(everything, frame.channel.id)))]
    if frame.totals.open_questions and not frame.sources:
        unanswered = Action.showing(replace(frame.query, kind="unanswered"), frame.channel.id)
        buttons.append(Button("Unanswered questions", str(unanswered)))
    menus = (*opening_menu(builder, ordered, everything, 1), *_dropping_menu(frame, ordered))
    title = "Still waiting for an answer" if frame.query.kind == "reminder" else "Digest"
    return builder.page(View(title, (*sections, *footnotes(notes)), menus, tuple(buttons)))


def _dropping_menu(frame: ListFrame, shown: Sequence[QuotedItem]) -> tuple[Menu, ...]:
    """In a preview, the action's argument names the channel whose preview to show again."""
    previewed = "" if frame.public else frame.channel.id
    options = []
    for number, quoted in enumerate(shown, 1):
        action = Action("drop", quoted.channel.id, quoted.listed.id, previewed)
        options.append((f"Drop entry {number}", action))
    return menu("For managers: drop an entry", options)


def _heading(listed: ListedItem) -> str:
    if listed.status != "discussion":
        return _OPEN if listed.is_open else _SETTLED
    return _NEWS if listed.record.kind == "news" or listed.record.outcome else _TALK


def _period(frame: ListFrame) -> Line:
    query, totals = frame.query, frame.totals
    if query.kind == "reminder":
        waiting = f"{count(totals.items, 'question')} in "
        return line(
            waiting, ChannelName(frame.channel.id), ", from before ", When(query.until), "."
        )
    noun = "open question" if query.kind == "open digest" else "item"
    size = f": {count(totals.items, noun)}, {count(totals.messages, 'message')}."
    channels = frame.sources or [frame.channel]
    names: list[Inline | str] = []
    for channel in channels[:_CHANNELS_NAMED]:
        names += [", ", ChannelName(channel.id)]
    if len(channels) > _CHANNELS_NAMED:
        names.append(f" and {len(channels) - _CHANNELS_NAMED} more")
    return line(*names[1:], " from ", When(query.since), " to ", When(query.until), size)


def _not_shown(frame: ListFrame, shown: Sequence[QuotedItem]) -> list[Line]:
    hidden = frame.totals.items - len(shown)
    if hidden <= 0:
        return []
    # A question that was marked solved since is still one of those that were shown.
    shown_questions = sum(quoted.listed.as_read.record.status == "unanswered" for quoted in shown)
    questions = min(hidden, frame.totals.open_questions - shown_questions)
    among = f", {questions:,} of them unanswered" if questions > 0 else ""
    return [line(f"Not shown: {count(hidden, 'more item')}{among}.")]
