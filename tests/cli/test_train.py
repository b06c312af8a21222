import json

import pytest
from typer.testing import CliRunner

from tests.made_up import write_tangle
from unbraid.cli.main import app
from unbraid.core.engine.engine import Engine
from unbraid.core.errors import UnbraidError


def run(*arguments, **environment):
    return (
        CliRunner()
        .invoke(app, list(map(str, arguments)), env=environment, catch_exceptions=False)
        .stdout
    )


def test_a_model_trained_from_nothing_learns_and_resumes_to_the_same_files(tmp_path):
    for part, count in (("train", 700), ("dev", 100)):
        (tmp_path / "corpus" / part).mkdir(parents=True)
        write_tangle(tmp_path / "corpus" / part / "chat.jsonl", count, seed=count)
    model = tmp_path / "model"
    run("train", tmp_path / "corpus", "-o", model)
    unseen = write_tangle(tmp_path / "unseen.jsonl", 200, seed=9)
    assert json.loads(run("evaluate", unseen, UNBRAID_MODEL=str(model)))["link_f1"] > 70

    written = {each: each.read_bytes() for each in model.glob("*.safetensors")}
    run("train", tmp_path / "corpus", "-o", model)
    assert len(written) == 3
    assert all(each.read_bytes() == content for each, content in written.items())


@pytest.mark.parametrize(
    ("labels", "figure"),
    [(("conversation", "parents"), "link_f1"), (("conversation",), "one_to_one"), ((), "top1")],
)
def test_adapting_reports_before_and_after_on_a_held_out_part(tmp_path, engine, labels, figure):
    chat = write_tangle(tmp_path / "chat.jsonl", 300, labels=labels)
    report = run("train", chat, "--adapt", "-o", tmp_path / "model")
    (before, after) = next(
        map(float, line.split()[1:]) for line in report.splitlines() if line.startswith(figure)
    )
    assert after >= before - 10 > 20
    assert Engine.load(model=tmp_path / "model").fingerprint != engine.fingerprint


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["train", "-o", "model"], "use --adapt"),
        (["train", "--adapt", "-o", "model"], "Give more"),
        (["evaluate"], "NAME.gold"),
    ],
)
def test_data_that_cannot_serve_is_refused_with_the_way_out(
    tmp_path, monkeypatch, arguments, complaint
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UnbraidError, match=complaint):
        run(*arguments, write_tangle(tmp_path / "chat.jsonl", 20, labels=()))
