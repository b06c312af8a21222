"""All that the engine takes from one message's text, worked out once and packed into bytes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import Any
from zlib import crc32

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from unbraid.core.engine.bicl import BiCL
from unbraid.core.engine.encoding.cues import Cues, read_cues
from unbraid.core.engine.encoding.mentions import naming_keys, without_addresses
from unbraid.core.engine.encoding.minilm import MiniLM
from unbraid.core.engine.encoding.vocabulary import Vocabulary
from unbraid.core.engine.ranking import EncoderName
from unbraid.core.message import Message
from unbraid.core.words import words

HEAD_TOKENS = 16
_MAX_CHARACTERS = 2000
_MAX_TERMS = 96
_STEM = 6
# A vocabulary lists its words by frequency from "the" on, and this many are function words. Other
# languages' are found by their frequency in the channel.
_STOP_WORDS = 154


@dataclass(frozen=True)
class Encoded:
    """The encodings of a run of messages, unpacked."""

    text_hash: NDArray[np.uint32]  # [messages]
    meaning: NDArray[np.int8]  # [messages, dim], of any length
    utterance: NDArray[np.float16]  # [messages, dim], Bi-CL's
    cues: NDArray[np.float32]  # [messages, cues]
    head: NDArray[np.unsignedinteger]  # [messages, HEAD_TOKENS]: the first tokens and the last two
    terms: NDArray[np.int64]  # the hashed stems of all messages, one message after another
    term_counts: NDArray[np.int64]  # [messages]
    naming_keys: list[NDArray[np.uint32]]


class Encoder:
    """Packs messages into bytes and unpacks them.

    With a transformer, meaning comes from it and not the vocabulary.
    """

    def __init__(
        self, vocabulary: Vocabulary, bicl: BiCL, device: torch.device, minilm: MiniLM | None = None
    ) -> None:
        self.vocabulary, self.bicl, self.device, self.minilm = (
            vocabulary,
            bicl.to(device),
            device,
            minilm,
        )
        self._vectors = vocabulary.vectors.to(device)
        commonest = vocabulary.tokenizer.token_to_id("the") or 0
        self._stop_words = frozenset(
            map(vocabulary.tokenizer.id_to_token, range(commonest, commonest + _STOP_WORDS))
        )
        self._layout = np.dtype(
            [
                ("text_hash", "<u4"),
                ("term_count", "<u2"),
                ("key_count", "<u2"),
                ("meaning", "i1", minilm.dimensions if minilm else vocabulary.vectors.shape[1]),
                ("utterance", "<f2", bicl.settings.utterance_dim),
                ("cues", "u1", len(Cues._fields)),
                ("head", "<u2" if len(vocabulary.vectors) <= 2**16 else "<u4", HEAD_TOKENS),
            ]
        )

    @property
    def name(self) -> EncoderName:
        return "minilm" if self.minilm else "static"

    @torch.no_grad()
    def meanings(self, tokens: Sequence[list[int]]) -> Tensor:
        """A vector for each text, `[texts, dim]`."""
        if self.minilm:
            return self.minilm.embed(tokens)
        flat = torch.from_numpy(np.fromiter(chain.from_iterable(tokens), np.int64)).to(self.device)
        offsets = torch.tensor([0, *accumulate(map(len, tokens[:-1]))], device=self.device)
        return F.embedding_bag(flat, self._vectors, offsets, mode="sum").cpu()

    @torch.no_grad()
    def encode(self, messages: Sequence[Message], meanings: Tensor | None = None) -> list[bytes]:
        """Pack each message. Training passes the `meanings` that it has already paid for."""
        if not messages:
            return []
        texts = bodies(messages)
        tokens = self.vocabulary.tokenize(texts)
        spoken = [words(body.replace("_", " ")) for body in texts]
        terms = [self._terms(each) for each in spoken]
        keys = [naming_keys(each) for each in messages]
        meanings = self.meanings(tokens) if meanings is None else meanings

        fixed = np.zeros(len(messages), self._layout)
        fixed["text_hash"] = [crc32(body.encode(errors="replace")) for body in texts]
        fixed["term_count"] = [len(each) for each in terms]
        fixed["key_count"] = [len(each) for each in keys]
        fixed["meaning"] = (127 * F.normalize(meanings, p=torch.inf, dim=1)).round().numpy()
        fixed["utterance"] = self._utterances(tokens).cpu().numpy()
        fixed["cues"] = 255 * np.array(list(map(read_cues, messages, texts, spoken)), np.float32)
        fixed["head"] = [
            each[:-2][: HEAD_TOKENS - 2] + each[-2:] + [0] * (HEAD_TOKENS - len(each))
            for each in tokens
        ]
        packed, size = fixed.tobytes(), self._layout.itemsize
        return [
            packed[at * size : (at + 1) * size] + np.array(terms[at] + keys[at], "<u4").tobytes()
            for at in range(len(messages))
        ]

    def decode(self, encodings: Sequence[bytes]) -> Encoded:
        size = self._layout.itemsize
        fixed: NDArray[Any] = np.frombuffer(
            b"".join([each[:size] for each in encodings]), self._layout
        )
        tails = np.frombuffer(b"".join([each[size:] for each in encodings]), "<u4")
        counts = np.stack([fixed["term_count"], fixed["key_count"]], 1).astype(np.int64)
        is_term = np.repeat(np.tile([True, False], len(fixed)), counts.ravel())
        keys = tails[~is_term]
        return Encoded(
            text_hash=fixed["text_hash"],
            meaning=fixed["meaning"],
            utterance=fixed["utterance"],
            cues=fixed["cues"] / np.float32(255),
            head=fixed["head"],
            terms=tails[is_term].astype(np.int64),
            term_counts=counts[:, 0],
            naming_keys=[
                keys[start:stop] for start, stop in pairwise([0, *counts[:, 1].cumsum().tolist()])
            ],
        )

    def _utterances(self, tokens: Sequence[list[int]]) -> Tensor:
        width = self.bicl.settings.max_tokens
        ids = np.array([each[:width] + [0] * (width - len(each)) for each in tokens])
        on_device = torch.from_numpy(ids).to(self.device)
        return self.bicl.encode(
            self._vectors[:, : self.bicl.settings.token_dim][on_device], (on_device > 0).sum(1)
        )

    def _terms(self, spoken: Sequence[str]) -> list[int]:
        """Distinct stems as positive 31-bit hashes.

        Cutting a word short is a stemmer for any alphabet.
        """
        stems = dict.fromkeys(
            word[:_STEM] if word.isalpha() else word
            for word in spoken
            if word not in self._stop_words
        )
        return [crc32(stem.encode(errors="replace")) >> 1 | 1 for stem in stems][:_MAX_TERMS]


def bodies(messages: Sequence[Message]) -> list[str]:
    """The part of each message's text that the models read."""
    return [without_addresses(each.text[:_MAX_CHARACTERS]) for each in messages]
