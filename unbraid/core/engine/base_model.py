"""Where the multilingual encoder's base model comes from. Free of torch."""

from pathlib import Path

from huggingface_hub import hf_hub_download

from unbraid.core.errors import UnbraidError

HUB_NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
TOKENIZER_FILE, WEIGHTS_FILE = "tokenizer.json", "model.safetensors"


class BaseUnavailableError(UnbraidError):
    """The hub cannot be reached, and nothing was fetched before."""


def find_base(folder: Path | None = None) -> Path:
    """The operator's folder, or else the hub's cache, which is filled on first use."""
    if folder is None:
        return _fetch()
    for name in (TOKENIZER_FILE, WEIGHTS_FILE):
        if not (folder / name).is_file():
            raise UnbraidError(
                f"{folder}: holds no {name}. UNBRAID_MULTILINGUAL must name a copy of {HUB_NAME}."
            )
    return folder


def _fetch() -> Path:
    try:
        hf_hub_download(HUB_NAME, TOKENIZER_FILE, revision=REVISION)
        return Path(hf_hub_download(HUB_NAME, WEIGHTS_FILE, revision=REVISION)).parent
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        raise BaseUnavailableError(
            f"The multilingual encoder's base cannot be fetched ({type(error).__name__}), so the "
            "static encoder is used. Check the network, or set UNBRAID_MULTILINGUAL to a copy of "
            f"{HUB_NAME}."
        ) from error
