"""The network's odds for the messages of a timeline."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from unbraid.core.engine.encoding.multilingual import VECTORS, Multilingual
from unbraid.core.engine.weights import fingerprint_of
from unbraid.core.items.attention import ABSENT_LOGIT, OUTPUTS, Network, Rows, message_table
from unbraid.core.items.features.surroundings import describe, find_addressees, find_slots
from unbraid.core.items.forest import Columns, Floats, Indices
from unbraid.core.items.timeline import Timeline

_BATCH_ROWS = 48


@dataclass(frozen=True)
class Odds:
    """Log-odds, with a row for every message. Those of one that was not judged are very low.

    Attributes:
        outputs: By the names in `OUTPUTS`.
        slots: `[messages, slots]`, the messages that each was read with.
        answers: `[messages, slots]`, that each of those is its answer.
    """

    outputs: Columns
    slots: Indices
    answers: Floats

    def of_answers(self, openings: Indices, followers: Indices) -> Floats:
        """For each pair, that the follower is the opening's answer."""
        is_follower = self.slots[openings] == followers[:, None]
        odds: Floats = np.where(is_follower, self.answers[openings], ABSENT_LOGIT).max(axis=1)
        return odds


class Judge:
    """A network with its encoder."""

    def __init__(self, encoder: Multilingual, network: Network) -> None:
        self._encoder = encoder
        self._network = network
        self.fingerprint = fingerprint_of(encoder.fingerprint, network.state_dict().values())

    @torch.inference_mode()
    def odds(
        self, timeline: Timeline, own: Columns, foci: list[int], encodings: Mapping[str, bytes]
    ) -> Odds:
        """Judge the messages at some positions. Any that `encodings` lacks is encoded here."""
        found = find_slots(timeline, foci)
        slots = np.full((len(timeline), found.shape[1]), -1)
        slots[foci] = found
        outputs = np.full((len(timeline), len(OUTPUTS)), ABSENT_LOGIT, np.float32)
        answers = np.full(slots.shape, ABSENT_LOGIT, np.float32)

        settings = self._network.settings
        meaning, role = as_tensors(self._vectors(timeline, encodings))
        table = message_table(own, settings)
        addressees = find_addressees(timeline)
        shortest_first = found[np.argsort((found >= 0).sum(axis=1), kind="stable")]
        for start in range(0, len(foci), _BATCH_ROWS):
            around = describe(timeline, addressees, shortest_first[start : start + _BATCH_ROWS])
            rows, used = Rows.of(around, settings).compact()
            of_focus, of_slots = self._network(rows, meaning[used], role[used], table[used])
            outputs[around.positions[:, 0]] = of_focus.numpy()
            answers[around.positions[:, 0], : of_slots.shape[1]] = of_slots.numpy()
        return Odds(dict(zip(OUTPUTS, outputs.T, strict=True)), slots, answers)

    def _vectors(self, timeline: Timeline, encodings: Mapping[str, bytes]) -> NDArray[np.void]:
        vectors = np.zeros(len(timeline), VECTORS)
        missing = []
        for position, message in enumerate(timeline.messages):
            if encoding := encodings.get(message.id):
                vectors[position] = np.frombuffer(encoding, VECTORS, count=1)[0]
            else:
                missing.append(position)
        texts = [timeline.messages[position].titled_text for position in missing]
        vectors[missing] = self._encoder.embed(texts)
        return vectors


def as_tensors(vectors: NDArray[np.void]) -> tuple[Tensor, Tensor]:
    """Stored vectors as the network takes them: meanings and roles."""
    meaning = torch.from_numpy(vectors["meaning"].astype(np.float32))
    role = torch.from_numpy(vectors["role"].astype(np.float32))
    return F.normalize(meaning), role / 127
