"""`format-1/` holds the reader that c0443f0 shipped. Never write it again."""

from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from tests.core.items.chats import chat
from unbraid.core.errors import UnbraidError
from unbraid.core.items import Reader, find_items, model

FORMAT_1 = Path(__file__).with_name("format-1")
SOLVED = chat(
    "ana: How do I rotate the deploy key on staging?",
    "bo: Run `deployctl keys rotate --env staging` and restart the agent.",
    "ana: Thanks, that was it",
)
OPEN = chat("cy: Does anyone know why the invoice export drops rows?", minute=600)


def test_a_reader_of_format_1_reads_with_its_own_trees():
    reader = Reader.load(FORMAT_1)
    stored = load_file(FORMAT_1 / model.FILE_NAME)
    for name in set(model.FORESTS) - {"waits_on_asker"}:
        assert np.array_equal(reader.model.forests[name].value, stored[f"{name}.value"])
    solved, unanswered = find_items([SOLVED, OPEN], reader)
    assert (solved.status, solved.outcome.message) == ("solved", "1")
    assert (unanswered.status, unanswered.waiting_on) == ("unanswered", "helpers")


def test_it_reads_beside_the_shipped_network(tuned_engine):
    items = find_items([SOLVED, OPEN], Reader.load(FORMAT_1, tuned_engine.multilingual))
    assert [item.status for item in items] == ["solved", "unanswered"]


def test_a_reader_of_a_later_format_is_refused(tmp_path, monkeypatch):
    shipped = Reader.load().model
    with monkeypatch.context() as later_release:
        later_release.setattr(model, "FORMAT", model.FORMAT + 1)
        shipped.save(tmp_path)
    with pytest.raises(UnbraidError, match="Upgrade Unbraid"):
        Reader.load(tmp_path)
