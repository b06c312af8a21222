"""A digest: news and decisions, then what is still open, then what was settled."""

from collections.abc import Sequence
from dataclasses import replace

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import (
    Button,
    Code,
    Line,
    Menu,
    Section,
    Text,
    View,
    When,
    line,
)
from unbraid.bot.store import model_queue
from unbraid.bot.views.builder import NEWS, UNANSWERED, Page, PageBuilder
from unbraid.bot.views.items import ListedItem, QuotedItem
from unbraid.bot.views.listings import PAGE_ITEMS, Listing, join_listings, only_open
from unbraid.bot.views.lists import ListFrame, item_lines, left_out, opening_menu
from unbraid.bot.views.pages.item_list import ItemList
from unbraid.bot.views.parts import channel_names, footnotes, menu
from unbraid.bot.views.presenter import Presenter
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


class Digest(ItemList):
    """Of one channel or several."""

    kind = "digest"
    is_scheduled = True
    problem_field = "problem"
    noun = "item"

    async def load(
        self, presenter: Presenter, channel: Channel, sources: Sequence[Channel]
    ) -> Listing:
        parts = []
        for source in sources:
            if presenter.settings.llm_url:
                await model_queue.note_asked(presenter.store, source)
            parts.append(await presenter.listing(source, self.query))
        listing = join_listings(channel, self.query, parts)
        kept = [listed for listed in listing.items if not listed.note.dropped]
        return replace(listing, items=kept, sources=() if list(sources) == [channel] else sources)

    def choose(self, listing: Listing, offset: int) -> list[ListedItem]:
        """The most important. News and open questions each have a share, however busy it is."""
        ranked = listing.items
        news = [listed for listed in ranked if listed.record.kind == "news"]
        news = [listed for listed in news if not (listed.is_minor or listed.is_doubted)]
        questions = [listed for listed in ranked if listed.is_open]
        others = [listed for listed in ranked if not listed.is_open]
        preferred = (*news[:_NEWS_SHOWN], *questions[:_QUESTIONS_SHOWN], *others, *questions)
        in_order = list(dict.fromkeys((listed.channel, listed.id) for listed in preferred))
        chosen = set(in_order[:PAGE_ITEMS])
        return [listed for listed in ranked if (listed.channel, listed.id) in chosen]

    def overview(self, frame: ListFrame) -> Line:
        query, totals = frame.query, frame.totals
        ids = [channel.id for channel in frame.sources or [frame.channel]]
        period = (" from ", When(query.since), " to ", When(query.until))
        size = f": {count(totals.items, self.noun)}, {count(totals.messages, 'message')}."
        return line(*channel_names(ids, _CHANNELS_NAMED), *period, size)

    def write(self, builder: PageBuilder, frame: ListFrame, shown: Sequence[QuotedItem]) -> Page:
        ordered = sorted(shown, key=lambda quoted: _HEADINGS.index(_heading(quoted.listed)))
        sections = (
            Section((self.overview(frame),), minor=True),
            *_entries(builder, ordered, None if frame.sources else frame.channel),
        )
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
        return builder.page(View("Digest", (*sections, *footnotes(notes)), menus, tuple(buttons)))


class OpenDigest(Digest):
    """Only a period's open questions."""

    kind = "open digest"
    noun = "open question"

    async def load(
        self, presenter: Presenter, channel: Channel, sources: Sequence[Channel]
    ) -> Listing:
        return only_open(await super().load(presenter, channel, sources))


def _entries(
    builder: PageBuilder, ordered: Sequence[QuotedItem], here: Channel | None
) -> list[Section]:
    sections, heading = [], None
    for number, quoted in enumerate(ordered, 1):
        implied = UNANSWERED if quoted.listed.is_open else NEWS
        lines = item_lines(builder, quoted, number, here, implied)
        if heading != _heading(quoted.listed):
            heading = _heading(quoted.listed)
            lines.insert(0, line(Text(heading, bold=True)))
        sections.append(Section(tuple(lines)))
    return sections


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


def _not_shown(frame: ListFrame, shown: Sequence[QuotedItem]) -> list[Line]:
    hidden = frame.totals.items - len(shown)
    if hidden <= 0:
        return []
    shown_questions = sum(quoted.listed.is_open for quoted in shown)
    questions = min(hidden, frame.totals.open_questions - shown_questions)
    among = f", {questions:,} of them unanswered" if questions > 0 else ""
    return [line(f"Not shown: {count(hidden, 'more item')}{among}.")]
