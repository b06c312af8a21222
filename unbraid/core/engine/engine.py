"""The engine: messages in, rankings and placements out."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar, get_args

import torch
from torch import Tensor
from torch.nn import functional as F

from unbraid.core.engine.base_model import BaseUnavailableError, find_base
from unbraid.core.engine.bicl import BiCL
from unbraid.core.engine.caching import first_unknown, prepare, remember
from unbraid.core.engine.encoding.encoder import Encoder
from unbraid.core.engine.encoding.minilm import HUB_NAME, MiniLM
from unbraid.core.engine.encoding.multilingual import FILE_NAME, Base, Multilingual
from unbraid.core.engine.encoding.vocabulary import Vocabulary
from unbraid.core.engine.folders import SHIPPED, own_or_shipped
from unbraid.core.engine.grouping import place_in_turn
from unbraid.core.engine.linker.network import FINALISTS, Linker
from unbraid.core.engine.ranking import (
    ChannelCache,
    Device,
    EncoderName,
    Method,
    Ranking,
    Span,
)
from unbraid.core.engine.single_method import score_alone
from unbraid.core.engine.weights import fingerprint_of
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message, Placement

_log = logging.getLogger(__name__)
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_ENCODE_AT_ONCE = 2048
_BATCH_ROWS = {"cpu": 1024, "cuda": 16_384}
# Changes with anything that alters an encoding or a ranking, so that stored ones are made again.
_REVISION = 3


def choose_device(name: Device) -> torch.device:
    """The device that a setting names."""
    _check("device", name, Device)
    if name == "cuda" and not torch.cuda.is_available():
        raise UnbraidError(
            "The device is cuda, but torch finds no GPU. Use auto or cpu, "
            "or install torch for CUDA."
        )
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def linker_file(folder: Path, encoder: EncoderName) -> Path:
    """`minilm` has a linker of its own, and the other encoders share one."""
    return folder / f"linker-{'minilm' if encoder == 'minilm' else 'static'}.safetensors"


class Engine:
    """Holds the models and nothing of any chat.

    `fallback` says why its encoder is not the one that was asked for, if it is not.
    """

    fallback: str | None = None

    def __init__(self, encoder: Encoder, linker: Linker, method: Method = "fused") -> None:
        self.encoder, self.method = encoder, method
        self.device, self.bicl, self.linker = (
            encoder.device,
            encoder.bicl,
            linker.to(encoder.device),
        )

    @property
    def multilingual(self) -> Multilingual | None:
        """The tuned encoder, which the reader shares."""
        return self.encoder.multilingual

    @cached_property
    def fingerprint(self) -> str:
        """Stored encodings and rankings hold only under the fingerprint that made them."""
        odds = self.linker.settings.opening_odds
        description = f"{_REVISION} {self.method} {self.encoder.name} {odds}"
        if self.encoder.minilm:
            description += f" {self.encoder.minilm.fingerprint}"
        if self.encoder.multilingual:
            description += f" {self.encoder.multilingual.fingerprint}"
        models = (*self.bicl.state_dict().values(), *self.linker.state_dict().values())
        return fingerprint_of(description, (self.encoder.vocabulary.vectors, *models))

    @classmethod
    def load(
        cls,
        *,
        encoder: EncoderName = "static",
        device: Device = "auto",
        method: Method = "fused",
        model: Path | str | None = None,
        minilm: str | None = None,
        base: Path | None = None,
    ) -> Self:
        """Load the shipped weights, or those in the `model` folder.

        `minilm` is that model's folder or hub name, and `base` the folder of the multilingual
        encoder's base. Where that has to be fetched and cannot be, the encoder is `static`.
        """
        _check("encoder", encoder, EncoderName)
        _check("method", method, Method)
        where, folder = choose_device(device), Path(model).expanduser() if model else SHIPPED
        linker, vocabulary, bicl = (
            Linker.load(linker_file(folder, encoder)),
            Vocabulary.load(folder),
            BiCL.load(folder),
        )
        transformer = MiniLM(minilm or HUB_NAME, where) if encoder == "minilm" else None
        tuned, fallback = None, None
        if encoder == "multilingual":
            try:
                loaded = Base(find_base(base), where)
                tuned = Multilingual.load(loaded, own_or_shipped(folder, FILE_NAME))
            except BaseUnavailableError as error:
                fallback = str(error)
                _log.warning("%s", fallback)
        engine = cls(Encoder(vocabulary, bicl, where, transformer, tuned), linker, method)
        engine.fallback = fallback
        return engine

    def save(self, folder: Path) -> None:
        """Write a model folder that `load` reads."""
        before = _shared_files(folder)
        self.encoder.vocabulary.save(folder)
        self.bicl.save(folder)
        self.linker.save(linker_file(folder, self.encoder.name))

        other = linker_file(folder, "static" if self.encoder.minilm else "minilm")
        if other.exists() and _shared_files(folder) != before:
            outdated = other.replace(other.with_suffix(".outdated"))
            _log.warning(
                "%s was trained on the Bi-CL model that has just been replaced, and is now %s. "
                "Train with that encoder again to use it.",
                other,
                outdated.name,
            )

    def encode(self, messages: Sequence[Message]) -> list[bytes]:
        """Work out, once, all that `rank` needs from each message."""
        batches = (
            messages[at : at + _ENCODE_AT_ONCE] for at in range(0, len(messages), _ENCODE_AT_ONCE)
        )
        return [each for batch in batches for each in _halving(self.encoder.encode, batch)]

    def rank(self, spans: Sequence[Span]) -> list[list[Ranking]]:
        """Rank each span's messages. Spans of many channels share passes on the device."""
        rankings: list[list[Ranking]] = [[] for _ in spans]
        waiting = deque((at, span) for at, span in enumerate(spans) if span.start < span.stop)
        while waiting:
            batch = _next_batch(waiting, _BATCH_ROWS[self.device.type])
            found = _halving(self._rank_together, [part for _, part in batch])
            for (at, _), some in zip(batch, found, strict=True):
                rankings[at] += some
        return rankings

    def similarities(self, text: str, groups: Sequence[Sequence[bytes]]) -> list[float]:
        """The cosine between a text's meaning and each group of encodings', or 0 if it is empty."""
        encodings = [encoding for group in groups for encoding in group]
        asked = torch.from_numpy(self.encoder.vectors_of([text]))  # [1, dim]
        meanings = torch.from_numpy(self.encoder.vectors_in(encodings)).float()
        owners = torch.repeat_interleave(torch.tensor([len(group) for group in groups]))
        sums = torch.zeros(len(groups), asked.shape[1]).index_add(0, owners, F.normalize(meanings))
        cosines: list[float] = F.cosine_similarity(sums, asked).tolist()
        return cosines

    def untangle(
        self, messages: Sequence[Message], progress: Callable[[int], None] | None = None
    ) -> list[Placement]:
        """Place every message of a chat, given oldest first.

        `progress` is told how many are done so far.
        """
        rankings = self._rank_chat(messages, progress)
        return place_in_turn((each, None if each.system else next(rankings)) for each in messages)

    def _rank_chat(
        self, messages: Sequence[Message], progress: Callable[[int], None] | None
    ) -> Iterator[Ranking]:
        """The spoken messages' rankings.

        Few are held at once: many would cost memory and garbage collections.
        """
        spoken = [each for each in messages if not each.system]
        step, cache = _BATCH_ROWS[self.device.type], ChannelCache()
        for start in range(0, len(spoken), step):
            stop, context = min(start + step, len(spoken)), len(cache.encodings)
            encodings = [*cache.encodings, *self.encode(spoken[start:stop])]
            ids = [each.id for each in spoken[start - context : stop]]
            span = Span(ids, encodings, context, len(ids), cache)
            yield from self.rank([span])[0]
            if progress:
                progress(len(messages) * stop // len(spoken))

    @torch.inference_mode()
    def _rank_together(self, spans: Sequence[Span]) -> list[list[Ranking]]:
        passes = prepare(self.encoder, spans)
        if self.method == "fused":
            batch = passes.feature_batch(self.linker.settings)
            shortlist = passes.shortlist(
                batch, self.linker.pair_scorer(batch), self.linker.settings
            )
            scores = (
                self.linker.rerank(shortlist),
                shortlist.batch.candidate,
                shortlist.batch.allowed,
            )
        else:
            lookback = passes.lookback.select(passes.ranked)
            scores = score_alone(self.method, self.bicl, passes.table, lookback)
        rankings = _rankings(spans, passes.lookback.rows[passes.ranked], *scores)
        remember(spans, passes.table)
        return rankings


def _rankings(
    spans: Sequence[Span], rows: Tensor, probability: Tensor, candidates: Tensor, allowed: Tensor
) -> list[list[Ranking]]:
    """Each span's, from `[rows, 1 + candidates]` probabilities and the candidates' positions."""
    rounded = probability.double().round(decimals=4)
    likeliest = rounded[:, 1:].masked_fill(~allowed, -1).sort(descending=True, stable=True)
    steps_back = (rows[:, None] - candidates).gather(1, likeliest.indices[:, :FINALISTS])
    columns = (rounded[:, 0], steps_back, likeliest.values[:, :FINALISTS], allowed.sum(1))
    results = zip(*(column.tolist() for column in columns), strict=True)
    found = []
    for span in spans:
        own = []
        for at, (opens, steps, chances, count) in zip(
            range(span.start, span.stop), results, strict=False
        ):
            parents = [span.ids[at - step] for step in steps[:count]]
            own.append(Ranking(opens, tuple(zip(parents, chances, strict=False))))
        found.append(own)
    return found


def _shared_files(folder: Path) -> list[bytes]:
    """The contents of the files that both encoders' linkers are trained on."""
    paths = (folder / "vocabulary.safetensors", folder / "bicl.safetensors")
    return [path.read_bytes() for path in paths if path.is_file()]


def _next_batch(waiting: deque[tuple[int, Span]], most_rows: int) -> list[tuple[int, Span]]:
    """Take about so many rows. The rest of a span that is cut goes on from its cache, next time."""
    batch, room = [], most_rows
    while waiting and room > 0:
        at, span = waiting.popleft()
        stop = min(span.stop, span.start + most_rows)
        batch.append((at, replace(span, stop=stop)))
        room -= stop - first_unknown(span)[1]
        if stop < span.stop:
            waiting.appendleft((at, replace(span, start=stop)))
    return batch


def _halving(
    work: Callable[[Sequence[_Item]], list[_Result]], items: Sequence[_Item]
) -> list[_Result]:
    """Do the work in one batch or, when the device runs out of memory, in two halves."""
    try:
        return work(items)
    except torch.OutOfMemoryError as error:
        if len(items) == 1:
            raise UnbraidError(
                "The GPU has no memory left for even one window. Free some, or use the cpu."
            ) from error
    # Outside the handler, whose traceback would keep the failed batch's tensors alive.
    torch.cuda.empty_cache()
    middle = len(items) // 2
    return _halving(work, items[:middle]) + _halving(work, items[middle:])


def _check(setting: str, value: str, choices: object) -> None:
    if value not in get_args(choices):
        raise UnbraidError(
            f"There is no {setting} {value!r}. Use {' or '.join(get_args(choices))}."
        )
