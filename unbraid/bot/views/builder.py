"""Writing people's words and names into a page, and keeping count of whose they are."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.view import Inline, Line, Link, Quote, Section, View, line
from unbraid.bot.views.items import ListedItem, QuotedItem
from unbraid.bot.views.parts import one_line
from unbraid.core.items import MODEL_MARK, excerpt
from unbraid.core.masking import mask_secrets
from unbraid.core.message import Message
from unbraid.core.words import count

Permalink = Callable[[Channel, Message], str]

_MAX_NAME = 40
_MAX_TITLE = 110
_SHORTEST_NEWS = 20
UNANSWERED, NEWS, TAKEN = "❓ Unanswered", "📣 News", "👀 Someone is on it"
_LABELS = {
    "unanswered": ("❓", "Unanswered"),
    "answered": ("💡", "Answered"),
    "solved": ("✅", "Solved"),
    "news": ("📣", "News"),
    "talk": ("💬", "Discussion"),
}


@dataclass(frozen=True, slots=True)
class Page:
    """A view and what it derives from, so that a post of it can be corrected.

    Attributes:
        view: What people see.
        quoted: The messages that it derives from, as they were then, by channel.
        other_sources: After `@`, the people whom it derives from; after `#`, the items whose every
            change it follows; and the ids of messages whose correction would bring them back.
        thread_name: The name for the thread that it starts, if it does.
        record: What a post of it is to remember, so that a correction changes nothing else.
        provisional: Whether the worker has yet to read what it should show.
        reviews: The versions of the language model's reviews whose words it shows.
    """

    view: View
    quoted: Mapping[Channel, tuple[Message, ...]]
    other_sources: frozenset[str]
    thread_name: str = ""
    record: str = ""
    provisional: bool = False
    reviews: frozenset[tuple[Channel, str]] = frozenset()

    def sources_in(self, channel: Channel) -> tuple[str, ...]:
        """All that makes a post of it due when it changes in a channel."""
        ids = {message.id for message in self.quoted.get(channel, ())}
        return tuple(sorted(ids | self.other_sources))


class PageBuilder:
    """All of people's words in a page go through one of these, which lists them as `quoted`."""

    def __init__(self, permalink: Permalink) -> None:
        self._permalink = permalink
        self.quoted: dict[Channel, dict[str, Message]] = {}
        self._other_sources: set[str] = set()
        self._reviews: set[tuple[Channel, str]] = set()

    def page(self, view: View, thread_name: str = "") -> Page:
        """The finished view, with all that went into it."""
        quoted = {channel: tuple(by_id.values()) for channel, by_id in self.quoted.items()}
        if self._reviews:
            legend = Section((line(f"{MODEL_MARK} Written by a language model."),), minor=True)
            view = replace(view, sections=(*view.sections, legend))
        reviews = frozenset(self._reviews)
        return Page(view, quoted, frozenset(self._other_sources), thread_name, reviews=reviews)

    def cite(self, channel: Channel, message: Message) -> None:
        """Note that the page derives from a message, and so from its author."""
        self.quoted.setdefault(channel, {})[message.id] = message
        self._other_sources.add(f"@{message.author}")

    def follow(self, listed: ListedItem) -> None:
        """Note that a post of the page is to be made again whenever the item changes."""
        self._other_sources.add(f"#{listed.id}")

    def name(self, author: str, name: str, *, bold: bool = False) -> Quote:
        """A person's name."""
        self._other_sources.add(f"@{author}")
        return Quote(one_line(name, _MAX_NAME) or "someone", bold)

    def text(self, channel: Channel, message: Message, limit: int, part: str | None = None) -> str:
        """A message's text, or a part of it in which secrets are masked already."""
        self.cite(channel, message)
        return one_line(mask_secrets(message.text) if part is None else part, limit) or "(no text)"

    def link(self, channel: Channel, message: Message, label: str = "view") -> Link:
        """A link to a message."""
        self.cite(channel, message)
        return Link(label, self._permalink(channel, message))

    def said(
        self, channel: Channel, message: Message, limit: int, part: str | None = None
    ) -> tuple[Inline, ...]:
        """Someone's own words, attributed and linked: `part`, or else the message's main point."""
        words = self.text(channel, message, limit, excerpt(message).text if part is None else part)
        name = self.name(message.author, message.name)
        return line(name, ": ", Quote(words), " ", self.link(channel, message))

    def own_title(self, quoted: QuotedItem) -> str:
        """The title in the words of the item's own messages."""
        self.cite(quoted.channel, quoted.opening)
        message = quoted.messages[quoted.item.title_message or quoted.opening.id]
        return self.text(quoted.channel, message, _MAX_TITLE, quoted.item.title)

    def title(self, quoted: QuotedItem) -> tuple[Inline, ...]:
        """The title in bold, and whose it is, unless it is the opener's own words."""
        words, credit = self._title_and_credit(quoted)
        title = Quote(words, bold=True)
        return line(title, " ", Quote(credit)) if credit else line(title)

    def plain_title(self, quoted: QuotedItem, limit: int) -> str:
        """The title for a menu or a thread's name. Whose it is survives the cut."""
        words, credit = self._title_and_credit(quoted)
        return f"{one_line(words, limit - len(credit) - 1)} {credit}".strip()

    def _title_and_credit(self, quoted: QuotedItem) -> tuple[str, str]:
        note = quoted.listed.note
        if note.title:
            self.cite(quoted.channel, quoted.opening)
            giver = self.name(note.author or "", note.author_name or "a member")
            return one_line(mask_secrets(note.title), _MAX_TITLE), f"(title by {giver.text})"
        if quoted.item.titled_by_model:
            self._cite_model(quoted)
            return one_line(quoted.item.title, _MAX_TITLE), MODEL_MARK
        return self.own_title(quoted), ""

    def _cite_model(self, quoted: QuotedItem) -> None:
        """A language model's words derive from every message that it saw."""
        self.cite(quoted.channel, quoted.opening)
        if written := quoted.review:
            self._reviews.add((quoted.channel, written.version))
            self._other_sources.update(written.seen)
            self._other_sources.update(f"@{author}" for author in written.authors)

    def gist(self, quoted: QuotedItem, limit: int) -> list[Line]:
        """A language model's line on where an item stands, if there is one."""
        if not quoted.item.gist:
            return []
        self._cite_model(quoted)
        return [line(f"↳ {MODEL_MARK} ", Quote(one_line(quoted.item.gist, limit)))]

    def headline(self, quoted: QuotedItem, *before: Inline | str, implied: str = "") -> Line:
        """One line: the item's status, unless a heading has `implied` it, its title and size."""
        listed, label = quoted.listed, status_label(quoted.listed)
        messages = len(listed.record.messages)
        size = f" · {messages:,} messages" if messages > 1 else ""
        return line(
            *before,
            *(() if label == implied else (f"{label} · ",)),
            *self.title(quoted),
            " ",
            self.link(quoted.channel, quoted.opening),
            f"{size}, continued" if size and listed.continues else size,
        )

    def outcome(self, quoted: QuotedItem, limit: int) -> list[Line]:
        """At most one line on what came of an item, in people's own words where there are any."""
        update = quoted.messages.get(quoted.listed.update or "")
        if update and (quoted.listed.need or _is_news(update, quoted.listed)):
            lead = "↳ " if quoted.listed.need else "↳ New: "
            return [line(lead, *self.said(quoted.channel, update, limit))]
        if outcome := quoted.item.outcome:
            message = quoted.messages[outcome.message]
            return [line("↳ ", *self.said(quoted.channel, message, limit, outcome.text))]
        replies = quoted.listed.stored.replies
        if replies and quoted.listed.status in ("answered", "solved") and not quoted.item.gist:
            return [line(f"↳ {count(replies, 'reply', 'replies')}")]
        return self.gist(quoted, limit)

    def marks(self, listed: ListedItem) -> list[Inline | str]:
        """Who marked an item and who has it, each after a dot."""
        note = listed.note
        parts: list[Inline | str] = []
        if note.verdict:
            parts.append(f" · {_marked_as(listed)}")
        if note.verdict and note.marker:
            parts += [" by ", self.name(note.marker, note.marker_name or "")]
        if note.taker:
            lead = " · 👀 " if listed.is_open else " · taken by "
            parts += [lead, self.name(note.taker, note.taker_name or "")]
        return parts


def _is_news(update: Message, listed: ListedItem) -> bool:
    """An "of course" at the end of an item says less than its outcome."""
    return listed.is_open or len(update.text) >= _SHORTEST_NEWS or not listed.record.outcome


def _marked_as(listed: ListedItem) -> str:
    note = listed.note
    if note.reopened:
        return "marked as a question" if note.question else "reopened"
    if note.dismissed:
        was = "marked as not a question"
        return was if listed.record.kind != "ask" else f"asked again after it was {was}"
    was = "answer chosen" if note.answer else "marked solved"
    return was if listed.status == "solved" else "back after it was marked solved"


def status_label(listed: ListedItem) -> str:
    """Where an item stands. What the reader doubts is not stated as a fact."""
    is_ask = listed.status != "discussion"
    symbol, words = _LABELS[listed.status if is_ask else listed.record.kind]
    if listed.is_open and listed.record.taken_by:
        return TAKEN
    if listed.is_doubted and is_ask:
        return f"{symbol} Maybe {words.lower()}"
    if listed.is_open and listed.record.waiting_on == "asker":
        return f"{symbol} {words}, waiting on the asker"
    return f"{symbol} {words}"
