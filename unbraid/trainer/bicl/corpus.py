"""Chats as Bi-CL trains on them: tokenized once, then cut into windows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile, pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from unbraid.core.engine.bicl import BiCL, Windows
from unbraid.core.engine.encoding.mentions import Naming, naming_keys, without_addresses
from unbraid.core.engine.encoding.vocabulary import Vocabulary
from unbraid.core.engine.windows import WINDOW
from unbraid.core.message import Message
from unbraid.trainer.corpus import LabelledChat, with_linked_conversations
from unbraid.trainer.mentions import find_mentions

_SHORTEST_VARIED = 12


@dataclass(frozen=True)
class Batch:
    """Windows, and for each of their `[windows, messages]` places what training needs.

    Padding is -1.

    Attributes:
        windows: What the model reads.
        labels: The conversation, counted from 0 in each window.
        conversations: The conversation, numbered across the corpus.
    """

    windows: Windows
    labels: Tensor
    conversations: Tensor


def labelled_part(chat: LabelledChat) -> LabelledChat:
    """The messages whose conversation is known, less the context lines that links point back to."""
    if not chat.conversation:
        chat = with_linked_conversations(chat)
    messages = dropwhile(
        lambda each: bool(chat.parents) and each.id not in chat.parents, chat.messages
    )
    return replace(chat, messages=tuple(each for each in messages if each.id in chat.conversation))


class Corpus:
    """The spoken messages of some chats, end to end. A window is a range of positions in it."""

    def __init__(
        self, chats: Iterable[LabelledChat], vocabulary: Vocabulary, max_tokens: int
    ) -> None:
        self.messages: list[Message] = []
        self.chats: list[range] = []
        conversations: list[int] = []
        numbers: dict[tuple[int, str | None], int] = {}
        for at, chat in enumerate(each.spoken() for each in chats):
            self.chats.append(range(len(self.messages), len(self.messages) + len(chat.messages)))
            self.messages += chat.messages
            conversations += [
                numbers.setdefault((at, chat.conversation.get(each.id)), len(numbers))
                for each in chat.messages
            ]
        self._conversations = np.array(conversations, np.int64)
        self._seconds = np.array([each.time.timestamp() for each in self.messages])
        self._naming = [naming_keys(each) for each in self.messages]
        self._vectors = vocabulary.vectors
        self._tokens = np.zeros((len(self.messages), max_tokens), np.int32)
        for at, ids in enumerate(
            vocabulary.tokenize([without_addresses(each.text) for each in self.messages])
        ):
            self._tokens[at, : len(ids)] = ids[:max_tokens]

    def cut(self, random: np.random.Generator, *, varied: bool) -> list[range]:
        """Windows that cover each chat once from a random start, in random order."""
        windows = []
        for chat in self.chats:
            edges = [chat.start]
            if len(chat) > WINDOW:
                edges.append(chat.start + int(random.integers(1, WINDOW + 1)))
            while edges[-1] < chat.stop:
                short = varied and len(chat) > WINDOW and random.random() < 0.5
                size = int(random.integers(_SHORTEST_VARIED, WINDOW)) if short else WINDOW
                edges.append(min(chat.stop, edges[-1] + size))
            windows += [range(start, stop) for start, stop in pairwise(edges) if stop - start > 1]
        return [windows[at] for at in random.permutation(len(windows))]

    def batch(self, model: BiCL, windows: Sequence[range]) -> Batch:
        """Encode the windows' messages with the model, on its device."""
        shape = len(windows), max(map(len, windows))
        positions, speakers, labels = (np.full(shape, -1) for _ in range(3))
        mentions = np.zeros((*shape, shape[1]), bool)
        for at, window in enumerate(windows):
            size, span = len(window), slice(window.start, window.stop)
            found = find_mentions(self.messages[span], self._naming[span])
            positions[at, :size], speakers[at, :size] = window, found.author
            mentions[at, :size, :size] = found.levels[:, found.speaker] >= Naming.NEAR
            labels[at, :size] = np.unique(self._conversations[span], return_inverse=True)[1]

        real, device = positions >= 0, next(model.parameters()).device
        arrays: Mapping[str, NDArray[np.generic]] = {
            "speakers": speakers,
            "mentions": mentions,
            "seconds": self._seconds[positions],
            "mask": real,
        }
        tensors = {name: torch.as_tensor(each, device=device) for name, each in arrays.items()}
        tokens = torch.as_tensor(self._tokens[positions[real]])
        vectors = F.embedding(tokens, self._vectors[:, : model.settings.token_dim]).to(device)
        encoded = model.encode(vectors, (tokens > 0).sum(1).to(device))
        utterances = encoded.new_zeros(*shape, encoded.shape[1]).index_put(
            (tensors["mask"],), encoded
        )
        return Batch(
            Windows(utterances, **tensors),
            torch.as_tensor(labels, device=device),
            torch.as_tensor(np.where(real, self._conversations[positions], -1), device=device),
        )
