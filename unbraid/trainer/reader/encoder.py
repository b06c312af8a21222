"""Tuning the multilingual encoder's top layers together with the network that reads them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from rich.console import Console
from rich.progress import track
from torch import Tensor, nn
from torch.nn import functional as F

from unbraid.core.engine.encoding.multilingual import ROLE_DIM, Base, Top
from unbraid.core.engine.encoding.transformer import Packing
from unbraid.core.engine.weights import fingerprint_of
from unbraid.core.items.attention import Network
from unbraid.core.items.forest import Indices
from unbraid.core.items.wording import SCORES
from unbraid.trainer.fit import FitSettings, fit, seeded
from unbraid.trainer.reader.lessons import UNKNOWN, Lesson, known_loss
from unbraid.trainer.reader.network import draw_lessons, fit_network
from unbraid.trainer.reader.token_states import Tokens, TokenStates
from unbraid.trainer.reader.wording import wording_examples
from unbraid.trainer.run import Run

WARM_UP = FitSettings(epochs=1, learning_rate=2e-3, schedule="cosine", weight_decay=0.05)
TUNING = FitSettings(epochs=2, learning_rate=8e-4, schedule="cosine", weight_decay=0.05, clip=1.0)
_STRETCH = 100
_BATCH_ROWS = 32
_TOKENS_DROPPED = 0.05
# The losses beside the network's: the role alone predicts `SCORES`, and the meaning stays put.
_SCORES_WEIGHT = 0.3
_MEANING_WEIGHT = 4.0


def tune_encoder(
    base: Base, lessons: Sequence[Lesson], run: Run, settings: FitSettings = TUNING
) -> tuple[Top, Network]:
    """A new top for the base, and the network that it was tuned with."""
    states = TokenStates(base, run)
    texts = {}
    console = Console(stderr=True, quiet=run.quiet)
    for lesson in track(lessons, "Running the fixed layers", console=console, transient=True):
        texts[lesson] = states.add(lesson.chat.messages)
    with seeded(run.seed):
        top = base.untuned_top()
        network = Network(lessons[0].settings())
        scores = nn.Linear(ROLE_DIM, len(SCORES))
    real = {text for each in lessons if not each.chat.conversation_of for text in texts[each]}
    pooled = torch.stack([states.pooled[text] for text in sorted(real or states.pooled)])
    _project_on_principal_axes(top.meaning, pooled[:, 0], torch.zeros_like(pooled[0, 0]))
    _project_on_principal_axes(top.role, pooled.flatten(1), pooled.flatten(1).mean(0))
    untuned = {}
    with torch.no_grad():
        for lesson in lessons:
            own = torch.stack([states.pooled[text] for text in texts[lesson]])
            untuned[lesson] = (F.normalize(top.meaning(own[:, 0])), top.role(own.flatten(1)).tanh())
    fit_network(network, lessons, untuned.__getitem__, replace(WARM_UP, seed=run.seed), run)
    truths = {lesson: _truths_of_scores(lesson) for lesson in lessons}
    top.meaning.requires_grad_(False)
    top.to(run.device)

    def loss(step: tuple[Lesson, Indices]) -> Tensor:
        lesson, foci = step
        slots = lesson.slots[foci]
        used = sorted(set(slots[slots >= 0].tolist()), key=lambda at: len(texts[lesson][at]))
        meaning, role = _encode(top, states, [texts[lesson][at] for at in used], run)
        wanted, _ = untuned[lesson]
        total = _MEANING_WEIGHT * (1 - F.cosine_similarity(meaning, wanted[used])).sum()
        total += _SCORES_WEIGHT * known_loss(scores(role), truths[lesson][used])
        roles = torch.zeros(len(wanted), ROLE_DIM).index_put((torch.tensor(used),), role)
        with run.reduced_precision():
            for batch in lesson.by_length(foci, _BATCH_ROWS):
                total += lesson.loss(network, batch, wanted, roles)
        return total / _STRETCH

    fit(
        nn.ModuleList([top, network, scores]),
        replace(settings, seed=run.seed),
        batches=lambda random: _stretches(lessons, random),
        loss=loss,
        slow=top.layers,
        checkpoint=run.checkpoints / "encoder.safetensors" if run.checkpoints else None,
        identity=fingerprint_of(repr([lesson.chat for lesson in lessons])),
        title="The encoder",
        quiet=run.quiet,
    )
    return top, network


def _encode(
    top: Top, states: TokenStates, texts: Sequence[Tokens], run: Run
) -> tuple[Tensor, Tensor]:
    rows, packing = states.packed(texts)
    masks = []
    for mask in packing.masks:
        is_kept = torch.rand(mask.shape, device=mask.device) > _TOKENS_DROPPED
        is_kept[:, 0] = True
        masks.append(mask & is_kept)
    with run.reduced_precision():
        meaning, role = top(rows, Packing(masks))
    return meaning.float().cpu(), role.float().cpu()


def _stretches(lessons: Sequence[Lesson], random: Generator) -> list[tuple[Lesson, Indices]]:
    """Foci that lie together, since their rows then share most of their messages."""
    found = []
    for lesson in draw_lessons(lessons, random):
        foci = lesson.choose_foci(random)
        count = max(1, round(len(lesson.slots) / _STRETCH))
        found += [(lesson, part) for part in np.array_split(foci, count) if len(part)]
    return [found[at] for at in random.permutation(len(found))]


def _truths_of_scores(lesson: Lesson) -> Tensor:
    truths = torch.full((len(lesson.slots), len(SCORES)), UNKNOWN)
    for name, known in wording_examples(lesson.chat).items():
        truths[list(known), SCORES.index(name)] = torch.tensor(list(known.values())).float()
    return truths


@torch.no_grad()
def _project_on_principal_axes(layer: nn.Linear, samples: Tensor, centre: Tensor) -> None:
    """Have a layer keep as much of the samples as it can, with values of about one half."""
    centred = (samples - centre).double()
    variances, axes = torch.linalg.eigh(centred.T @ centred / len(samples))
    axes *= axes.gather(0, axes.abs().argmax(0, keepdim=True)).sign()
    spread = variances[-layer.out_features :].mean().sqrt()
    layer.weight.copy_(axes.T.flip(0)[: layer.out_features] / (2 * spread))
    layer.bias.copy_(-layer.weight @ centre)
