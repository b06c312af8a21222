"""Training again into a folder that holds an earlier run's checkpoints."""

import shutil
from copy import deepcopy
from dataclasses import replace

import pytest

from tests.made_up import tangle
from unbraid.core.engine.encoding.encoder import Encoder
from unbraid.core.engine.engine import Engine
from unbraid.core.engine.folders import SHIPPED
from unbraid.trainer.corpus import LabelledChat, with_linked_conversations
from unbraid.trainer.data import TrainingData
from unbraid.trainer.fit import FitSettings
from unbraid.trainer.linker.train import LinkerRecipe
from unbraid.trainer.recipe import fit_linker
from unbraid.trainer.run import Run

ONE_EPOCH = FitSettings(epochs=1, learning_rate=1e-3)
RECIPE = LinkerRecipe(ONE_EPOCH, ONE_EPOCH)
MESSAGES, PARENTS = tangle(30)
CHAT = with_linked_conversations(
    LabelledChat("chat", tuple(MESSAGES), parents={key: (one,) for key, one in PARENTS.items()})
)
RELABELLED = replace(CHAT, parents=CHAT.parents | {"29": ("0",)})


def with_other_vectors(engine):
    vocabulary = engine.encoder.vocabulary
    return Encoder(replace(vocabulary, vectors=vocabulary.vectors.roll(1, 1)), engine.device)


@pytest.fixture(scope="module")
def train(engine, tmp_path_factory):
    """Trains into one folder that holds a finished run, and gives the new checkpoints' number."""
    folder = tmp_path_factory.mktemp("checkpoints")

    def train(chat=CHAT, dev=(), encoder=engine.encoder, start=engine.linker, recipe=RECIPE):
        before = len(list(folder.iterdir()))
        run = Run(checkpoints=folder, quiet=True)
        fit_linker(TrainingData((chat,), dev), encoder, run, start=start, recipe=recipe)
        return len(list(folder.iterdir())) - before

    train()
    return train


def test_an_unchanged_run_is_not_trained_again(train):
    assert train() == 0


@pytest.mark.parametrize("changed", ["chat", "dev", "encoder", "start", "recipe"])
def test_both_passes_and_the_scout_are_trained_again_when_any_input_changed(train, engine, changed):
    other_start = deepcopy(engine.linker)
    other_start.pair_scorer.link.bias.data += 0.1
    changes = {
        "chat": RELABELLED,
        "dev": (CHAT,),
        "encoder": with_other_vectors(engine),
        "start": other_start,
        "recipe": replace(RECIPE, batch_rows=128),
    }
    assert train(**{changed: changes[changed]}) == 3


def test_the_other_encoders_linker_is_set_aside_only_when_its_vectors_are_replaced(
    engine, tmp_path
):
    engine.save(tmp_path)
    shutil.copy(SHIPPED / "linker-static.safetensors", tmp_path / "linker-minilm.safetensors")
    engine.save(tmp_path)
    assert (tmp_path / "linker-minilm.safetensors").exists()

    Engine(with_other_vectors(engine), engine.bicl, engine.linker, None).save(tmp_path)
    assert [path.name for path in tmp_path.glob("linker-minilm.*")] == ["linker-minilm.outdated"]
