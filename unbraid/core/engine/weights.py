"""Model files: safetensors, with a format version and the settings that rebuild the model."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from unbraid.core.errors import UnbraidError

FORMAT = 2


def fingerprint_of(description: str, tensors: Iterable[Tensor] = ()) -> str:
    """A short hash that changes with the description and with any value of the tensors."""
    digest = hashlib.sha256(description.encode(errors="backslashreplace"))
    for tensor in tensors:
        digest.update(tensor.cpu().numpy().tobytes())
    return digest.hexdigest()[:16]


def write_weights(path: Path, tensors: Mapping[str, Tensor], settings: Mapping[str, Any]) -> None:
    """Replace the file in one step, so that an interruption leaves the old one whole."""
    header = json.dumps({"format": FORMAT, "settings": settings}, sort_keys=True)
    content = save(
        {name: each.detach().cpu().contiguous() for name, each in tensors.items()},
        {"unbraid": header},
    )
    partial = path.with_name(f"{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise UnbraidError(
            f"{path}: cannot be written ({error.strerror}). Choose another folder."
        ) from error


def read_weights(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The file's tensors and settings."""
    if not path.is_file():
        raise UnbraidError(
            f"{path}: no such model file. Name a folder that `unbraid train` wrote, or none."
        )
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["unbraid"])
            if header["format"] > FORMAT:
                raise UnbraidError(
                    f"{path}: model format {header['format']} is newer than this release's "
                    f"{FORMAT}. Upgrade Unbraid."
                )
            return {name: file.get_tensor(name) for name in file.keys()}, header["settings"]  # noqa: SIM118
    except (SafetensorError, OSError, KeyError, ValueError) as error:
        raise UnbraidError(
            f"{path}: damaged, or not an Unbraid model ({error}). Copy or train it again."
        ) from error


def rows_as_bytes(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """The matrix at one byte a value, and the scale of each row."""
    scales = matrix.abs().amax(1, keepdim=True).clamp_min(1e-9) / 127
    return (matrix / scales).round().to(torch.int8), scales
