"""The multilingual encoder: a public sentence model whose top layers are tuned for chat."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import torch
from cachetools import LRUCache
from numpy.typing import NDArray
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional as F

from unbraid.core.engine.base_model import HUB_NAME, TOKENIZER_FILE, WEIGHTS_FILE
from unbraid.core.engine.encoding.precision import has_bfloat16, speed_up
from unbraid.core.engine.encoding.transformer import WIDTH, Layer, Packing, padded_length
from unbraid.core.engine.weights import fingerprint_of, read_weights, rows_as_bytes, write_weights
from unbraid.core.errors import UnbraidError

FILE_NAME = "encoder-multilingual.safetensors"
MEANING_DIM, ROLE_DIM = 192, 96
VECTORS = np.dtype([("meaning", "i1", MEANING_DIM), ("role", "i1", ROLE_DIM)])
_FIXED_LAYERS, _TUNED_LAYERS = 8, 4
# A long message states its subject at the start, and its question at the end.
_HEAD_TOKENS, _TAIL_TOKENS = 38, 20
_HEAD_CHARACTERS, _TAIL_CHARACTERS, _MAX_CHARACTERS = 300, 160, 6000
_BATCH_TOKENS = {"cpu": 1024, "cuda": 32_768}
_START, _END = 0, 2

_ADDRESS = re.compile(r"^(?:@[\w.-]+[,:]?\s+)+|^[a-z0-9_.|^`\[\]-]{2,30}:\s+")
_MENTION = re.compile(r"(?<!\w)@(?!(?:here|channel|everyone)\b)[\w.-]+")
_LINK = re.compile(r"https?://[!-~]+")
_CODE_BLOCK = re.compile(r"```(.{0,60}).*?(?:```|\Z)", re.DOTALL)
_NAMES_IN_BASE = {
    "attention": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attended": ("attention.output.dense",),
    "attended_norm": ("attention.output.LayerNorm",),
    "expand": ("intermediate.dense",),
    "contract": ("output.dense",),
    "final_norm": ("output.LayerNorm",),
}


class Top(nn.Module):
    """All that is trained: the last layers, and the two vectors that are made of their states.

    A text's *meaning* is what it is about, and its *role* is what it does in a conversation.
    """

    def __init__(self, layers: Sequence[Layer]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)
        self.meaning = nn.Linear(WIDTH, MEANING_DIM)
        self.role = nn.Linear(2 * WIDTH, ROLE_DIM)

    def pooled(self, states: Tensor, packing: Packing) -> tuple[Tensor, Tensor]:
        """Each text's mean last state, and its first token's."""
        for layer in self.layers:
            states = layer(states, packing)
        return packing.pool(states)

    def forward(self, states: Tensor, packing: Packing) -> tuple[Tensor, Tensor]:
        """`[texts, MEANING_DIM]` of any length, and `[texts, ROLE_DIM]` from -1 to 1."""
        mean, first = self.pooled(states, packing)
        return self.meaning(mean), self.role(torch.cat([mean, first], 1)).tanh()


class Base:
    """The public model's tokenizer and lower layers, which are never changed."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self.device = device
        self.precision = torch.bfloat16 if has_bfloat16(device) else torch.float32
        try:
            # The file is mapped, so of its 250,000 token vectors only those in use take memory.
            self._weights = load_file(folder / WEIGHTS_FILE)
            self._layers = [self._layer(number) for number in range(_FIXED_LAYERS)]
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        except Exception as error:  # The tokenizer raises no narrower class.
            raise UnbraidError(
                f"{folder}: damaged, or not {HUB_NAME} ({error}). Copy or fetch it again."
            ) from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        for layer in self._layers:
            speed_up(layer, device)

    @cached_property
    def fingerprint(self) -> str:
        """Tells this model from another of the same shape."""
        return fingerprint_of("", [self._weights["embeddings.position_embeddings.weight"]])

    def untuned_top(self) -> Top:
        """The base's own last layers, under new projections."""
        numbers = range(_FIXED_LAYERS, _FIXED_LAYERS + _TUNED_LAYERS)
        return Top([self._layer(number) for number in numbers])

    def tokenize(self, texts: Sequence[str]) -> list[tuple[int, ...]]:
        """The tokens of each text's start and end."""
        found = []
        plain = [_plain(text) for text in texts]
        for encoding in self._tokenizer.encode_batch_fast(plain, add_special_tokens=False):
            head, rest = encoding.ids[:_HEAD_TOKENS], encoding.ids[_HEAD_TOKENS:]
            found.append((_START, *head, *rest[-_TAIL_TOKENS:], _END))
        return found

    def batches(self, texts: Sequence[tuple[int, ...]]) -> Iterator[list[tuple[int, ...]]]:
        """The distinct texts, shortest first, in batches that suit the device."""
        batch: list[tuple[int, ...]] = []
        for text in sorted(set(texts), key=len):
            batch.append(text)
            if len(batch) * len(text) >= _BATCH_TOKENS[self.device.type]:
                yield batch
                batch = []
        if batch:
            yield batch

    @torch.no_grad()
    def states(self, texts: Sequence[tuple[int, ...]]) -> tuple[Tensor, Packing]:
        """What the lower layers make of each token: `[tokens, WIDTH]`."""
        tokens: list[int] = []
        positions: list[int] = []
        for text in texts:
            width = padded_length(len(text))
            tokens += [*text, *[_END] * (width - len(text))]
            positions += range(width)
        weights = self._weights
        states = weights["embeddings.word_embeddings.weight"][torch.tensor(tokens)]
        states += weights["embeddings.position_embeddings.weight"][torch.tensor(positions)]
        states += weights["embeddings.token_type_embeddings.weight"][0]
        gain, bias = weights["embeddings.LayerNorm.weight"], weights["embeddings.LayerNorm.bias"]
        states = F.layer_norm(states, (WIDTH,), gain, bias, 1e-12).to(self.device, self.precision)
        packing = Packing.of([len(text) for text in texts], self.device)
        for layer in self._layers:
            states = layer(states, packing)
        return states, packing

    def _layer(self, number: int) -> Layer:
        tensors = {}
        for name, parts in _NAMES_IN_BASE.items():
            for kind in ("weight", "bias"):
                keys = [f"encoder.layer.{number}.{part}.{kind}" for part in parts]
                tensors[f"{name}.{kind}"] = torch.cat([self._weights[key] for key in keys])
        with torch.device("meta"):
            layer = Layer()
        layer.load_state_dict(tensors, assign=True)
        return layer


