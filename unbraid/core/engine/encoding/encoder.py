"""All that the engine takes from one message, worked out once and packed into bytes."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any
from zlib import crc32

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from unbraid.core.engine.bicl import BiCL
from unbraid.core.engine.encoding.cues import Cues, read_cues
from unbraid.core.engine.encoding.mentions import name_keys, naming_keys, without_addresses
from unbraid.core.engine.encoding.minilm import MiniLM
from unbraid.core.engine.encoding.multilingual import VECTORS, Multilingual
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
_NUMBERS = ("id", "author", "reply_to", "thread", "text", "term_count", "key_count")


@dataclass(frozen=True)
class Encoded:
    """The encodings of some messages, unpacked on the device. Ids and texts are there as hashes."""

    seconds: Tensor  # [messages], since 1970
    id: Tensor  # [messages]
    author: Tensor  # [messages]
    reply_to: Tensor  # [messages], 0 for none
    thread: Tensor  # [messages]: its thread's first message, or itself
    text: Tensor  # [messages]
    term_count: Tensor  # [messages]
    key_count: Tensor  # [messages]
    meaning: Tensor  # [messages, dim], bytes, of any length
    utterance: Tensor  # [messages, dim], Bi-CL's, or of no width
    cues: Tensor  # [messages, cues]
    head: Tensor  # [messages, HEAD_TOKENS]: the first tokens and the last two
    terms: Tensor  # the stems of all messages, one message after another
    keys: Tensor  # likewise, the names that each may hold and those of its author


@dataclass(frozen=True)
class Gists:
    """A little of some encodings, on the host.

    `vectors` has `[messages, dim]` for each encoder: a meaning, and then any role.
    """

    seconds: NDArray[np.float64]
    author: NDArray[np.uint32]
    cues: NDArray[np.float32]
    vectors: dict[EncoderName, NDArray[np.int8]]


class Encoder:
    """Packs messages into bytes and unpacks them.

    With `multilingual`, an encoding begins with that model's `VECTORS`. The linker's meanings are
    the vocabulary's, unless it `reads_minilm`. `bicl` is only for that method alone.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        device: torch.device,
        *,
        minilm: MiniLM | None = None,
        multilingual: Multilingual | None = None,
        bicl: BiCL | None = None,
        reads_minilm: bool = False,
    ) -> None:
        self.vocabulary = vocabulary
        self.bicl = bicl.to(device) if bicl else None
        self.reads_minilm = reads_minilm
        self.device = device
        self.minilm = minilm
        self.multilingual = multilingual
        self._vectors = vocabulary.vectors.to(device)
        commonest = vocabulary.tokenizer.token_to_id("the") or 0
        self._stop_words = frozenset(
            map(vocabulary.tokenizer.id_to_token, range(commonest, commonest + _STOP_WORDS))
        )
        self._layout = np.dtype(
            [
                *([("tuned", VECTORS)] if multilingual else []),
                ("seconds", "<f8"),
                ("numbers", "<u4", len(_NUMBERS)),
                ("static", "i1", (vocabulary.vectors.shape[1],)),
                ("minilm", "i1", (minilm.dimensions if minilm else 0,)),
                ("utterance", "<f2", (bicl.settings.utterance_dim if bicl else 0,)),
                ("cues", "u1", len(Cues._fields)),
                ("head", "<u2" if len(vocabulary.vectors) <= 2**16 else "<u4", HEAD_TOKENS),
            ]
        )

    @property
    def name(self) -> EncoderName:
        if self.multilingual:
            return "multilingual"
        return "minilm" if self.minilm else "static"

    @property
    def meaning_start(self) -> int:
        """Where in an encoding the bytes of `vectors_in` start."""
        fields: Mapping[str, Any] = self._layout.fields or {}
        return 0 if self.multilingual else int(fields[self.name][1])

    def for_linker(self) -> "Encoder":
        """An encoder that works out only what the linker reads."""
        minilm = self.minilm if self.reads_minilm else None
        return Encoder(self.vocabulary, self.device, minilm=minilm, reads_minilm=self.reads_minilm)

    def vectors_in(self, encodings: Sequence[bytes]) -> NDArray[np.int8]:
        """What each message is about, as `[messages, dim]` rows of any length."""
        return np.array(self._own_vectors(self._fixed(encodings)), np.int8)

    def gists(self, encodings: Sequence[bytes]) -> Gists:
        """What the second look reads of each message."""
        fixed = self._fixed(encodings)
        vectors: dict[EncoderName, NDArray[np.int8]] = {"static": fixed["static"]}
        vectors[self.name] = self._own_vectors(fixed)
        if self.multilingual:
            vectors[self.name] = np.hstack([fixed["tuned"]["meaning"], fixed["tuned"]["role"]])
        return Gists(
            seconds=fixed["seconds"],
            author=fixed["numbers"][:, _NUMBERS.index("author")],
            cues=fixed["cues"] / np.float32(255),
            vectors=vectors,
        )

    def vectors_of(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """What each text is about, comparable with `vectors_in` by their cosines."""
        if self.multilingual:
            return self.multilingual.embed(texts)["meaning"].astype(np.float32)
        tokens = self.vocabulary.tokenize(texts)
        return (self.minilm.embed(tokens) if self.minilm else self._sums(tokens)).numpy()

    def _sums(self, tokens: Sequence[list[int]]) -> Tensor:
        """Each text's static vector, `[texts, dim]`."""
        flat = torch.from_numpy(np.fromiter(chain.from_iterable(tokens), np.int64)).to(self.device)
        offsets = torch.tensor([0, *accumulate(map(len, tokens[:-1]))], device=self.device)
        return F.embedding_bag(flat, self._vectors, offsets, mode="sum").cpu()

    @torch.no_grad()
    def encode(self, messages: Sequence[Message], minilm: Tensor | None = None) -> list[bytes]:
        """Pack each message. Training passes the `minilm` vectors that it has already paid for."""
        if not messages:
            return []
        texts = bodies(messages)
        tokens = self.vocabulary.tokenize(texts)
        spoken = [words(body.replace("_", " ")) for body in texts]
        terms = [self._terms(each) for each in spoken]
        keys = [[*naming_keys(each), *name_keys(each.author, each.name)] for each in messages]

        fixed = np.zeros(len(messages), self._layout)
        if self.multilingual:
            fixed["tuned"] = self.multilingual.embed([each.titled_text for each in messages])
        fixed["seconds"] = [message.time.timestamp() for message in messages]
        fixed["numbers"] = list(map(_numbers, messages, texts, terms, keys))
        fixed["static"] = _as_bytes(self._sums(tokens))
        if self.minilm:
            fixed["minilm"] = _as_bytes(self.minilm.embed(tokens) if minilm is None else minilm)
        if self.bicl:
            fixed["utterance"] = self._utterances(self.bicl, tokens).cpu().numpy()
        fixed["cues"] = 255 * _matrix(
            map(read_cues, messages, texts, spoken), np.float32, len(messages)
        )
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
        """The inverse of `encode`."""
        size, fixed = self._layout.itemsize, self._fixed(encodings)
        tails = np.frombuffer(b"".join([each[size:] for each in encodings]), "<u4")
        is_term = np.repeat(np.tile([True, False], len(fixed)), fixed["numbers"][:, -2:].ravel())

        def tensor(values: NDArray[Any], kind: type) -> Tensor:
            return torch.from_numpy(np.array(values, kind, order="C")).to(self.device)

        return Encoded(
            seconds=tensor(fixed["seconds"], np.float64),
            meaning=tensor(fixed["minilm" if self.reads_minilm else "static"], np.int8),
            utterance=tensor(fixed["utterance"], np.float32),
            cues=tensor(fixed["cues"], np.float32) / 255,
            head=tensor(fixed["head"], np.int64),
            terms=tensor(tails[is_term], np.int64),
            keys=tensor(tails[~is_term], np.int64),
            **dict(zip(_NUMBERS, tensor(fixed["numbers"].T, np.int64), strict=True)),
        )

    def _fixed(self, encodings: Sequence[bytes]) -> NDArray[Any]:
        """The part of each encoding that has one size."""
        size = self._layout.itemsize
        return np.frombuffer(b"".join([each[:size] for each in encodings]), self._layout)

    def _own_vectors(self, fixed: NDArray[Any]) -> NDArray[np.int8]:
        return fixed["tuned"]["meaning"] if self.multilingual else fixed[self.name]

    def _utterances(self, bicl: BiCL, tokens: Sequence[list[int]]) -> Tensor:
        width = bicl.settings.max_tokens
        ids = np.array([each[:width] + [0] * (width - len(each)) for each in tokens])
        on_device = torch.from_numpy(ids).to(self.device)
        return bicl.encode(
            self._vectors[:, : bicl.settings.token_dim][on_device], (on_device > 0).sum(1)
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


def _as_bytes(vectors: Tensor) -> NDArray[np.float32]:
    return (127 * F.normalize(vectors, p=torch.inf, dim=1)).round().numpy()


def _matrix(rows: Iterable[Iterable[float]], kind: type, count: int) -> NDArray[Any]:
    """Several times as fast as `np.array` is on named tuples."""
    return np.fromiter(chain.from_iterable(rows), kind).reshape(count, -1)


def _hash(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def _numbers(message: Message, body: str, terms: Sized, keys: Sized) -> tuple[int, ...]:
    """In the order of `_NUMBERS`."""
    own = _hash(message.id)
    thread = _hash(message.thread) if message.thread else own
    reply_to = _hash(message.reply_to) if message.reply_to else 0
    return own, _hash(message.author), reply_to, thread, _hash(body), len(terms), len(keys)


def bodies(messages: Sequence[Message]) -> list[str]:
    """The part of each message's text that the models read."""
    return [without_addresses(each.text[:_MAX_CHARACTERS]) for each in messages]
