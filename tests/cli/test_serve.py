import os
import signal
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from unbraid.cli.main import app
from unbraid.core.errors import UnbraidError


@pytest.fixture(autouse=True)
def _no_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("UNBRAID_", "SLACK_", "DISCORD_", "REDIS_")):
            monkeypatch.delenv(name)


def unbraid(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).output


def test_the_demo_prints_the_made_up_chats_digest_and_never_touches_the_operators_redis(monkeypatch):
    monkeypatch.setenv("REDIS_URL", "not even a URL")
    digest = unbraid("demo").partition("Digest")[2]
    assert "30 messages" in digest
    assert "sandbox account" in digest.partition("Still unanswered")[2]


def test_the_demo_takes_any_ids_and_says_when_there_is_nothing_to_tell(tmp_path):
    chat = tmp_path / "chat.jsonl"
    chat.write_text(
        '{"id": "a b|c", "time": "1999-01-01T00:00Z", "author": "ann", "text": "hi all", "reply_to": "x y"}\n'
    )
    assert "No digest" in unbraid("demo", str(chat))


@pytest.mark.parametrize(("command", "way_out"), [("run", "unbraid setup slack"), ("worker", "set REDIS_URL")])
def test_a_missing_setting_is_named_with_the_way_out(command, way_out):
    with pytest.raises(UnbraidError, match=way_out):
        unbraid(command)


def test_a_scheduler_process_needs_no_torch_and_ends_cleanly_on_sigterm(redis_url):
    script = "import sys; sys.modules['torch'] = None; from unbraid.cli.main import main; main()"
    environment = os.environ | {"REDIS_URL": redis_url, "UNBRAID_HTTP_PORT": "0"}
    command = [sys.executable, "-c", script, "scheduler"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        assert "running: scheduler" in process.stderr.readline()
        process.send_signal(signal.SIGTERM)
        assert process.stderr.read() == ""
    assert process.returncode == 0
