import json
import sys

import pytest

from unbraid.cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run `unbraid search` on a made-up export of three channels."""
    texts = {
        "help": ["How do I rotate the deploy key?", "run `keys rotate` \x1b[2J and restart"],
        "ops": ["The deploy of the wiki fails, why?"],
        "web": ["Who can deploy the shop today?"],
    }
    for name, lines in texts.items():
        records = [
            {"ts": f"171135720{n}.0", "thread_ts": "1711357200.0", "user": f"U{n}", "text": text}
            for n, text in enumerate(lines)
        ]
        (tmp_path / name).mkdir()
        (tmp_path / name / "2024-03-25.json").write_text(json.dumps(records))

    def search(*words):
        monkeypatch.setattr(sys, "argv", ["unbraid", "search", str(tmp_path), *words])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return search


def test_the_named_channels_are_searched_and_a_hit_has_its_answer(run):
    status, out, _ = run("deploy", "keys", "--channel", "help", "--channel", "ops")
    assert status == 0
    assert out.startswith("1. #help · 2024-03-25 09:00")
    assert "nswer from U1: run `keys rotate`" in out
    assert "2. #ops" in out
    assert "#web" not in out
    assert "\x1b" not in out


def test_nothing_found_and_a_bad_filter_are_told_apart(run):
    assert run("xylophone") == (1, "", "unbraid: Nothing was found.\n")
    status, _, error = run("deploy", "in:random")
    assert status == 2
    assert "help, ops" in error


def test_all_channels_are_searched_and_json_lines_have_one_hit_each(run):
    status, out, _ = run("deploy", "keys", "--format", "jsonl")
    first, *others = map(json.loads, out.splitlines())
    assert status == 0
    assert (first["channel"], first["time"]) == ("help", "2024-03-25T09:00:00+00:00")
    assert first["answer"]["text"].startswith("run `keys rotate`")
    assert {(each["channel"], each["answer"]) for each in others} == {("ops", None), ("web", None)}
    assert "\x1b" not in out
