"""Training Bi-CL: with labels by equation 1, and without by the EM of equation 2."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from unbraid.core.engine.bicl import BiCL, Windows
from unbraid.core.engine.bicl.kmeans import kmeans
from unbraid.core.engine.encoding.vocabulary import Vocabulary
from unbraid.core.engine.weights import fingerprint_of
from unbraid.core.errors import UnbraidError
from unbraid.trainer.bicl import losses
from unbraid.trainer.bicl.corpus import Batch, Corpus, labelled_part
from unbraid.trainer.bicl.evaluate import WindowTest
from unbraid.trainer.bicl.recipes import PRESETS, Objective, Recipe
from unbraid.trainer.corpus import LabelledChat
from unbraid.trainer.fit import fit, seeded

_CHECKPOINT = "bicl.checkpoint.safetensors"
_HIDING_SHARE = 0.3
_PACE_SPREAD = 0.7


def train_bicl(
    chats: Sequence[LabelledChat],
    dev: Sequence[LabelledChat],
    vocabulary: Vocabulary,
    recipe: Recipe = PRESETS["small"],
    *,
    supervised: bool = True,
    start: BiCL | None = None,
    seed: int = 0,
    device: torch.device | str = "cpu",
    checkpoints: Path | None = None,
    quiet: bool = False,
) -> BiCL:
    """Train a model, and return it in eval mode.

    Args:
        chats: What to learn from. Supervised training reads only their labelled messages.
        dev: Labelled chats that choose the best epoch and stop training early. May be empty.
        vocabulary: The token vectors, which stay fixed. The model is of use only with these.
        recipe: The model's sizes and how to train it.
        supervised: If false, no label of `chats` or `dev` is read, and the last epoch is kept.
        start: A model to continue from, at the recipe's adaptation rate. It is left as it is.
        seed: Decides everything random.
        device: Where to train.
        checkpoints: A folder to write a checkpoint to after each epoch, and to resume from.
        quiet: Whether to show no progress.
    """
    model = _starting_model(vocabulary, recipe, start, seed, supervised=supervised).to(device)
    known = [
        labelled_part(chat) if supervised else LabelledChat(chat.name, chat.messages)
        for chat in chats
    ]
    corpus = Corpus(known, vocabulary, model.settings.max_tokens)
    if all(len(chat) < 2 for chat in corpus.chats):
        kind = (
            "labelled messages. Add labels, or train without them"
            if supervised
            else "messages. Give longer chats"
        )
        raise UnbraidError(f"Bi-CL has nothing to learn from: no chat holds two {kind}.")
    test = WindowTest(dev if supervised else [], vocabulary, model.settings.max_tokens)

    def batches(random: np.random.Generator) -> list[list[range]]:
        windows = corpus.cut(random, varied=recipe.varied)
        return [
            windows[at : at + recipe.batch_size] for at in range(0, len(windows), recipe.batch_size)
        ]

    def loss(windows: list[range]) -> Tensor:
        batch = corpus.batch(model, windows)
        if recipe.varied:
            batch = replace(batch, windows=_vary(batch.windows))
        total = (supervised_loss if supervised else unsupervised_loss)(
            model, batch, recipe.objective
        )
        return total / batch.windows.mask.sum()

    def score() -> float:
        # The predicted K alone is too noisy on a few dozen windows to tell epochs apart.
        return (test.figures(model)["ari"] + test.figures(model, "gold")["ari"]) / 2

    identity = fingerprint_of(
        f"{recipe} {model.settings} {supervised} {known!r} {test.windows!r}",
        [vocabulary.vectors],
    )
    fit(
        model,
        replace(
            recipe.fit,
            seed=seed,
            learning_rate=recipe.adaptation_rate if start else recipe.fit.learning_rate,
        ),
        batches=batches,
        loss=loss,
        score=score if test.windows else None,
        checkpoint=checkpoints / _CHECKPOINT if checkpoints else None,
        identity=identity,
        title="Bi-CL",
        quiet=quiet,
    )
    return model


def supervised_loss(model: BiCL, batch: Batch, objective: Objective) -> Tensor:
    """Equation 1: L_u + α L_s + β L_k + γ L_m."""
    vectors, counts = model.embed(batch.windows), batch.labels.amax(1) + 1
    pool, conversations = vectors, batch.conversations
    if objective.negatives_across_windows:
        pool, conversations = (
            vectors[batch.windows.mask][None],
            conversations[batch.windows.mask][None],
        )
    real = (conversations[:, :, None] >= 0) & (conversations[:, None, :] >= 0)
    together = conversations[:, :, None] == conversations[:, None, :]
    clusters = kmeans(vectors.detach(), batch.windows.mask, counts)
    return (
        objective.utterance
        * losses.utterance_loss(pool, together & real, ~together & real, objective.temperature)
        + objective.prototype * losses.prototype_loss(vectors, batch.labels, objective.temperature)
        + objective.count * losses.count_loss(model.predictor(vectors, batch.windows), counts)
        + objective.matching * losses.matching_loss(vectors, batch.labels, clusters)
    )


def unsupervised_loss(model: BiCL, batch: Batch, objective: Objective) -> Tensor:
    """Equation 2: L'_u + η L'_s.

    A speaker's messages in a window are positives; other windows' are negatives.
    """
    vectors, mask = model.embed(batch.windows), batch.windows.mask
    window, speaker = mask.nonzero()[:, 0], batch.windows.speakers[mask]
    same_window = window[:, None] == window
    positives = same_window & (speaker[:, None] == speaker)
    utterance = losses.utterance_loss(
        vectors[mask][None], positives[None], ~same_window[None], objective.temperature
    )
    prototype = losses.estimated_prototype_loss(
        vectors, mask, objective.prototype_counts, objective.temperature
    )
    return objective.utterance * utterance + objective.prototype * prototype


def _starting_model(
    vocabulary: Vocabulary, recipe: Recipe, start: BiCL | None, seed: int, *, supervised: bool
) -> BiCL:
    dim = vocabulary.vectors.shape[1]
    if start is not None:
        if start.settings.token_dim > dim:
            raise UnbraidError(
                f"The model reads {start.settings.token_dim} dimensions of a token and the "
                f"vocabulary has {dim}. "
                "Use the vocabulary that it was trained with."
            )
        model = deepcopy(start)
    else:
        settings = replace(recipe.model, token_dim=min(recipe.model.token_dim, dim))
        if not supervised:
            # Only labels can teach the K predictor, or what a mention is worth beside a shared
            # speaker.
            settings = replace(settings, learned_mentions=False, count_by="elbow")
        with seeded(seed):
            model = BiCL(settings)
    if supervised:
        model.settings = replace(model.settings, count_by="predictor")
    return model


def _vary(windows: Windows) -> Windows:
    """Hide some of the mentions in some windows, and change each window's pace."""
    count, size = windows.mask.shape
    hidden = (torch.rand(count, 1, 1) < _HIDING_SHARE) & (
        torch.rand(count, size, 1) < 2 * torch.rand(count, 1, 1)
    )
    pace = torch.exp(_PACE_SPREAD * torch.randn(count, 1)).to(windows.seconds)
    return replace(
        windows,
        mentions=windows.mentions & ~hidden.to(windows.mask.device),
        seconds=windows.seconds * pace,
    )
