"""What the reader's network learns from one labelled chat, and its loss."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from unbraid.core.items.attention import (
    ABSENT_LOGIT,
    OUTPUTS,
    Network,
    NetworkSettings,
    Rows,
    message_table,
)
from unbraid.core.items.features.messages import message_features
from unbraid.core.items.features.surroundings import describe, find_addressees, find_slots
from unbraid.core.items.forest import Indices
from unbraid.core.items.timeline import Timeline
from unbraid.core.items.wording import encode
from unbraid.trainer.reader.examples import truths_of
from unbraid.trainer.reader.labels import ItemChat, ItemLabel

UNKNOWN = -1.0
# Most messages open nothing. Only this share of them is shown, at a weight that makes up for it.
_SHOWN_OF_OTHERS = 0.35
_WEIGHTS = {"is_settled": 2.0, "is_news": 0.5, "matters": 0.3, "must_see": 0.7}
_ANSWER_WEIGHT = 0.5
# Cue phrases exist in a few languages only, so the network must do without them too.
_CUES_HIDDEN = 0.3
_ROLE_DROPOUT = 0.15


class Lesson:
    """One untangled chat.

    Attributes:
        slots: `[messages, slots]`, each message's row.
        truths: `[messages, OUTPUTS]`: 0, 1 or `UNKNOWN`.
        is_outcome: `[messages, slots]`, whether a slot is the outcome of the row's item.
    """

    def __init__(self, chat: ItemChat) -> None:
        self.chat = chat
        self.timeline = Timeline.build(
            chat.messages, chat.placements, encode(chat.messages).vectors
        )
        self.own = message_features(self.timeline)
        self.addressees = find_addressees(self.timeline)
        self.slots = find_slots(self.timeline, list(range(len(self.timeline))))
        self.truths = np.full((len(self.timeline), len(OUTPUTS)), UNKNOWN, np.float32)
        self.is_outcome = np.zeros(self.slots.shape, bool)
        self._opens = np.zeros(len(self.timeline), bool)
        if chat.complete:
            self.truths[:, [OUTPUTS.index("opens"), OUTPUTS.index("is_item")]] = 0
        positions = {message.id: position for position, message in enumerate(chat.messages)}
        for label in chat.labels:
            openings = [positions[key] for key in label.opening]
            self._note(label, openings, [positions[key] for key in label.outcome])

    def settings(self) -> NetworkSettings:
        """Those of a new network that takes every feature."""
        around = describe(self.timeline, self.addressees, self.slots[:1])
        return NetworkSettings(tuple(self.own), tuple(around.features), tuple(around.relations))

    def choose_foci(self, random: Generator) -> Indices:
        """Every opening, and some other messages."""
        is_drawn = random.random(len(self._opens)) < _SHOWN_OF_OTHERS
        return np.flatnonzero(self._opens | (is_drawn & self.chat.complete))

    def by_length(self, foci: Indices, size: int) -> Sequence[Indices]:
        """The foci in batches whose rows need little padding."""
        if not len(foci):
            return []
        lengths = (self.slots[foci] >= 0).sum(axis=1)
        return np.array_split(foci[np.argsort(lengths, kind="stable")], -(-len(foci) // size))

    def loss(self, network: Network, foci: Indices, meaning: Tensor, role: Tensor) -> Tensor:
        """Summed over the foci, given the vectors of at least the messages in their rows."""
        around = describe(self.timeline, self.addressees, self.slots[foci])
        rows, used = Rows.of(around, network.settings).compact()
        own = message_table({name: each[used] for name, each in self.own.items()}, network.settings)
        if torch.rand(()) < _CUES_HIDDEN:
            own[:, [name.startswith("cue_") for name in network.settings.message_features]] = 0
        outputs, answers = network(rows, meaning[used], F.dropout(role[used], _ROLE_DROPOUT), own)

        opens = torch.from_numpy(self._opens[foci])
        weights = torch.tensor([_WEIGHTS.get(name, 1.0) for name in OUTPUTS])
        weights = weights * torch.where(opens, 1, 1 / _SHOWN_OF_OTHERS)[:, None]
        total = known_loss(outputs, torch.from_numpy(self.truths[foci]), weights)

        answers = answers[opens]
        is_outcome = torch.from_numpy(self.is_outcome[foci, : answers.shape[1]])[opens]
        each_alone = F.binary_cross_entropy_with_logits(
            answers, is_outcome.float(), reduction="sum"
        )
        right = answers.log_softmax(1).masked_fill(~is_outcome, ABSENT_LOGIT).logsumexp(1)
        total += _ANSWER_WEIGHT * (each_alone - right[is_outcome.any(1)].sum())
        return total

    def _note(self, label: ItemLabel, openings: list[int], outcomes: list[int]) -> None:
        for opening in openings:
            slots = self.slots[opening]
            self._opens[opening] = True
            self.is_outcome[opening] = np.isin(slots, outcomes) & (slots > opening)
            truths = truths_of(label) | {"opens": True, "is_item": opening == min(openings)}
            if label.settled and not self.is_outcome[opening].any():
                truths |= {"is_settled": None, "is_solved": None}
            for name, truth in truths.items() if self.chat.complete else ():
                self.truths[opening, OUTPUTS.index(name)] = UNKNOWN if truth is None else truth


def known_loss(logits: Tensor, truths: Tensor, weights: Tensor | float = 1.0) -> Tensor:
    """The summed cross-entropy, where the truth is known."""
    counted = weights * (truths != UNKNOWN)
    return F.binary_cross_entropy_with_logits(logits, truths.clamp_min(0), counted, reduction="sum")
