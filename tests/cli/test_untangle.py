import json
import os
import re
import subprocess
import sys
import zipfile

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

    monkeypatch.setenv("UNBRAID_ENCODER", "static")

    def untangle(*arguments, file="2024-03-25.log", command="untangle"):
        monkeypatch.setattr(sys, "argv", ["unbraid", command, file, *arguments])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return untangle


@pytest.fixture
def export(tmp_path):
    """A Slack export in which each channel's one message has the channel's word in it."""
    lists = {"channels": ["help", "ops", "quiet"], "groups": ["payroll"], "mpims": ["mpdm-a--b-1"]}
    with zipfile.ZipFile(tmp_path / "acme.zip", "w") as archive:
        archive.writestr("users.json", json.dumps([{"id": "U1", "name": "ana"}]))
        for kind, names in lists.items():
            listed = [{"id": f"C{name[:3].upper()}", "name": name} for name in names]
            archive.writestr(f"{kind}.json", json.dumps(listed))
            for name in set(names) - {"quiet"}:
                text = f"Why does the {name[:3]}word job fail every night?"
                said = {"type": "message", "user": "U1", "ts": "1711357200.000100", "text": text}
                archive.writestr(f"{name}/2024-03-25.json", json.dumps([said]))
    return "acme.zip"


def test_a_page_holds_every_public_channel_and_nothing_of_the_others(run, export):
    status, out, err = run("--format", "html", "--slack-url", "acme.slack.com/home", file=export)
    assert status == 0
    assert set(re.findall(r"(\w{3})word job", out)) == {"hel", "ops"}
    assert not re.search("payroll|payword|mpdm", out)
    assert "https://acme.slack.com/archives/CHEL/p1711357200000100" in out
    assert err.startswith("unbraid: Left out, as they are private: ")
    assert "payroll" in err


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_every_channel_that_is_named_is_read_even_a_private_one(run, export, form):
    _, out, err = run("--channel", "payroll", "--channel", "#Ops", "--format", form, file=export)
    assert (set(re.findall(r"(\w{3})word job", out)), err) == ({"pay", "ops"}, "")


@pytest.mark.parametrize("form", ["jsonl", "items"])
def test_the_lines_of_several_channels_say_whose_they_are(run, export, form):
    channels = ["--channel", "ops", "--channel", "help", "--channel", "ops"]
    out = run(*channels, "--format", form, file=export)[1]
    assert [json.loads(line)["channel"] for line in out.splitlines()] == ["ops", "help"]


@pytest.mark.parametrize(
    ("command", "arguments", "complaint"),
    [
        ("untangle", (), "give --channel with one of: help"),
        ("untangle", ("--channel", "nope", "--channel", "ops"), "no channel 'nope'"),
        ("untangle", ("--slack-url", "javascript:alert(1)"), "--slack-url takes"),
        ("demo", ("--channel", "help", "--channel", "ops"), "--channel once"),
    ],
)
def test_no_channel_is_dropped_without_a_word(run, export, command, arguments, complaint):
    status, out, err = run(*arguments, file=export, command=command)
    assert (status, out) == (2, "")
    assert complaint in err


def test_a_terminal_is_shown_each_steps_progress(run, export, monkeypatch):
    monkeypatch.setattr("unbraid.cli.progress._LONG_CHAT", 2)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    err = run("-o", "acme.html", file=export)[2]
    for step in ("Untangling", "questions in", "Indexing"):
        assert re.search(rf"{step} 2 messages[^\r\n]*100%", err)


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
