"""Model folders of format 1 keep working. Never write these files again with newer code.

Two releases wrote that format. `releases/` has the `static` linker that each shipped, under its
commit, and a made-up chat. `format-1/` and `format-1-causal/` each hold a tiny model with random
weights as one of them wrote it, and a made-up chat with the rankings that it gave.
"""

import json
import shutil
from pathlib import Path

import pytest
from safetensors import safe_open

from unbraid import read_chat
from unbraid.core.engine.engine import Engine
from unbraid.core.engine.folders import SHIPPED
from unbraid.core.engine.linker import upgrades
from unbraid.core.engine.ranking import Span
from unbraid.trainer.corpus import read_labelled
from unbraid.trainer.figures import figures

HERE = Path(__file__).parent
(CHAT,) = read_labelled(HERE / "releases" / "chat.jsonl")
# What each release's own code scored on that chat.
SCORES = {
    "ff0817f": {"link_f1": 80.2, "one_to_one": 86.5},
    "c0443f0": {"link_f1": 76.5, "one_to_one": 85.8},
}
# And the fingerprint that it gave its tiny model.
TINY = {"format-1": "0a392512815122f2", "format-1-causal": "6d03c96a293fcb92"}


def shortfall(release, folder):
    for name in ("vocabulary", "bicl"):
        shutil.copy(SHIPPED / f"{name}.safetensors", folder)
    shutil.copy(HERE / "releases" / release / "linker-static.safetensors", folder)
    engine = Engine.load(model=folder, encoder="static", device="cpu")
    found = figures([(CHAT, engine.untangle(CHAT.messages))])
    return max(score - found[name] for name, score in SCORES[release].items())


def rankings_of(folder, chat):
    engine = Engine.load(model=folder, encoder="static", device="cpu")
    messages = read_chat(chat).messages
    ids = [each.id for each in messages]
    return engine.rank([Span(ids, engine.encode(messages), 0, len(ids))])[0]


@pytest.mark.parametrize("release", SCORES)
def test_a_released_model_scores_within_three_points_of_what_it_did(release, tmp_path):
    assert shortfall(release, tmp_path) < 3


def test_that_check_fails_when_the_estimates_are_wrong(tmp_path, monkeypatch):
    wrong = {name: (-constant, {}) for name, (constant, _) in upgrades._ESTIMATES.items()}
    monkeypatch.setattr(upgrades, "_ESTIMATES", wrong)
    assert shortfall("ff0817f", tmp_path) > 3


@pytest.mark.parametrize("name", TINY)
def test_a_tiny_model_weighs_the_parents_that_it_did(name):
    chat = HERE / name / "chat.jsonl"
    recorded = map(json.loads, chat.read_text().splitlines())
    for ranking, row in zip(rankings_of(HERE / name, chat), recorded, strict=True):
        assert dict(ranking.parents).keys() == row["parents"].keys()


@pytest.mark.parametrize("name", TINY)
def test_an_old_folder_is_saved_as_format_2_and_then_ranks_the_same(name, tmp_path):
    engine = Engine.load(model=HERE / name, encoder="static", device="cpu")
    assert engine.fingerprint != TINY[name]
    assert engine.look is None  # The shipped look cannot read this folder's own token vectors.
    engine.save(tmp_path)
    with safe_open(tmp_path / "linker-static.safetensors", "pt") as file:
        assert json.loads(file.metadata()["unbraid"])["format"] == 2
    chat = HERE / name / "chat.jsonl"
    assert rankings_of(tmp_path, chat) == rankings_of(HERE / name, chat)
