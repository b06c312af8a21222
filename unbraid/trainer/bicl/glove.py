"""GloVe's text format, as a vocabulary."""

from itertools import islice
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from unbraid.core.engine.encoding.vocabulary import Vocabulary
from unbraid.core.errors import UnbraidError

_PADDING, _UNKNOWN = "[PAD]", "[UNK]"


def read_glove(path: Path, limit: int = 100_000) -> Vocabulary:
    """The first `limit` words, which are the commonest.

    Text is lower-cased; other words get the mean vector.
    """
    rows: dict[str, NDArray[np.float32]] = {}
    dim = 0
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as file:
            for number, line in enumerate(islice(file, limit), 1):
                if line.strip():
                    dim = dim or line.rstrip().count(" ")
                    word, vector = _parse(line, dim, f"{path}, line {number}")
                    rows.setdefault(word.lower(), vector)
    except OSError as error:
        raise UnbraidError(
            f"{path}: cannot be read ({error.strerror}). Name an unzipped GloVe text file."
        ) from error
    if not rows:
        raise UnbraidError(f"{path}: holds no words. Name an unzipped GloVe text file.")

    tokenizer = Tokenizer(
        WordLevel({word: at for at, word in enumerate([_PADDING, _UNKNOWN, *rows])}, _UNKNOWN)
    )
    tokenizer.normalizer, tokenizer.pre_tokenizer = (
        BertNormalizer(strip_accents=False),
        BertPreTokenizer(),
    )
    vectors = torch.from_numpy(np.stack(list(rows.values())))
    return Vocabulary(
        tokenizer, torch.cat([torch.zeros(1, dim), vectors.mean(0, keepdim=True), vectors])
    )


def _parse(line: str, dim: int, place: str) -> tuple[str, NDArray[np.float32]]:
    word, *numbers = line.rstrip().rsplit(" ", dim)  # some of the published words hold spaces
    try:
        vector = np.array(numbers, np.float32)
    except ValueError:
        vector = np.array([], np.float32)
    if not dim or len(vector) != dim or not np.isfinite(vector).all():
        raise UnbraidError(
            f"{place}: not a word and as many numbers as the first line has. "
            "Name a GloVe text file."
        )
    return word, vector
