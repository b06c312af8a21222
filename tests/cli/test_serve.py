import asyncio
import os
import signal
import subprocess
import sys
from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from tests.standins import stand_in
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


def test_the_demo_prints_the_made_up_chats_digest_and_never_touches_the_operators_redis(
    monkeypatch,
):
    monkeypatch.setenv("REDIS_URL", "not even a URL")
    digest = unbraid("demo").partition("Digest")[2]
    assert "30 messages" in digest
    assert "sandbox account" in digest.partition("Still unanswered")[2]


def test_the_demo_takes_any_ids_and_says_when_there_is_nothing_to_tell(tmp_path):
    chat = tmp_path / "chat.jsonl"
    chat.write_text(
        '{"id": "a b|c", "time": "1999-01-01T00:00Z", "author": "ann", '
        '"text": "hi all", "reply_to": "x y"}\n'
    )
    assert "No digest" in unbraid("demo", str(chat))


@pytest.mark.parametrize(
    ("command", "way_out"), [("run", "unbraid setup slack"), ("worker", "set REDIS_URL")]
)
def test_a_missing_setting_is_named_with_the_way_out(command, way_out):
    with pytest.raises(UnbraidError, match=way_out):
        unbraid(command)


@pytest.mark.parametrize("command", ["run", "gateway"])
async def test_a_process_serves_both_platforms_and_ends_cleanly_on_sigterm(
    command, redis_url, tmp_path
):
    """`run` leaves no private Redis behind, and `gateway` does without torch."""
    script = "import sys; from unbraid.cli.main import main; main()"
    own = {"UNBRAID_DATA_DIR": str(tmp_path), "UNBRAID_HTTP_PORT": "0"}
    if command == "gateway":
        script, own["REDIS_URL"] = (
            script.replace(";", "; sys.modules['torch'] = None;", 1),
            redis_url,
        )
    async with stand_in("slack") as slack, stand_in("discord") as discord:
        environment = os.environ | slack.environment | discord.environment | own
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-c", script, command, env=environment, stderr=subprocess.PIPE
        )
        log = ""
        try:
            while log.count("connected to") < 2:
                line = await process.stderr.readline()
                assert line, log
                log += line.decode()
        finally:
            process.send_signal(signal.SIGTERM)
            log += (await process.communicate())[1].decode()
    assert process.returncode == 0
    assert "ERROR" not in log
    assert "Traceback" not in log
    assert not list(tmp_path.glob("*.sock"))


def test_the_version_is_the_packages():
    assert unbraid("--version") == f"unbraid {version('unbraid')}\n"
