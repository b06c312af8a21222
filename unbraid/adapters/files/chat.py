"""What every reader is given and gives back."""

import reprlib
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Literal

from unbraid.adapters.content.saved import Suspects
from unbraid.adapters.files.origin import Audience, Origin
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

DateOrder = Literal["day-first", "month-first"]

_PLACES_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Chat:
    """One channel, as read from a file.

    Attributes:
        name: The channel's name, or else the file's.
        messages: Oldest first, notices included. Messages of equal time keep the file's order.
        skipped: How many records were left out, by reason.
        notes: What the reader had to assume, and where it left records out, a sentence each.
        dated: False for a log that gives only times of day, whose dates mean nothing.
        audience: Who could read it, as far as the export says.
        origin: Where it lies on Slack or Discord, if the export says.
    """

    name: str
    messages: tuple[Message, ...]
    skipped: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    dated: bool = True
    audience: Audience = "public"
    origin: Origin | None = None

    def link(self, message: Message, slack_address: str | None = None) -> str | None:
        """A message's address on its platform. Few Slack exports hold the workspace's own."""
        return self.origin.link(message, slack_address) if self.origin else None


@dataclass(slots=True)
class Tally:
    """How often each thing happened, and the first places where it did."""

    counts: Counter[str] = field(default_factory=Counter)
    places: dict[str, list[str]] = field(default_factory=dict)

    def add(self, reason: str, place: str) -> None:
        self.counts[reason] += 1
        if self.counts[reason] <= _PLACES_SHOWN:
            self.places.setdefault(reason, []).append(place)

    def where(self, reason: str) -> str:
        """Such as "line 2; line 5; line 9, and 40 more"."""
        listed = "; ".join(self.places[reason])
        more = self.counts[reason] - _PLACES_SHOWN
        return f"{listed}, and {more:,} more" if more > 0 else listed


@dataclass(slots=True)
class ReadContext:
    """The options of one `read_chat` call, and what the readers find on the way.

    Attributes:
        skipped: The records that were left out.
        unclear: The records that were kept, but not understood.
        suspects: Who may be a bridge. The format's reader sets it.
        audiences: Those of the channels that are not public, by name.
        public_only: Whether a channel's private threads are left out.
    """

    name: str
    channel: str | None = None
    encoding: str | None = None
    dates: DateOrder | None = None
    zone: tzinfo = UTC
    columns: tuple[str, ...] | None = None
    bridges: tuple[str, ...] = ()
    skipped: Tally = field(default_factory=Tally)
    unclear: Tally = field(default_factory=Tally)
    notes: list[str] = field(default_factory=list)
    dated: bool = True
    suspects: Suspects = "nobody"
    audiences: dict[str, Audience] = field(default_factory=dict)
    public_only: bool = False
    origin: Origin | None = None
    choices: list[str] = field(default_factory=list)  # The channels, if none could be chosen.

    def note(self, sentence: str) -> None:
        """Record an assumption, once."""
        if sentence not in self.notes:
            self.notes.append(sentence)

    def matching(self, channels: Collection[str]) -> list[str]:
        """The channels that fit `--channel`. Without it, all of them do."""
        if self.channel is None:
            return list(channels)
        if self.channel in channels:
            return [self.channel]
        return [name for name in channels if _folded(name) == _folded(self.channel)]

    def choose(self, channels: Collection[str]) -> str:
        """The channel that was asked for, or the only one. It names the chat."""
        matches = self.matching(channels)
        if len(matches) == 1:
            self.name = matches[0]
            return self.name
        held = f"no channel {quoted(self.channel)}" if self.channel else f"{len(channels)} channels"
        names = [name if name.isprintable() else quoted(name) for name in sorted(channels)]
        self.choices = sorted(channels)
        raise UnbraidError(f"it holds {held}; give --channel with one of: {', '.join(names)}")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().removeprefix("#").casefold()


def quoted(value: object) -> str:
    """A value from a file, short and harmless enough for a one-line error."""
    text = repr(value[:60]) if isinstance(value, str) else reprlib.repr(value)
    return text if len(text) <= 60 else f"{text[:58]}…"
