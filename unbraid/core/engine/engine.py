"""The engine: messages in, rankings and placements out."""

import logging
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar, get_args

import torch
from torch import Tensor

from unbraid.core.engine.base_model import BaseUnavailableError, find_base
from unbraid.core.engine.bicl import BiCL
from unbraid.core.engine.caching import first_unknown, known_rankings, prepare, remember
from unbraid.core.engine.encoding.encoder import Encoder
from unbraid.core.engine.encoding.minilm import HUB_NAME, MiniLM
from unbraid.core.engine.encoding.multilingual import FILE_NAME, Base, Multilingual
from unbraid.core.engine.encoding.vocabulary import VOCABULARY_FILE, Vocabulary
from unbraid.core.engine.folders import SHIPPED, own_or_shipped
from unbraid.core.engine.following import Follower
from unbraid.core.engine.linker.lookback import LOOKBACK
from unbraid.core.engine.linker.network import FINALISTS, Linker
from unbraid.core.engine.look import model as look_model
from unbraid.core.engine.look.clues import Clues, gather_clues
from unbraid.core.engine.look.model import Look
from unbraid.core.engine.look.review import SpanReview
from unbraid.core.engine.ranking import (
    Device,
    EncoderName,
    Method,
    Ranking,
    Review,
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
_REVISION = 4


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
    """A linker that was trained with `minilm` reads its vectors. All others read the static."""
    return folder / f"linker-{'minilm' if encoder == 'minilm' else 'static'}.safetensors"


class Engine:
    """Holds the models and nothing of any chat.

    `fallback` says why its encoder is not the one that was asked for, if it is not.
    """

    fallback: str | None = None

    def __init__(
        self,
        encoder: Encoder,
        bicl: BiCL,
        linker: Linker,
        look: Look | None,
        method: Method = "fused",
    ) -> None:
        self.encoder, self.method, self.device = encoder, method, encoder.device
        self.bicl, self.linker, self.look = bicl.to(self.device), linker.to(encoder.device), look

    @property
    def multilingual(self) -> Multilingual | None:
        """The tuned encoder, which the reader shares."""
        return self.encoder.multilingual

    @cached_property
    def fingerprint(self) -> str:
        """Stored encodings and placements hold only under the fingerprint that made them."""
        odds = self.linker.settings.opening_odds
        description = f"{_REVISION} {self.method} {self.encoder.name} {odds}"
        if self.look:
            description += f" {self.look.fingerprint}"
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
        reads_minilm = encoder == "minilm" and linker_file(folder, "minilm").exists()
        linker = Linker.load(linker_file(folder, "minilm" if reads_minilm else "static"))
        vocabulary, bicl = Vocabulary.load(folder), BiCL.load(folder)
        look = Look.load(own_or_shipped(folder, look_model.FILE_NAME))
        transformer = MiniLM(minilm or HUB_NAME, where) if encoder == "minilm" else None
        tuned, fallback = None, None
        if encoder == "multilingual":
            try:
                loaded = Base(find_base(base), where)
                tuned = Multilingual.load(loaded, own_or_shipped(folder, FILE_NAME))
            except BaseUnavailableError as error:
                fallback = str(error)
                _log.warning("%s", fallback)
        packer = Encoder(
            vocabulary,
            where,
            minilm=transformer,
            multilingual=tuned,
            bicl=bicl if method == "bicl" else None,
            reads_minilm=reads_minilm,
        )
        # A folder with no look has the shipped one, which suits only the shipped vectors.
        suited = look.suited_to(vocabulary.fingerprint, tuned.fingerprint if tuned else "")
        engine = cls(packer, bicl, linker, suited if method == "fused" else None, method)
        engine.fallback = fallback
        return engine

    def save(self, folder: Path) -> None:
        """Write a model folder that `load` reads."""
        before = _vocabulary_in(folder)
        self.encoder.vocabulary.save(folder)
        self.bicl.save(folder)
        reads_minilm = self.encoder.reads_minilm
        self.linker.save(linker_file(folder, "minilm" if reads_minilm else "static"))
        if self.look:
            self.look.save(folder / look_model.FILE_NAME)

        other = linker_file(folder, "static" if reads_minilm else "minilm")
        if other.exists() and _vocabulary_in(folder) != before:
            outdated = other.replace(other.with_suffix(".outdated"))
            _log.warning(
                "%s was trained on the token vectors that have just been replaced, and is now "
                "%s. Train with that encoder again to use it.",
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
        rankings = [list(known_rankings(span)) for span in spans]
        waiting = deque[tuple[int, Span]]()
        for at, (span, known) in enumerate(zip(spans, rankings, strict=True)):
            if span.start + len(known) < span.stop:
                waiting.append((at, replace(span, start=span.start + len(known))))
        while waiting:
            batch = _next_batch(waiting, _BATCH_ROWS[self.device.type])
            found = _halving(self._rank_together, [part for _, part in batch])
            for (at, _), some in zip(batch, found, strict=True):
                rankings[at] += some
        return rankings

    def review(
        self, span: Span, rankings: Sequence[Ranking], conversation_of: Mapping[str, str]
    ) -> Review | None:
        """The second look at a span, given its rankings and the conversations before it."""
        if not self.look or not rankings:
            return None
        gists = self.encoder.gists(span.encodings[max(0, span.start - LOOKBACK) : span.stop])
        return SpanReview(self.look, span, gists, rankings, conversation_of)

    def untangle(
        self, messages: Sequence[Message], progress: Callable[[int], None] | None = None
    ) -> list[Placement]:
        """Place every message of a chat, given oldest first.

        `progress` is told how many are done so far.
        """
        follower, step = Follower(self, {}), _BATCH_ROWS[self.device.type]
        placements: dict[str, Placement] = {}
        # Few rankings are held at once: many would cost memory and garbage collections.
        for start in range(0, len(messages), step):
            for placement in follower.extend(messages[start : start + step]):
                placements[placement.id] = placement
            if progress:
                progress(min(start + step, len(messages)))
        return [placements[message.id] for message in messages]

    @torch.inference_mode()
    def _rank_together(self, spans: Sequence[Span]) -> list[list[Ranking]]:
        passes = prepare(self.encoder, spans)
        lookback, settings = passes.ranked_lookback, self.linker.settings
        if self.method == "fused":
            batch = passes.feature_batch(settings)
            shortlist = passes.shortlist(batch, self.linker.pair_scorer(batch), settings)
            probability = self.linker.rerank(shortlist)
            candidates, allowed = shortlist.batch.candidate, shortlist.batch.allowed
            clues: Sequence[Clues | None] = gather_clues(passes, probability, candidates)
        else:
            probability, candidates, allowed = score_alone(
                self.method, self.bicl, passes.table, lookback
            )
            clues = [None] * len(probability)
        rankings = _rankings(spans, lookback.rows, probability, candidates, allowed, clues)
        remember(spans, passes.table, rankings)
        return rankings


def _rankings(
    spans: Sequence[Span],
    rows: Tensor,
    probability: Tensor,
    candidates: Tensor,
    allowed: Tensor,
    clues: Sequence[Clues | None],
) -> list[list[Ranking]]:
    """Each span's, from `[rows, 1 + candidates]` probabilities and the candidates' positions."""
    rounded = probability.double().round(decimals=4)
    likeliest = rounded[:, 1:].masked_fill(~allowed, -1).sort(descending=True, stable=True)
    steps_back = (rows[:, None] - candidates).gather(1, likeliest.indices[:, :FINALISTS])
    columns = (rounded[:, 0], steps_back, likeliest.values[:, :FINALISTS], allowed.sum(1))
    results = zip(*(column.tolist() for column in columns), clues, strict=True)
    found = []
    for span in spans:
        own = []
        for at, (opens, steps, chances, count, own_clues) in zip(
            range(span.start, span.stop), results, strict=False
        ):
            parents = [span.ids[at - step] for step in steps[:count]]
            own.append(Ranking(opens, tuple(zip(parents, chances, strict=False)), own_clues))
        found.append(own)
    return found


def _vocabulary_in(folder: Path) -> str | None:
    """The fingerprint of the token vectors that a folder's linkers were trained on."""
    return Vocabulary.load(folder).fingerprint if (folder / VOCABULARY_FILE).is_file() else None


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
