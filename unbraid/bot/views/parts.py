"""The pieces that every view is built of."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import (
    MAX_LABEL,
    MAX_OPTIONS,
    Button,
    Inline,
    Line,
    Link,
    Menu,
    Quote,
    Section,
    Text,
    View,
    When,
    line,
)
from unbraid.bot.store.reading import Note
from unbraid.bot.views.prose import Prose
from unbraid.core.items import Excerpt, Need, Summary, clip
from unbraid.core.message import Conversation, Message

Permalink = Callable[[Channel, Message], str]

STATUS = {
    "unanswered": "❓ Unanswered",
    "answered": "💡 Answered",
    "solved": "✅ Solved",
    "discussion": "💬 Discussion",
}

_NAMES_SHOWN = 3
_MAX_NAME = 40
_MAX_HEADLINE = 130
_LINE_BREAKS = re.compile(r"\s*[\n\r\u2028\u2029]\s*")
# Control characters, and those that would turn the rest of the line around.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True, slots=True)
class Entry:
    """A conversation as a list shows it. `news` is from the period, if all that its summary quotes is older."""

    channel: Channel
    conversation: Conversation
    summary: Summary
    note: Note
    need: Need | None = None
    prose: Prose | None = None
    news: Excerpt | None = None

    @property
    def anchor(self) -> str:
        """The id by which buttons name it. It outlives regrouping and the deletion of that message."""
        return self.conversation.messages[0].id

    @property
    def title(self) -> str:
        return (
            self.note.title
            or (self.prose.title if self.prose else self.summary.title)
            or "(no text)"
        )

    @property
    def headline(self) -> str:
        """The title or, where that is a part of an opening that is hardly longer, the whole opening."""
        opening = self.summary.opening
        is_part = not self.prose and self.summary.title_message == opening.message
        is_part = is_part and all(piece.strip() in opening.text for piece in self.title.split("…"))
        return opening.text if is_part and len(opening.text) <= _MAX_HEADLINE else self.title

    def message(self, message_id: str | None) -> Message:
        """One of its messages, or else the first."""
        messages = self.conversation.messages
        return next((each for each in messages if each.id == message_id), messages[0])


@dataclass(frozen=True, slots=True)
class Page:
    """A view and what it derives from, so that a post of it can be corrected."""

    view: View
    quoted: tuple[Message, ...]
    sources: tuple[str, ...]
    thread_name: str = ""


def one_line(text: str, limit: int) -> str:
    """Line breaks stay visible, as joining the lines of a command would change it."""
    return clip(_CONTROLS.sub(" ", _LINE_BREAKS.sub(" ↵ ", text.strip())), limit)


def count(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def menu(placeholder: str, options: Iterable[tuple[str, Action]]) -> tuple[Menu, ...]:
    """A menu of the first options, or none if there are no options."""
    buttons = [Button(one_line(label, MAX_LABEL) or "…", str(action)) for label, action in options]
    return (Menu(placeholder, tuple(buttons[:MAX_OPTIONS])),) if buttons else ()


def footnotes(lines: Sequence[Line]) -> tuple[Section, ...]:
    """A minor section, or none if there are no lines."""
    return (Section(tuple(lines), minor=True),) if lines else ()


@dataclass(slots=True)
class PageBuilder:
    """Writes people's words and names, and keeps count of whose they are."""

    permalink: Permalink
    _quoted: dict[str, Message] = field(default_factory=dict)
    _named: set[str] = field(default_factory=set)

    def page(self, view: View, thread_name: str = "") -> Page:
        """The finished view, with all that went into it."""
        sources = sorted([*self._quoted, *(f"@{author}" for author in self._named)])
        return Page(view, tuple(self._quoted.values()), tuple(sources), thread_name)

    def name(self, author: str, name: str, *, bold: bool = False) -> Quote:
        """A person's name."""
        self._named.add(author)
        return Quote(one_line(name, _MAX_NAME) or "someone", bold)

    def cite(self, message: Message) -> None:
        """Note that the view derives from a message."""
        self._quoted[message.id] = message

    def quote(self, message: Message, limit: int, text: str | None = None) -> Quote:
        """A message's text, or a run of it."""
        self.cite(message)
        return Quote(one_line(message.text if text is None else text, limit) or "(no text)")

    def link(self, channel: Channel, message: Message, label: str = "view") -> Link:
        """A link to a message."""
        self.cite(message)
        return Link(label, self.permalink(channel, message))

    def title(self, entry: Entry) -> str:
        """A conversation's title."""
        self._cite_title(entry)
        return one_line(entry.title, 100)

    def _cite_title(self, entry: Entry) -> None:
        if entry.note.author:
            self._named.add(entry.note.author)
        for message in (
            entry.conversation.messages
            if entry.prose
            else [entry.message(entry.summary.title_message)]
        ):
            self.cite(message)

    def excerpt(self, entry: Entry, excerpt: Excerpt, limit: int, prefix: str = "") -> Line:
        """Someone's own words, attributed and linked."""
        message = entry.message(excerpt.message)
        said = (
            self.name(excerpt.author, excerpt.name),
            Text(": "),
            self.quote(message, limit, excerpt.text),
        )
        return line(*filter(None, [prefix]), *said, " ", self.link(entry.channel, message))

    def heading(self, entry: Entry, *before: Inline | str) -> Line:
        """The title, and a link to where the conversation's subject starts."""
        start = self.link(entry.channel, entry.message(entry.summary.opening.message), "start")
        self._cite_title(entry)
        return line(
            *before, Quote(one_line(entry.headline, 2 * _MAX_HEADLINE), bold=True), " ", start
        )

    def facts(self, entry: Entry) -> Line:
        """Where it stands, its size, who took part and when it began."""
        summary = entry.summary
        spans: list[Inline | str] = [
            f"{STATUS[summary.status]} · {count(summary.size, 'message')} · "
        ]
        for at, person in enumerate(summary.participants[:_NAMES_SHOWN]):
            spans += [*([", "] if at else []), self.name(person.author, person.name)]
        if (others := len(summary.participants) - _NAMES_SHOWN) > 0:
            spans.append(f" +{others}")
        return line(
            *spans, " · continues from " if summary.continues else " · ", When(summary.started)
        )

    def gist(self, entry: Entry, limit: int = 200) -> list[Line]:
        """The language model's prose if there is any; otherwise the opening and the outcome."""
        summary, lines = entry.summary, []
        if entry.prose:
            cited = [entry.message(each) for each in entry.prose.citations[:3]]
            links = [
                span
                for at, each in enumerate(cited, 1)
                for span in (" ", self.link(entry.channel, each, str(at)))
            ]
            return [
                line(
                    Quote(one_line(entry.prose.text, 500)), *links, " (written by a language model)"
                )
            ]
        if (rest := _beyond(entry.headline, summary.opening.text)) is not None:
            lines.append(self.excerpt(entry, replace(summary.opening, text=rest), limit))
        if entry.news:
            lines.append(self.excerpt(entry, entry.news, limit, "↳ New: "))
        elif summary.outcome:
            lines.append(self.excerpt(entry, summary.outcome, limit, "↳ "))
        return lines


def _beyond(headline: str, opening: str) -> str | None:
    """The opening without the start that the headline already shows, or None if that leaves nothing."""
    stem = headline.rstrip("… ")
    if not opening.startswith(stem):
        return opening
    rest = opening[len(stem) :].lstrip(" \n.,;:!。、")
    return f"… {rest}" if rest.strip("… ") else None
