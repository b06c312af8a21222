import json
import os
import re
import subprocess
import sys

import pytest

import unbraid
from unbraid.cli.main import main

LOG = """[09:00] <zoë> How do I rotate the deploy key on staging?
=== cy has joined
a stray line
[09:01] <bo> zoë: run `keys rotate staging` and restart the agent
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run `unbraid untangle` in a folder with a log, and give its exit status and both outputs."""
    monkeypatch.chdir(tmp_path)
    for name in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE", "UNBRAID_MODEL"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "2024-03-25.log").write_text(LOG, encoding="utf-8")

    def untangle(*arguments, file="2024-03-25.log"):
        monkeypatch.setattr(sys, "argv", ["unbraid", "untangle", file, *arguments])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return untangle


@pytest.mark.parametrize("method", ["fused", "bicl", "lds"])
def test_jsonl_is_one_line_for_each_message_and_skips_are_counted_apart(run, method):
    status, out, err = run("--format", "jsonl", "--method", method, "--device", "cpu")
    rows = [json.loads(line) for line in out.splitlines()]
    assert (status, [row["id"] for row in rows], err) == (
        0,
        ["0", "1", "3"],
        "unbraid: Left out, with no time: line 3.\nunbraid: Skipped 1 record: 1 with no time.\n",
    )
    assert rows[0] == {
        "id": "0",
        "conversation": "0",
        "parent": None,
        "confidence": 1.0,
        "candidates": [],
    }
    assert rows[2]["candidates"] == ["0"]


def test_items_are_those_of_find_items_whatever_the_output_files_name(run, tmp_path):
    assert run("--format", "items", "-o", "items.jsonl")[0] == 0
    rows = [json.loads(line) for line in (tmp_path / "items.jsonl").read_text().splitlines()]
    items = unbraid.find_items(unbraid.untangle(unbraid.read_chat("2024-03-25.log").messages))
    assert [(row["opening"], row["status"]) for row in rows] == [("0", items[0].status)]


@pytest.mark.parametrize("form", ["text", "markdown", "items", "html"])
def test_a_pasted_secret_is_in_no_output(run, tmp_path, form):
    (tmp_path / "secret.log").write_text(
        "[09:00] <ana> Why does the login fail with password=hunter2swordfish on staging?\n"
        "[09:01] <bo> ana: it was changed, so try password=tr0ub4dor and restart the agent\n"
    )
    status, out, _ = run("--format", form, file="secret.log")
    assert status == 0
    assert "login fail" in out
    assert not re.search("hunter2|swordfish|tr0ub4dor", out)


@pytest.mark.parametrize(
    ("name", "start"), [("a.HTML", "<!doctype"), ("a.md", "# 2024"), ("a.jsonl", "{"), ("a", "▌")]
)
def test_the_output_files_name_chooses_the_format(run, tmp_path, name, start):
    assert run("-o", name)[:2] == (0, "")
    assert (tmp_path / name).read_text(encoding="utf-8").startswith(start)


def test_colour_is_only_for_a_terminal_that_allows_it(run, monkeypatch):
    monkeypatch.setenv("TERM", "xterm-256color")
    assert "\x1b" not in run()[1]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\x1b[38;5;" in run()[1]
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in run()[1]


@pytest.mark.parametrize("form", ["text", "markdown", "jsonl", "items", "html"])
def test_an_empty_period_is_said_and_is_no_error(run, form):
    status, out, err = run("--since", "2025-01-01", "--format", form)
    assert (status, bool(out)) == (0, form not in ("jsonl", "items"))
    assert "no messages in that period" in err


@pytest.mark.parametrize(
    ("arguments", "file", "complaint"),
    [
        ((), "missing.csv", "missing.csv: no such file"),
        (("-o", "2024-03-25.log"), "2024-03-25.log", "is the chat itself"),
        (("-o", "nowhere/a.html"), "2024-03-25.log", "its folder does not exist"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(run, tmp_path, arguments, file, complaint):
    status, out, err = run(*arguments, file=file)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert complaint in err
    assert (tmp_path / "2024-03-25.log").read_text(encoding="utf-8") == LOG


def test_the_model_named_in_dotenv_is_the_one_loaded(run, tmp_path):
    (tmp_path / ".env").write_text("UNBRAID_MODEL=my-weights\n")
    status, _, err = run()
    assert status == 2
    assert "my-weights" in err


def test_output_is_utf8_in_any_locale(tmp_path):
    (tmp_path / "empty.csv").write_text("time,author,text\n")
    command = [
        sys.executable,
        "-c",
        "from unbraid.cli.main import main; main()",
        "untangle",
        tmp_path / "empty.csv",
    ]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, check=True
    )
    assert done.stdout.decode().startswith("empty · 0 messages")
