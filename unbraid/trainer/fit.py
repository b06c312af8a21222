"""The shared training loop: seeded, resumable, and stopped early on a dev score."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np
import torch
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from torch import Tensor, nn

from unbraid.core.engine.weights import fingerprint_of, read_weights, write_weights
from unbraid.core.errors import UnbraidError

Batch = TypeVar("Batch")

_WARM_UP = 0.05
_SLOW_SHARE = 0.15


@dataclass(frozen=True)
class FitSettings:
    """How to train.

    Attributes:
        epochs: The most passes over the data.
        learning_rate: AdamW's rate; under a schedule, its peak.
        schedule: `cosine` warms up over the first 5% of the run, then falls to zero.
        weight_decay: AdamW's decay. At zero it is Adam.
        clip: The largest norm of a step's gradient.
        patience: Stop after this many epochs without a better dev score. None runs every epoch.
        seed: Decides everything random inside the loop.
    """

    epochs: int
    learning_rate: float
    schedule: Literal["constant", "cosine"] = "constant"
    weight_decay: float = 0.0
    clip: float = 5.0
    patience: int | None = None
    seed: int = 0


@dataclass
class EpochLog:
    """Each finished epoch's mean loss and dev score."""

    losses: list[float] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)

    @property
    def epochs_since_best(self) -> int:
        return len(self.scores) - 1 - int(np.argmax(self.scores)) if self.scores else 0


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch inside the block, and leave its generators as they were.

    Build a model under this.
    """
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield


def fit(
    model: nn.Module,
    settings: FitSettings,
    *,
    batches: Callable[[np.random.Generator], Sequence[Batch]],
    loss: Callable[[Batch], Tensor],
    score: Callable[[], float] | None = None,
    slow: nn.Module | None = None,
    checkpoint: Path | None = None,
    identity: str = "",
    title: str = "Training",
    quiet: bool = False,
) -> EpochLog:
    """Train the model in place, on its device, and leave it in eval mode with its best weights.

    Every epoch is seeded afresh from the seed and its number, so a resumed run equals an unbroken
    one provided that the callbacks draw only from the generator given and from torch's own, and
    keep no state between epochs.

    Args:
        model: What to train.
        settings: How to train it.
        batches: One epoch's batches, or whatever `loss` needs to build each.
        loss: A batch's loss.
        score: The dev score, higher being better; called in eval mode. Without it the last weights
            are kept.
        slow: A part of the model that is already trained, and so learns at a lower rate.
        checkpoint: A file that is written after each epoch, and resumed from if it exists. A hash
            of the settings, the starting weights and `identity` is added to its name, so that a
            run neither resumes from another's checkpoint nor overwrites it.
        identity: Must change with the data, its labels, and all else that the callbacks depend on.
        title: The label of the progress bar.
        quiet: Whether to print nothing. Otherwise progress goes to standard error.
    """
    slow_parameters = [*slow.parameters()] if slow else []
    slow_ids = set(map(id, slow_parameters))
    groups = [
        {"params": [each for each in model.parameters() if id(each) not in slow_ids], "share": 1},
        {"params": slow_parameters, "share": _SLOW_SHARE},
    ]
    optimizer = torch.optim.AdamW(
        groups, settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    console = Console(stderr=True, quiet=quiet, markup=False, highlight=False)
    log, best = EpochLog(), _copy(model)
    if checkpoint:
        run = fingerprint_of(f"{settings} {identity}", best.values())
        checkpoint = checkpoint.with_stem(f"{checkpoint.stem}-{run}")
        if checkpoint.exists():
            log, best = _resume(checkpoint, model, optimizer)
            console.print(f"{title}: same data and settings, resumed after epoch {len(log.losses)}")

    for epoch in range(len(log.losses), settings.epochs):
        if settings.patience is not None and log.epochs_since_best >= max(1, settings.patience):
            break
        label = f"{title}, epoch {epoch + 1} of {settings.epochs}"
        random = np.random.default_rng([settings.seed % 2**64, epoch])
        with seeded(int(random.integers(2**63))), _progress(console) as progress:
            todo, total = batches(random), 0.0
            if not len(todo):
                raise UnbraidError(f"{title}: there is nothing to train on. Give longer chats.")
            model.train()
            for step, batch in enumerate(progress.track(todo, description=label)):
                rate = _rate(settings, (epoch + (step + 0.5) / len(todo)) / settings.epochs)
                total += _step(model, optimizer, loss(batch), rate, settings.clip)
            log.losses.append(total / len(todo))
            model.eval()
            if score:
                with torch.no_grad():
                    log.scores.append(float(score()))
        if log.epochs_since_best == 0:
            best = _copy(model)
        if checkpoint:
            _save(checkpoint, log, model, best, optimizer)
        console.print(
            f"{label}: loss {log.losses[-1]:.4f}" + (f", dev {log.scores[-1]:.4f}" if score else "")
        )
    model.load_state_dict(best)
    model.eval()
    return log


def _step(
    model: nn.Module, optimizer: torch.optim.Optimizer, loss: Tensor, rate: float, clip: float
) -> float:
    optimizer.zero_grad()
    torch.autograd.backward(loss)
    if not torch.isfinite(nn.utils.clip_grad_norm_(model.parameters(), clip) + loss):
        raise UnbraidError(
            "Training diverged: the loss or its gradient is not finite. Lower the learning rate."
        )
    for group in optimizer.param_groups:
        group["lr"] = rate * group["share"]
    optimizer.step()
    return loss.item()


def _rate(settings: FitSettings, done: float) -> float:
    if settings.schedule == "constant":
        return settings.learning_rate
    return settings.learning_rate * min(done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)


def _progress(console: Console) -> Progress:
    columns = (
        TextColumn("{task.description}"),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    return Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=2,
        disable=not console.is_terminal,
    )


def _copy(model: nn.Module) -> dict[str, Tensor]:
    return {name: each.clone() for name, each in model.state_dict().items()}


def _save(
    path: Path,
    log: EpochLog,
    model: nn.Module,
    best: Mapping[str, Tensor],
    optimizer: torch.optim.Optimizer,
) -> None:
    parts = {"model": _copy(model), "best": best}
    parts |= {
        f"optimizer.{index}": state for index, state in optimizer.state_dict()["state"].items()
    }
    tensors = {
        f"{part}/{name}": each for part, state in parts.items() for name, each in state.items()
    }
    write_weights(path, tensors, asdict(log))


def _resume(
    path: Path, model: nn.Module, optimizer: torch.optim.Optimizer
) -> tuple[EpochLog, dict[str, Tensor]]:
    tensors, saved = read_weights(path)
    parts: dict[str, dict[str, Tensor]] = {}
    for key, each in tensors.items():
        part, name = key.split("/", 1)
        parts.setdefault(part, {})[name] = each.clone()
    model.load_state_dict(parts.pop("model"))
    best = parts.pop("best")
    state = {int(part.removeprefix("optimizer.")): each for part, each in parts.items()}
    optimizer.load_state_dict(
        {"state": state, "param_groups": optimizer.state_dict()["param_groups"]}
    )
    return EpochLog(**saved), best