class Multilingual:
    """Texts in, the bytes that are stored out. `fingerprint` follows the weights."""

    def __init__(self, base: Base, top: Top) -> None:
        self.base = base
        self.fingerprint = fingerprint_of(base.fingerprint, top.state_dict().values())
        self._top = top.to(base.device).eval()
        for layer in top.layers:
            speed_up(layer, base.device)
        self._remembered = LRUCache[str, bytes](0)

    def remember_texts(self, most: int = 2**17) -> None:
        """Keep the latest texts' vectors, for programs that have no store to keep them in."""
        self._remembered = LRUCache(most)

    @classmethod
    def load(cls, base: Base, path: Path) -> Self:
        """Apply a file that `save_top` wrote to its base."""
        stored, settings = read_weights(path)
        if settings.get("base") != base.fingerprint:
            raise UnbraidError(f"{path}: tuned on another base. Use a copy of {HUB_NAME}.")
        top = base.untuned_top()
        tensors = top.state_dict()
        for name in tensors:
            if f"{name}.change" in stored:
                tensors[name] += stored[f"{name}.change"] * stored[f"{name}.scale"]
            elif name in stored:
                tensors[name] = stored[name]
        top.load_state_dict(tensors)
        return cls(base, top)

    def embed(self, texts: Sequence[str]) -> NDArray[np.void]:
        """Each text's `VECTORS`."""
        known = {text: self._remembered[text] for text in texts if text in self._remembered}
        unknown = [text for text in dict.fromkeys(texts) if text not in known]
        found = dict(zip(unknown, self._embed(unknown), strict=True))
        if self._remembered.maxsize:
            self._remembered.update(found)
        known |= found
        return np.frombuffer(b"".join([known[text] for text in texts]), VECTORS)

    @torch.inference_mode()
    def _embed(self, texts: Sequence[str]) -> list[bytes]:
        tokens = self.base.tokenize(texts)
        packed: dict[tuple[int, ...], bytes] = {}
        for batch in self.base.batches(tokens):
            meaning, role = self._top(*self.base.states(batch))
            both = torch.cat([F.normalize(meaning, p=torch.inf), role], 1)
            rows = (127 * both).round().to(torch.int8).cpu().numpy()
            packed.update(zip(batch, map(bytes, rows), strict=True))
        return [packed[text] for text in tokens]


def save_top(top: Top, base: Base, path: Path) -> None:
    """Write only what was trained. A layer's matrix is its change, at one byte a value."""
    untuned = base.untuned_top().state_dict()
    tensors = {}
    for name, tensor in top.cpu().state_dict().items():
        change = tensor - untuned[name]
        if not change.any():
            continue
        if name.startswith("layers.") and tensor.dim() == 2:
            tensors[f"{name}.change"], tensors[f"{name}.scale"] = rows_as_bytes(change)
        else:
            tensors[name] = tensor
    write_weights(path, tensors, {"base": base.fingerprint})


def _plain(text: str) -> str:
    """A text without whom it addresses, with names and links as placeholders, and code cut."""
    text = _CODE_BLOCK.sub(r" ``` \1 ``` ", text[:_MAX_CHARACTERS])
    text = _MENTION.sub("@", _LINK.sub("link", _ADDRESS.sub("", text) or text))
    text = " ".join(text.split())
    if len(text) > _HEAD_CHARACTERS + _TAIL_CHARACTERS:
        text = f"{text[:_HEAD_CHARACTERS]} {text[-_TAIL_CHARACTERS:]}"
    # Lone surrogates survive JSON, but the tokenizer refuses them.
    return text.encode(errors="ignore").decode()
