"""The linker's loss, and the training of its passes one after the other."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import torch
from numpy.random import Generator
from torch import Tensor, nn

from unbraid.core.engine.linker.network import (
    IMPOSSIBLE,
    FeatureBatch,
    Linker,
    LinkerSettings,
    Shortlist,
)
from unbraid.core.engine.weights import fingerprint_of
from unbraid.core.errors import UnbraidError
from unbraid.trainer.data import FOLDS
from unbraid.trainer.fit import FitSettings, fit, seeded
from unbraid.trainer.linker.examples import (
    TrainingSpan,
    Truth,
    first_examples,
    second_examples,
    select_rows,
    shortlist_rows,
)
from unbraid.trainer.run import Run

_CONVERSATION_WEIGHT = 0.5
# Of rows that are shown no known token, as in a language that the model has not met.
_WORDLESS_RATE = 0.25
_TOKEN_DROPOUT = 0.15
_STRETCH = 500


@dataclass(frozen=True)
class LinkerRecipe:
    """How long and how fast each pass trains, and the second pass of any scouts."""

    first: FitSettings = FitSettings(
        epochs=2, learning_rate=6e-3, schedule="cosine", weight_decay=0.01
    )
    second: FitSettings = FitSettings(
        epochs=5, learning_rate=3e-3, schedule="cosine", weight_decay=0.1, patience=3
    )
    scout: FitSettings | None = FitSettings(
        epochs=2, learning_rate=3e-3, schedule="cosine", weight_decay=0.1
    )
    batch_rows: int = 256


class Linkers(NamedTuple):
    """The linker, and a *scout* for each fold: a linker whose second pass never saw that fold."""

    linker: Linker
    scouts: tuple[Linker, ...]


def linker_loss(logits: Tensor, truth: Truth) -> Tensor:
    """The mean of -log P(a true parent) - 0.5 log P(the true conversation).

    Where no parent is labelled, the second term counts whole.
    """
    possible = logits.masked_fill(truth.ruled_out.to(logits.device), IMPOSSIBLE)
    log_probability = possible.log_softmax(1)

    def surprise(right: Tensor) -> Tensor:
        right = right.to(logits.device)
        return -log_probability.masked_fill(~right, IMPOSSIBLE).logsumexp(1) * right.any(1)

    weight = torch.where(truth.parent.any(1), _CONVERSATION_WEIGHT, 1.0).to(logits.device)
    return (surprise(truth.parent) + weight * surprise(truth.conversation)).mean()


def train_linker(
    train: Sequence[TrainingSpan],
    dev: Sequence[TrainingSpan],
    start: Linker | LinkerSettings,
    recipe: LinkerRecipe,
    run: Run,
    identity: str,
) -> Linkers:
    """Train a new linker with these settings, or go on from a copy of this one.

    `identity` names all that the spans were made from, and so which checkpoints belong to the run.
    """
    if not train:
        raise UnbraidError(
            "No message has a label to train on. Put a NAME.gold file beside each chat."
        )
    settings = start.settings if isinstance(start, Linker) else start
    groups = [each for each in (train, dev) if each]
    first = [first_examples(each, settings) for each in groups]
    if isinstance(start, Linker):
        linker = copy.deepcopy(start)
    else:
        with seeded(run.seed):
            linker = Linker(settings)
        _choose_tokens(linker, first[0][0].head)
    linker.to(run.device)

    scorer_tasks = [(partial(_score_pairs, linker, batch), truth) for batch, truth in first]
    identity = fingerprint_of(f"{identity} {settings} {recipe}", linker.state_dict().values())
    _fit_pass(linker.pair_scorer, "first pass", scorer_tasks, recipe.first, recipe, run, identity)
    del first, scorer_tasks

    second = [second_examples(each, linker) for each in groups]
    scouts = []
    if recipe.scout:
        sizes = torch.tensor([each.span.stop - each.span.start for each in train])
        folds = torch.tensor([each.fold for each in train]).repeat_interleave(sizes)
        for fold in range(FOLDS):
            scouts.append(_scout(linker, *second[0], folds == fold, recipe, run, identity))
    for member, reranker in enumerate(linker.rerankers):
        reranker_tasks = [
            (partial(_rerank, linker, reranker, shortlist), truth) for shortlist, truth in second
        ]
        own = replace(run, seed=run.seed + 1000 * member)
        _fit_pass(
            reranker,
            f"second pass {member + 1}",
            reranker_tasks,
            recipe.second,
            recipe,
            own,
            identity,
        )
    return Linkers(linker.cpu().eval(), tuple(scouts))


def _scout(
    linker: Linker,
    shortlist: Shortlist,
    truth: Truth,
    is_hidden: Tensor,
    recipe: LinkerRecipe,
    run: Run,
    identity: str,
) -> Linker:
    """A copy whose second pass learns from the rows that are not hidden, if there are any."""
    scout = copy.deepcopy(linker)
    (reranker,) = scout.rerankers
    is_shown = ~is_hidden[:, None]
    shown = Truth(truth.parent & is_shown, truth.conversation & is_shown, truth.ruled_out)
    if recipe.scout and len(shown.labelled):
        task = (partial(_rerank, scout, reranker, shortlist), shown)
        identity = fingerprint_of(identity, [is_hidden])
        _fit_pass(reranker, "scout", [task], recipe.scout, recipe, run, identity)
    return scout.cpu().eval()


def _choose_tokens(linker: Linker, heads: Tensor) -> None:
    """Choose the tokens that occur most widely: they mark a message's role, not its subject."""
    seen = torch.cat([torch.unique(each) for each in torch.split(heads, _STRETCH)])
    counts = torch.bincount(seen[seen > 0], minlength=linker.settings.tokens)
    known = counts.argsort(descending=True, stable=True)[: linker.settings.known_tokens - 1]
    linker.token_numbers[known] = torch.arange(1, len(known) + 1, dtype=torch.int16)


def _score_pairs(linker: Linker, batch: FeatureBatch, rows: Tensor) -> Tensor:
    logits: Tensor = linker.pair_scorer(select_rows(batch, rows, linker.token_numbers.device))
    return logits


def _rerank(linker: Linker, reranker: nn.Module, shortlist: Shortlist, rows: Tensor) -> Tensor:
    chosen = shortlist_rows(shortlist, rows, linker.token_numbers.device)
    tokens = linker.token_numbers.take(chosen.batch.head).long()
    if reranker.training:
        reads = torch.rand(len(rows)) > _WORDLESS_RATE
        # The batch's tables hold its rows, and then each one's candidates.
        reads = torch.cat([reads, reads.repeat_interleave(chosen.batch.candidate.shape[1])])
        tokens *= (reads[:, None] & (torch.rand(tokens.shape) > _TOKEN_DROPOUT)).to(tokens.device)
    logits: Tensor = reranker(chosen, tokens)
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
    """`groups` holds a function from rows to logits, and the truth, for training and for dev."""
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
