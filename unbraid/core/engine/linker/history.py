"""A run of messages as arrays, with what was true of the channel as each was posted."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray

from unbraid.core.engine.encoding.cues import Cues
from unbraid.core.engine.encoding.encoder import Encoded
from unbraid.core.engine.encoding.mentions import Naming, find_mentions
from unbraid.core.message import Message

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]
Features = dict[str, NDArray[np.generic]]

RECENT = 120  # how far back a message's own features look
_ADDRESSEE_MEMORY = 16
_DAY = 86_400


def scaled_seconds(seconds: NDArray[np.floating]) -> Floats:
    """Time on a log scale.

    It is nearly flat within a minute, since many logs are stamped no finer.
    """
    return np.asarray(
        np.log1p(np.clip(seconds, 0, 30 * _DAY).astype(np.float32) / 45) / 4, np.float32
    )


def scaled_count(count: NDArray[np.number]) -> Floats:
    """A count on a log scale."""
    return np.asarray(np.log1p(count.astype(np.float32)) / 3, np.float32)


def product(left: Floats, right: Floats) -> Floats:
    """A matrix product by torch.

    NumPy's would start a second pool of threads, which fights torch's for the cores.
    """
    return (torch.from_numpy(left) @ torch.from_numpy(right)).numpy()


def trailing_mean(
    values: NDArray[np.number | np.bool_], length: int, prior: float = 1e-6
) -> Floats:
    """The mean over each message and those just before it, as if `prior` zeros were among them."""
    sums = values.cumsum(0, dtype=np.int32 if values.dtype == np.int8 else np.float64)
    sums[length:] -= sums[:-length].copy()
    counts = np.minimum(np.arange(1, len(values) + 1), length) + prior
    return np.asarray(sums.T.astype(np.float32) / counts.astype(np.float32), np.float32).T


class History:
    """Positions count from the run's first message.

    Nothing about a message depends on later ones.
    """

    def __init__(self, messages: Sequence[Message], encoded: Encoded) -> None:
        self.messages, self.encoded = messages, encoded
        self.position = np.arange(len(messages))
        self.seconds = np.array(
            [(each.time - messages[0].time).total_seconds() for each in messages]
        )
        self.mentions = find_mentions(messages, encoded.naming_keys)
        self.author = self.mentions.author

        spoke = self.author[:, None] == np.arange(self.author.max() + 1)  # [messages, authors]
        self.posts_so_far = spoke.cumsum(0, dtype=np.int16)
        latest = np.maximum.accumulate(
            np.where(spoke, self.position[:, None].astype(np.int16), -1), axis=0
        )
        # The position of each author's last message before this one, or -1: [messages, authors].
        self.last_post = np.concatenate([np.full_like(latest[:1], -1), latest[:-1]])
        previous = self.last_post[self.position, self.author].astype(np.int64)
        self.previous_own = np.where(self.position - previous <= RECENT, previous, -1)
        self._find_addressees()

    def names(self, source: Indices, target: Indices) -> NDArray[np.uint8]:
        """How surely each source message names the author of each target message."""
        return self.mentions.levels[source, self.mentions.speaker[target]]

    def _find_addressees(self) -> None:
        """Which recent speaker each message names most surely, and whom its author named last."""
        earlier = self.position[:, None] - np.arange(1, RECENT + 1)  # [messages, RECENT]
        levels = self.names(self.position[:, None], earlier.clip(0)) * (earlier >= 0)
        best = levels.argmax(1)
        self.naming = levels[self.position, best]
        self.addressee = np.where(
            self.naming > Naming.NONE, self.author[earlier[self.position, best].clip(0)], -1
        )
        # Two steps back are enough, and keep the result within the engine's context.
        self.last_addressee = self.addressee
        for _ in range(2):
            near = (self.previous_own >= 0) & (
                self.position - self.previous_own <= _ADDRESSEE_MEMORY
            )
            inherited = np.where(near, self.last_addressee[self.previous_own], -1)
            self.last_addressee = np.where(self.addressee >= 0, self.addressee, inherited)

    def last_addressed(self, speaker: Indices, hearer: Indices, before: Indices) -> Indices:
        """The last position before each given one at which one author addressed another, or -1."""
        events = np.sort(
            np.append(
                (self.author << 40 | self.addressee << 20 | self.position)[self.addressee >= 0], -1
            )
        )
        wanted = speaker << 40 | hearer << 20 | before
        found = events[np.searchsorted(events, wanted) - 1]
        return np.where(found >> 20 == wanted >> 20, found & 0xFFFFF, -1)

    @cached_property
    def thread(self) -> Indices:
        """A number that only a native thread's messages share with its first."""
        numbers: dict[str, int] = {}
        return np.array(
            [numbers.setdefault(each.thread or each.id, len(numbers)) for each in self.messages]
        )

    @cached_property
    def top_level(self) -> NDArray[np.bool_]:
        """Whether each message shows in the channel itself, and not only inside a thread."""
        return np.array([not each.in_thread for each in self.messages])

    @cached_property
    def native_parent(self) -> Indices:
        """The position of the message that each one answers by a native reply, or -1."""
        positions: dict[str | None, int] = {each.id: at for at, each in enumerate(self.messages)}
        return np.array([positions.get(each.reply_to, -1) for each in self.messages])

    @cached_property
    def meaning(self) -> Floats:
        """Unit vectors, less what the channel's recent messages all share: `[messages, dim]`."""
        centred = self.encoded.meaning - trailing_mean(self.encoded.meaning, RECENT, prior=8)
        unit: Floats = centred / np.sqrt(np.einsum("md,md->m", centred, centred) + 1e-6)[:, None]
        return unit * self.encoded.meaning.any(1, keepdims=True)

    @cached_property
    def gap(self) -> Floats:
        """The pause before each message."""
        return scaled_seconds(np.diff(self.seconds, prepend=self.seconds[0]))

    @cached_property
    def has_seconds(self) -> NDArray[np.bool_]:
        """Whether recent times are finer than the minute, which in many IRC logs they are not."""
        off_the_minute = (
            np.abs((np.diff(self.seconds, prepend=self.seconds[0]) + 30) % 60 - 30) > 2.5
        )
        return trailing_mean(off_the_minute, 32) > 0.5

    def message_features(self) -> Features:
        """What the linker knows of a message, as reply or candidate: each `[messages]`."""
        known = self.previous_own >= 0
        return {
            **dict(zip(Cues._fields, self.encoded.cues.T, strict=True)),
            "pause_before": self.gap,
            "newcomer": ~known,
            "since_own": scaled_count(self.position - self.previous_own) * known,
            "time_since_own": scaled_seconds(self.seconds - self.seconds[self.previous_own])
            * known,
            "follows_own": known & (self.previous_own == self.position - 1),
            "recent_posts": scaled_count(
                self.posts_so_far[self.position, self.author]
                - self.posts_so_far[(self.position - RECENT).clip(0), self.author]
            ),
            "addresses": self.naming == Naming.ADDRESSED,
            "names": self.naming >= Naming.NEAR,
            "in_thread": ~self.top_level,
            "may_name": self.naming == Naming.GUESSED,
        }

    def channel_features(self) -> Features:
        """The channel's habits just now, each `[messages]`, so that one model serves any pace."""
        since_own = np.where(self.previous_own >= 0, self.position - self.previous_own, RECENT)
        cues = Cues(*self.encoded.cues.T)
        return {
            "tempo": trailing_mean(self.gap, RECENT),
            "tempo_now": trailing_mean(self.gap, 8),
            "long_pauses": trailing_mean(self.gap > scaled_seconds(np.array(3600.0)), RECENT),
            "mention_rate": trailing_mean(self.naming >= Naming.NEAR, RECENT),
            "usual_length": trailing_mean(np.asarray(cues.length), RECENT),
            "monologue_rate": trailing_mean(since_own == 1, RECENT),
            "crowd": trailing_mean(since_own > 12, RECENT),
            "crowd_now": trailing_mean(since_own > 12, 12),
            "thread_rate": trailing_mean(~self.top_level, RECENT),
            "has_seconds": self.has_seconds.astype(np.float32),
            "history": np.minimum(self.position, 32).astype(np.float32) / 32,
        }
