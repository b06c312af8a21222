import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from tests.core.items.chats import chat
from unbraid.core.errors import UnbraidError
from unbraid.core.items import Reader
from unbraid.trainer.reader import trees
from unbraid.trainer.reader.labels import ItemChat, ItemLabel, read_item_chat
from unbraid.trainer.reader.public import read_stretches
from unbraid.trainer.reader.train import ReaderRecipe, adapt_reader, train_reader

THINGS = ["printer", "router", "invoice", "backup", "runner", "mailbox", "laptop", "ledger"]
ENDINGS = {"unanswered": 1, "answered": 2, "solved": 3}


def labelled_chat(name, count=60, importance=None):
    """Made-up asks of each status, news, talk and greetings, a day apart."""
    messages, placements, labels = [], [], []
    for number in range(count):
        thing, minute = THINGS[number % len(THINGS)], 1440 * number
        kind = [*ENDINGS, "news", "talk", None][number % 6]
        label = {
            "opening": [minute],
            "title": thing,
            "importance": importance or 1 + number % 5 // 2,
        }
        if kind in ENDINGS:
            lines = [
                f"ana: How do I reset the {thing} number {number}?",
                f"bo: Hold the button on the {thing} for ten seconds",
                "ana: thanks, that worked",
            ][: ENDINGS[kind]]
            if kind == "unanswered":
                lines += ["bo: no idea, sorry", "ana: still stuck"]
            outcome = [minute + 1] * (kind != "unanswered")
            labels.append(ItemLabel(**label, kind="ask", status=kind, outcome=outcome))
        elif kind:
            verb = "Released today:" if kind == "news" else "I think we overrate the"
            lines = [f"cy: {verb} {thing} version {number}"]
            labels.append(ItemLabel(**label, kind=kind))
        else:
            lines = ["di: good morning"]
        conversation = chat(*lines, minute=minute)
        messages += conversation.messages
        placements += conversation.placements
    return ItemChat(name, tuple(messages), tuple(labels), tuple(placements))


def read(model, labelled):
    return Reader(model).read(labelled.messages, labelled.placements)


def test_numpy_gives_the_odds_that_scikit_learn_does():
    rows = np.random.default_rng(0).normal(size=(500, 4)).astype(np.float32)
    targets = rows[:, 0] * rows[:, 1] > 0
    settings = trees.TreeSettings(trees=20, leaves=8, learning_rate=0.2, least_leaf=5)
    forest = trees.fit_forest(tuple("abcd"), rows, targets, settings, seed=0)
    classifier = HistGradientBoostingClassifier(**trees._options(settings, 0)).fit(rows, targets)
    assert np.allclose(forest.log_odds(rows), classifier.decision_function(rows), atol=1e-4)


def test_a_reader_trained_from_nothing_learns_the_statuses():
    size = trees.TreeSettings(trees=15, leaves=6, learning_rate=0.4, least_leaf=3)
    recipe = ReaderRecipe(folds=2, sizes=dict.fromkeys(ReaderRecipe().sizes, size))
    chats = [labelled_chat(name) for name in "abcd"]
    for at, labelled in enumerate(chats):  # Some questions are no item, so that it learns both.
        kept = [label for number, label in enumerate(labelled.labels) if number % 13 != 3 * at]
        chats[at] = replace(labelled, labels=tuple(kept))
    unseen = labelled_chat("e", 12)
    records = read(train_reader(chats, recipe, lambda _: None), unseen)
    expected = {(label.opening[0], label.status or "discussion") for label in unseen.labels}
    assert len(records) == len(expected) == 10
    assert len(expected & {(record.id, record.status) for record in records}) >= 8


def test_adapting_moves_the_reader_towards_the_labels():
    labelled, shipped = labelled_chat("a", importance=3), Reader.load().model
    adapted = adapt_reader(shipped, [labelled], seed=0)
    before, after = (
        np.mean([record.importance for record in read(model, labelled)])
        for model in (shipped, adapted)
    )
    assert after > before + 1


@pytest.mark.parametrize(
    ("label", "advice"),
    [
        ({"opening": ["9"], "kind": "news"}, "no message '9'"),
        ({"opening": ["1"], "kind": "ask"}, "give the ask a status"),
        ({"opening": ["1"], "kind": "rumour"}, "line 1: kind"),
    ],
)
def test_a_bad_label_is_named(tmp_path, label, advice):
    message = {"id": "1", "time": "2026-03-02T09:00Z", "author": "ana", "text": "hello"}
    (tmp_path / "help.jsonl").write_text(json.dumps(message))
    (tmp_path / "help.items").write_text(json.dumps(label))
    with pytest.raises(UnbraidError, match=advice):
        read_item_chat(tmp_path / "help.jsonl")


def test_a_file_of_labels_names_its_stretch_of_a_public_chat(tmp_path):
    source, labels = tmp_path / "train" / "irc", tmp_path / "labels" / "irc"
    source.mkdir(parents=True)
    labels.mkdir(parents=True)
    messages = [
        {"id": str(n), "time": f"2026-03-02T09:0{n}Z", "author": "ana", "text": f"remark {n}"}
        for n in range(9)
    ]
    (source / "dev-help.jsonl").write_text("\n".join(map(json.dumps, messages)))
    with pytest.raises(UnbraidError, match="holds no SOURCE/CHANNEL-FIRST-COUNT"):
        read_stretches(tmp_path, labels.parent)

    (labels / "dev-help-4-3.items").write_text(json.dumps({"opening": ["5"], "kind": "news"}))
    [stretch] = read_stretches(tmp_path, labels.parent)
    assert [message.id for message in stretch.messages] == ["4", "5", "6"]
    assert stretch.labels[0].opening == ("5",)
