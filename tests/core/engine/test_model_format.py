"""Model folders of format 1 keep working.

`format-1/` holds a tiny model with random weights, as release 0.1.0 wrote it, and a made-up chat
with the rankings that that release gave. Never write it again with newer code.
"""

import json
from pathlib import Path

import pytest

from unbraid import read_chat
from unbraid.core.engine.engine import Engine
from unbraid.core.engine.ranking import Span
from unbraid.core.engine.weights import read_weights

FOLDER = Path(__file__).with_name("format-1")


def test_a_format_1_model_ranks_as_it_did_but_for_what_later_messages_told_it():
    engine = Engine.load(model=FOLDER, device="cpu")
    messages = read_chat(FOLDER / "chat.jsonl").messages
    ids = [each.id for each in messages]
    (rankings,) = engine.rank([Span(ids, engine.encode(messages), 0, len(ids))])
    recorded = map(json.loads, (FOLDER / "chat.jsonl").read_text().splitlines())
    # The second message's window now has just two messages. The last one's is as it was.
    tolerances = [1e-3, 0.16, 0.03, 0.03, 0.03, 0.03, 0.03, 5e-3]
    for ranking, row, tolerance in zip(rankings, recorded, tolerances, strict=True):
        assert ranking.opens == pytest.approx(row["opens"], abs=tolerance)
        assert dict(ranking.parents) == pytest.approx(row["parents"], abs=tolerance)


def test_what_that_release_stored_under_the_same_weights_is_worked_out_again():
    assert Engine.load(model=FOLDER, device="cpu").fingerprint != "0a392512815122f2"


def test_a_model_is_saved_under_the_tensor_names_of_format_1(tmp_path):
    Engine.load(model=FOLDER, device="cpu").save(tmp_path)
    for name in ("vocabulary", "bicl", "linker-static"):
        saved, _ = read_weights(tmp_path / f"{name}.safetensors")
        original, _ = read_weights(FOLDER / f"{name}.safetensors")
        assert saved.keys() == original.keys()
