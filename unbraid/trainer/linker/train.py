"""The linker's loss, and the training of its passes one after the other."""

import copy
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch
from numpy.random import Generator
from torch import Tensor, nn

from unbraid.core.engine.linker.network import IMPOSSIBLE, Linker, LinkerSettings, Sheet, Shortlist
from unbraid.core.errors import UnbraidError
from unbraid.trainer.fit import FitSettings, fit, seeded
from unbraid.trainer.linker.examples import (
    Lesson,
    Truth,
    first_examples,
    second_examples,
    sheet_rows,
    sheets,
    shortlist_rows,
)
from unbraid.trainer.run import Run

_CONVERSATION_WEIGHT = 0.5
_WORDLESS_RATE = (
    0.25  # of rows that are shown no known token, as in a language that the model has not met
)
_TOKEN_DROPOUT = 0.15


@dataclass(frozen=True)
class LinkerRecipe:
    """How long and how fast each pass trains."""

    first: FitSettings = FitSettings(
        epochs=2, learning_rate=6e-3, schedule="cosine", weight_decay=0.01
    )
    second: FitSettings = FitSettings(
        epochs=7, learning_rate=3e-3, schedule="cosine", weight_decay=0.1, patience=3
    )
    batch_rows: int = 256


def linker_loss(logits: Tensor, truth: Truth) -> Tensor:
    """The mean of -log P(a true parent) - 0.5 log P(the true conversation); the latter counts whole if alone."""
    log_probability = logits.log_softmax(1)

    def surprise(right: Tensor) -> Tensor:
        right = right.to(logits.device)
        return -log_probability.masked_fill(~right, IMPOSSIBLE).logsumexp(1) * right.any(1)

    weight = torch.where(truth.parent.any(1), _CONVERSATION_WEIGHT, 1.0).to(logits.device)
    return (surprise(truth.parent) + weight * surprise(truth.conversation)).mean()


def train_linker(
    train: Sequence[Lesson],
    dev: Sequence[Lesson],
    start: Linker | LinkerSettings,
    recipe: LinkerRecipe,
    run: Run,
) -> Linker:
    """Train a new linker with these settings, or go on from a copy of this one."""
    if not train:
        raise UnbraidError(
            "No message has a label to train on. Put a NAME.gold file beside each chat."
        )
    settings = start.settings if isinstance(start, Linker) else start
    groups = [(each, sheets(each, settings)) for each in (train, dev) if each]
    if isinstance(start, Linker):
        linker = copy.deepcopy(start)
    else:
        with seeded(run.seed):
            linker = Linker(settings)
        _choose_tokens(linker, groups[0][1])
    linker.to(run.device)

    first = [first_examples(*each) for each in groups]
    sketches = [(partial(_sketch, linker, sheet), truth) for sheet, truth in first]
    identity = hashlib.sha256(
        first[0][0].message.numpy().tobytes() + repr(settings).encode()
    ).hexdigest()
    _fit_pass(linker.sketcher, "first pass", sketches, recipe.first, recipe, run, identity)
    del first, sketches

    second = [second_examples(*each, linker) for each in groups]
    for member, refiner in enumerate(linker.refiners):
        refinements = [
            (partial(_refine, linker, refiner, shortlist), truth) for shortlist, truth in second
        ]
        own = replace(run, seed=run.seed + 1000 * member)
        _fit_pass(
            refiner, f"second pass {member + 1}", refinements, recipe.second, recipe, own, identity
        )
    return linker.cpu().eval()


def _choose_tokens(linker: Linker, their_sheets: Sequence[Sheet]) -> None:
    """Learn vectors for the tokens that occur in most pieces: these mark a message's role, not its subject."""
    seen = torch.cat([torch.unique(each.head) for each in their_sheets])
    counts = torch.bincount(seen[seen > 0], minlength=linker.settings.tokens)
    known = counts.argsort(descending=True, stable=True)[: linker.settings.known_tokens - 1]
    linker.token_numbers[known] = torch.arange(1, len(known) + 1, dtype=torch.int16)


def _sketch(linker: Linker, sheet: Sheet, rows: Tensor) -> Tensor:
    logits: Tensor = linker.sketcher(sheet_rows(sheet, rows, linker.token_numbers.device))
    return logits


def _refine(linker: Linker, refiner: nn.Module, shortlist: Shortlist, rows: Tensor) -> Tensor:
    batch = shortlist_rows(shortlist, rows, linker.token_numbers.device)
    tokens = linker.token_numbers.take(batch.sheet.head).long()
    if refiner.training:
        reads = torch.rand(len(rows)) > _WORDLESS_RATE
        reads = torch.cat([reads, reads.repeat_interleave(batch.sheet.candidate.shape[1])])
        tokens *= (reads[:, None] & (torch.rand(tokens.shape) > _TOKEN_DROPOUT)).to(tokens.device)
    logits: Tensor = refiner(batch, tokens)
    return logits


def _fit_pass(
    model: nn.Module,
    name: str,
    groups: Sequence[tuple[Callable[[Tensor], Tensor], Truth]],
    settings: FitSettings,
    recipe: LinkerRecipe,
    run: Run,
    identity: str,
) -> None:
    """`groups` holds the way from rows to logits, and the truth, for the training data and any dev data."""
    (predict, truth), *dev = groups
    labelled = truth.labelled

    def batches(random: Generator) -> Sequence[Tensor]:
        return torch.split(labelled[random.permutation(len(labelled))], recipe.batch_rows)

    def loss(rows: Tensor) -> Tensor:
        with run.reduced_precision():
            return linker_loss(predict(rows), truth[rows])

    def score() -> float:
        ((predict, truth),) = dev
        losses = [
            len(rows) * linker_loss(predict(rows), truth[rows])
            for rows in torch.split(truth.labelled, 1024)
        ]
        return -float(sum(losses)) / len(truth.labelled)

    fit(
        model,
        replace(settings, seed=run.seed),
        batches=batches,
        loss=loss,
        score=score if dev else None,
        checkpoint=run.checkpoints / f"linker-{name.replace(' ', '-')}.safetensors"
        if run.checkpoints
        else None,
        identity=identity,
        title=f"Linker, {name}",
        quiet=run.quiet,
    )
