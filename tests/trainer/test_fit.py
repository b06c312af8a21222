from dataclasses import replace

import pytest
import torch
from torch import nn

from unbraid.core.errors import UnbraidError
from unbraid.trainer.fit import FitSettings, fit, seeded

SETTINGS = FitSettings(epochs=5, learning_rate=0.05, schedule="cosine", weight_decay=0.1)
INPUTS = torch.linspace(-1, 1, 24)[:, None]


class Run:
    """A small regression with dropout, which can be interrupted at a step."""

    def __init__(self, interrupt_at=None):
        with seeded(0):
            self.model = nn.Sequential(nn.Linear(1, 8), nn.Tanh(), nn.Dropout(0.2), nn.Linear(8, 1))
        self.steps, self.interrupt_at = 0, interrupt_at

    def loss(self, rows):
        self.steps += 1
        if self.steps == self.interrupt_at:
            raise KeyboardInterrupt
        return (self.model(INPUTS[rows]) - 2 * INPUTS[rows]).square().mean()

    def score(self):
        return -(self.model(INPUTS) - 2 * INPUTS).square().mean()

    def weights(self):
        return nn.utils.parameters_to_vector(self.model.parameters()).tolist()

    def fit(self, settings=SETTINGS, **options):
        defaults = {
            "batches": lambda random: random.permutation(24).reshape(4, 6),
            "loss": self.loss,
        }
        return fit(self.model, settings, **defaults | {"score": self.score} | options)


@pytest.mark.parametrize("interrupt_at", [2, 5, 11, 20])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, interrupt_at):
    unbroken, resumed = Run(), Run()
    history = unbroken.fit()
    with pytest.raises(KeyboardInterrupt):
        Run(interrupt_at).fit(checkpoint=tmp_path / "run")
    assert resumed.fit(checkpoint=tmp_path / "run") == history
    assert resumed.weights() == unbroken.weights()
    assert resumed.steps == 20 - (interrupt_at - 1) // 4 * 4
    assert history.losses[-1] < history.losses[0] / 2


def test_training_stops_early_with_the_best_weights_and_stays_stopped(tmp_path):
    run, again, scores, seen = Run(), Run(), iter([0.1, 0.5, 0.4, 0.5, 0.9]), []

    def score():
        seen.append(run.weights())
        return next(scores)

    settings = replace(SETTINGS, patience=2)
    assert run.fit(settings, score=score, checkpoint=tmp_path / "run").scores == [
        0.1,
        0.5,
        0.4,
        0.5,
    ]
    again.fit(settings, checkpoint=tmp_path / "run")
    assert run.weights() == again.weights() == seen[1] != seen[3]
    assert again.steps == 0


def test_the_seed_decides_the_run_and_the_callers_generator_is_untouched():
    first, second, state = Run(), Run(), torch.get_rng_state()
    first.fit()
    second.fit(replace(SETTINGS, seed=1))
    assert first.weights() != second.weights()
    assert torch.get_rng_state().equal(state)


@pytest.mark.parametrize(
    "change", [{"identity": "other data"}, {"settings": replace(SETTINGS, seed=1)}]
)
def test_another_runs_checkpoint_is_neither_used_nor_lost(tmp_path, change):
    first, changed, first_again = Run(), Run(), Run()
    first.fit(checkpoint=tmp_path / "run")
    changed.fit(checkpoint=tmp_path / "run", **change)
    first_again.fit(checkpoint=tmp_path / "run")
    assert (changed.steps, first_again.steps) == (20, 0)
    assert first_again.weights() == first.weights()


def test_divergence_and_an_empty_epoch_are_reported():
    run = Run()
    with pytest.raises(UnbraidError, match="diverged"):
        run.fit(loss=lambda rows: run.loss(rows) * torch.nan)
    with pytest.raises(UnbraidError, match="nothing to train on"):
        run.fit(batches=lambda random: [])
    assert run.weights() == Run().weights()


def test_progress_goes_to_standard_error_unless_quiet(capsys):
    Run().fit(title="Toy")
    printed = capsys.readouterr()
    assert not printed.out
    assert [line.split(":")[0] for line in printed.err.splitlines()] == [
        f"Toy, epoch {n} of 5" for n in range(1, 6)
    ]
    Run().fit(quiet=True)
    assert capsys.readouterr() == ("", "")
