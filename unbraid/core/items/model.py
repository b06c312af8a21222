"""The reader's weights, and their file."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from unbraid.core.engine.folders import SHIPPED
from unbraid.core.errors import UnbraidError
from unbraid.core.items.forest import Forest
from unbraid.core.items.wording import WordingModel

FILE_NAME = "reader.safetensors"
# Raise it whenever a feature or a forest is added, removed or comes to mean something else.
FORMAT = 2

# The questions about a candidate. Each after the first is learned only where it applies.
VERDICTS = (
    "is_item",
    "is_ask",
    "is_news",
    "is_settled",
    "is_solved",
    "waits_on_asker",
    "matters",
    "must_see",
)
FORESTS = ("opens", "answers", *VERDICTS, "in_title")
_FOREST_ARRAYS = {
    "roots": np.int32,
    "feature": np.int32,
    "threshold": np.float32,
    "left": np.int32,
    "value": np.float32,
}


@dataclass(frozen=True)
class ReaderModel:
    """Everything that the reader has learned."""

    wording: WordingModel
    forests: Mapping[str, Forest]

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a file that `save` wrote. One of format 1 lacks a forest, and gets the shipped."""
        try:
            with safe_open(path, "numpy") as file:
                header = json.loads((file.metadata() or {})["unbraid"])
                _check_format(path, header["format"])
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            wording = WordingModel(
                ngram_weights=tensors["wording.ngrams"] * tensors["wording.scales"],
                vector_weights=tensors["wording.vectors"],
                bias=tensors["wording.bias"],
            )
            forests = {}
            if header["format"] == 1:
                forests["waits_on_asker"] = cls.load(SHIPPED / FILE_NAME).forests["waits_on_asker"]
            for name in FORESTS:
                if name not in forests:
                    forests[name] = _forest(name, tensors, header["forests"][name])
        except (SafetensorError, OSError, KeyError, ValueError) as error:
            raise UnbraidError(
                f"{path}: damaged, or not an Unbraid reader ({error}). Copy or train it again."
            ) from error
        return cls(wording, forests)

    def save(self, folder: Path) -> None:
        """Replace the folder's reader in one step, so that an interruption leaves the old one."""
        path = folder / FILE_NAME
        partial = path.with_suffix(".partial")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(self.to_bytes())
            partial.replace(path)
        except OSError as error:
            raise UnbraidError(
                f"{path}: cannot be written ({error.strerror}). Choose another folder."
            ) from error

    def to_bytes(self) -> bytes:
        """The file's content. An n-gram's weight takes one byte."""
        weights = self.wording.ngram_weights
        scales = np.maximum(np.abs(weights).max(axis=0), 1e-9) / 127
        tensors = {
            "wording.ngrams": np.round(weights / scales).astype(np.int8, order="C"),
            "wording.scales": scales.astype(np.float32),
            "wording.vectors": self.wording.vector_weights.astype(np.float32, order="C"),
            "wording.bias": self.wording.bias.astype(np.float32),
        }
        settings = {}
        for name, forest in self.forests.items():
            settings[name] = {"features": forest.features, "depth": forest.depth}
            for array, dtype in _FOREST_ARRAYS.items():
                tensors[f"{name}.{array}"] = getattr(forest, array).astype(dtype)
        header = json.dumps({"format": FORMAT, "forests": settings}, sort_keys=True)
        return save(tensors, {"unbraid": header})

    def digest(self) -> str:
        """A short name for exactly these weights."""
        return hashlib.sha256(self.to_bytes()).hexdigest()[:16]


def _check_format(path: Path, found: int) -> None:
    if found > FORMAT:
        raise UnbraidError(
            f"{path}: reader format {found} is newer than this release's {FORMAT}. Upgrade Unbraid."
        )


def _forest(name: str, tensors: Mapping[str, NDArray[Any]], settings: Mapping[str, Any]) -> Forest:
    return Forest(
        features=tuple(settings["features"]),
        roots=tensors[f"{name}.roots"].astype(np.intp),
        feature=tensors[f"{name}.feature"].astype(np.intp),
        threshold=tensors[f"{name}.threshold"],
        left=tensors[f"{name}.left"].astype(np.intp),
        value=tensors[f"{name}.value"],
        depth=settings["depth"],
    )
