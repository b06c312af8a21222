"""What the text, Markdown and HTML reports all say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

from unbraid.core.engine.grouping import conversations
from unbraid.core.items import Status, Summary, summarize
from unbraid.core.message import Conversation, Message, Placement

COLOURS = 10
STATUS_LABELS: dict[Status, str] = {
    "unanswered": "Open question",
    "answered": "Answered",
    "solved": "Solved",
    "discussion": "Discussion",
}
# Controls other than line feed and tab, and the marks that reverse the direction of the text after them.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NAMES_SHOWN = 4


@dataclass(frozen=True, slots=True)
class Section:
    """A conversation worth listing, with its number from 1 and one of `COLOURS` colours."""

    number: int
    colour: int
    conversation: Conversation
    summary: Summary


@dataclass(frozen=True, slots=True)
class Report:
    """A channel's messages and placements, oldest first. `chatter` is what is in no section, less the notices."""

    name: str
    messages: Sequence[Message]
    placements: Sequence[Placement]
    sections: Sequence[Section]
    chatter: Sequence[Conversation]
    zone: tzinfo
    dated: bool

    @property
    def open_questions(self) -> list[Section]:
        return [section for section in self.sections if section.summary.status == "unanswered"]

    def day(self, moment: datetime) -> str:
        local = moment.astimezone(self.zone)
        return f"{local.day} {local:%b %Y}" if self.dated else ""

    def clock(self, moment: datetime) -> str:
        return f"{moment.astimezone(self.zone):%H:%M}"

    def period(self) -> str:
        """The first and last days, and the zone that times are shown in."""
        if not self.messages or not self.dated:
            return ""
        days = dict.fromkeys(
            self.day(message.time) for message in (self.messages[0], self.messages[-1])
        )
        return f"{' to '.join(days)} ({self.zone})"

    def totals(self) -> str:
        notices = sum(message.system for message in self.messages)
        parts = (
            count(len(self.messages) - notices, "message"),
            count(notices, "notice") if notices else "",
            count(len(self.sections), "conversation"),
            count(len(self.open_questions), "open question"),
            self.period(),
        )
        return " · ".join(filter(None, parts))

    def byline(self, summary: Summary) -> str:
        """Who took part, how much they wrote, and when it began."""
        names = [one_line(person.name) for person in summary.participants]
        others = len(names) - _NAMES_SHOWN
        people = ", ".join(names[:_NAMES_SHOWN]) + (f" and {others} more" if others > 0 else "")
        began = f"{self.day(summary.started)} {self.clock(summary.started)}".strip()
        return f"{people} · {count(summary.size, 'message')} · {began}"

    def turns(self, messages: Sequence[Message]) -> list[str]:
        """Each message's time, with its day where that differs from the one before."""
        days = [self.day(message.time) for message in messages]
        return [
            self.clock(message.time) if day == before else f"{day} {self.clock(message.time)}"
            for message, day, before in zip(messages, days, days[:1] + days, strict=False)
        ]


def build_report(
    name: str,
    messages: Sequence[Message],
    placements: Sequence[Placement],
    *,
    zone: tzinfo = UTC,
    dated: bool = True,
) -> Report:
    """Summarise a channel's conversations, and colour them so that neighbours in time differ."""
    found = conversations(messages, placements)
    position = {message.id: at for at, message in enumerate(messages)}
    used_until = [-1] * COLOURS
    sections: list[Section] = []
    chatter = []
    for conversation, summary in zip(found, summarize(found), strict=True):
        if not summary.noise:
            colour = min(range(COLOURS), key=used_until.__getitem__)
            used_until[colour] = max(used_until[colour], position[conversation.messages[-1].id])
            sections.append(Section(len(sections) + 1, colour, conversation, summary))
        elif not all(message.system for message in conversation.messages):
            chatter.append(conversation)
    return Report(name, messages, placements, sections, chatter, zone, dated)


def speakers(conversation: Conversation) -> list[str]:
    """Each message's author, and whom it answers when that is someone else whom it does not start by naming."""
    by_id = {message.id: message for message in conversation.messages}
    labels = []
    for message, placement in zip(conversation.messages, conversation.placements, strict=True):
        parent = by_id.get(placement.parent or "", message)
        evident = parent.author == message.author or message.text.removeprefix("@").startswith(
            parent.name
        )
        labels.append(one_line(message.name if evident else f"{message.name} → {parent.name}"))
    return labels


def harmless(text: str) -> str:
    """People's text, with nothing left that a terminal would obey."""
    return _UNSAFE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """A name or a title, harmless and unbroken."""
    return harmless(" ".join(text.split()))


def count(number: int, noun: str) -> str:
    """A number with its noun."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
