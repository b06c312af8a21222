"""What a message's wording suggests by itself: linear models of hashed n-grams and its vector."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from safetensors.numpy import load_file
from scipy import sparse
from tokenizers import Tokenizer

from unbraid.core.engine.folders import SHIPPED
from unbraid.core.items.forest import Columns, Floats, Indices
from unbraid.core.items.parsing import LINK
from unbraid.core.message import Message

BUCKETS = 2**17
# What each linear model tells apart. `trainer/reader/wording.py` gives their examples.
SCORES = (
    "opens_ask",
    "opens_news",
    "is_outcome",
    "helps",
    "confirms",
    "persists",
    "goes_unanswered",
    "matters",
    "must_see",
)

_HEAD_CHARACTERS = 360
_TAIL_CHARACTERS = 140
_MAX_CHARACTERS = 6000
_NAME = re.compile(r"^[\w.|^-]{2,30}:\s|(?<!\w)@[\w.-]+[,:]?")
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_BUCKET_SHIFT = np.uint64(64 - 17)
_START, _END = 1, 2


@dataclass(frozen=True)
class Wording:
    """Some texts as numbers. Hashing keeps people's words out of the weights."""

    ngrams: sparse.csr_array  # [texts, BUCKETS], rows of unit length
    vectors: Floats  # [texts, dim], of unit length or zero


@dataclass(frozen=True)
class WordingModel:
    """One linear model for each of `SCORES`."""

    ngram_weights: Floats  # [BUCKETS, scores]
    vector_weights: Floats  # [dim, scores]
    bias: Floats  # [scores]

    def score(self, wording: Wording) -> Columns:
        """Each text's log-odds, by the name of the score."""
        # Unlike a matrix product, einsum rounds a row the same way in a batch of any size.
        from_vectors = np.einsum("td,ds->ts", wording.vectors, self.vector_weights)
        scores = wording.ngrams @ self.ngram_weights + from_vectors + self.bias
        return dict(zip(SCORES, scores.T, strict=True))


def encode(messages: Sequence[Message]) -> Wording:
    """The n-grams and the vector of each message."""
    plain = [_plain(message.titled_text) for message in messages]
    tokens = _tokenize(plain)
    vectors = _sum_vectors(tokens)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6
    return Wording(_ngram_matrix(plain, tokens), vectors)


def word_vectors(words: Sequence[str]) -> Floats:
    """The `[words, dim]` vectors of single words. A rare word's is longer than a common one's."""
    return _sum_vectors(_tokenize(words))


def _tokenize(texts: Sequence[str]) -> list[list[int]]:
    tokenizer, _ = _vocabulary()
    return [each.ids for each in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]


def _sum_vectors(tokens: Sequence[list[int]]) -> Floats:
    _, token_vectors = _vocabulary()
    token_ids, rows = _concatenate(tokens)
    counts = sparse.csr_array(
        (np.ones(len(token_ids), np.float32), (rows, token_ids)),
        shape=(len(tokens), len(token_vectors)),
    )
    sums: Floats = counts @ token_vectors
    return sums


@cache
def _vocabulary() -> tuple[Tokenizer, Floats]:
    """The shipped token vectors, whatever the engine uses, since the reader was trained on them."""
    tensors = load_file(SHIPPED / "vocabulary.safetensors")
    tokenizer = Tokenizer.from_str(tensors["tokenizer"].tobytes().decode())
    return tokenizer, tensors["vectors"].astype(np.float32) * tensors["scales"]


def _plain(text: str) -> str:
    """The start and end of a text, with names, links and blocks of code as placeholders."""
    text = _CODE_BLOCK.sub(" ``` ", text[:_MAX_CHARACTERS])
    text = LINK.sub("http", _NAME.sub(" ", text))
    if len(text) > _HEAD_CHARACTERS + _TAIL_CHARACTERS:
        text = f"{text[:_HEAD_CHARACTERS]} {text[-_TAIL_CHARACTERS:]}"
    # Lone surrogates survive JSON, but the tokenizer refuses them.
    return " ".join(text.lower().split()).encode(errors="ignore").decode()


def _concatenate(sequences: Sequence[Sequence[int]]) -> tuple[Indices, Indices]:
    """All the values in one array, and the number of the sequence that each came from."""
    values = np.array([value for sequence in sequences for value in sequence], dtype=np.int64)
    lengths = np.array([len(sequence) for sequence in sequences], dtype=np.int64)
    return values, np.repeat(np.arange(len(sequences)), lengths)


def _ngram_matrix(texts: Sequence[str], tokens: Sequence[list[int]]) -> sparse.csr_array:
    token_ids, token_rows = _concatenate([[_START, *each, _END] for each in tokens])
    found = [_hash_runs(token_ids, token_rows, length, salt=1) for length in (1, 2, 3)]

    padded = [f" {text} " for text in texts]
    codes = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32).astype(np.int64)
    code_rows = np.repeat(np.arange(len(texts)), [len(text) for text in padded])
    found.append(_hash_runs(codes, code_rows, 4, salt=2))
    # The tokenizer knows few words outside ASCII, and words there are short in characters.
    wide = codes > 127
    found += [_hash_runs(codes[wide], code_rows[wide], length, salt=3) for length in (1, 2, 3)]

    keys = np.sort(np.concatenate(found))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    rows, buckets = np.divmod(keys, BUCKETS)
    sizes = np.bincount(rows, minlength=len(texts))
    values = (1 / np.sqrt(sizes[rows])).astype(np.float32)
    starts = np.concatenate([[0], np.cumsum(sizes)])
    return sparse.csr_array((values, buckets, starts), shape=(len(texts), BUCKETS))


def _hash_runs(values: Indices, rows: Indices, length: int, *, salt: int) -> Indices:
    """`row * BUCKETS + bucket` for each run of `length` values that lies within one row."""
    count = max(0, len(values) - length + 1)
    hashes = np.full(count, 8 * salt + length, np.uint64)
    for offset in range(length):
        hashes = (hashes * _MULTIPLIER) ^ values[offset : offset + count].astype(np.uint64)
    buckets = ((hashes * _MULTIPLIER) >> _BUCKET_SHIFT).astype(np.int64)
    within_row = rows[:count] == rows[length - 1 : length - 1 + count]
    keys: Indices = (rows[:count] * BUCKETS + buckets)[within_row]
    return keys
