import asyncio
import os
import stat
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.standins import PLATFORMS, stand_in
from tests.standins.discord.guilds import EMBED
from unbraid.bot.runtime.redis_server import private_redis
from unbraid.cli.main import app
from unbraid.core.errors import UnbraidError


@pytest.fixture(params=PLATFORMS)
async def chat(request, tmp_path, monkeypatch):
    """A platform whose addresses, but not its tokens, are in the environment of an empty folder."""
    monkeypatch.chdir(tmp_path)
    for name in [
        name for name in os.environ if name.startswith(("SLACK_", "DISCORD_", "UNBRAID_", "REDIS_"))
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("UNBRAID_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("UNBRAID_ENCODER", "static")
    async with stand_in(request.param) as chat:
        for name, value in chat.environment.items():
            if name.endswith("URL"):
                monkeypatch.setenv(name, value)
        yield chat


on_slack = pytest.mark.parametrize("chat", ["slack"], indirect=True)
on_discord = pytest.mark.parametrize("chat", ["discord"], indirect=True)


def tokens(chat):
    return {name: value for name, value in chat.environment.items() if name.endswith("TOKEN")}


async def unbraid(*arguments, typed=()):
    lines = "".join(f"{line}\n" for line in typed)
    return await asyncio.to_thread(
        CliRunner().invoke, app, arguments, input=lines, catch_exceptions=False
    )


async def set_up(chat):
    return await unbraid("setup", chat.name, typed=tokens(chat).values())


def read_env():
    return Path(".env").read_text(), stat.S_IMODE(Path(".env").stat().st_mode)


def write_env(text):
    Path(".env").write_text(text)
    Path(".env").chmod(0o644)


async def test_setup_prints_the_link_and_saves_the_tokens_for_their_owner_alone(chat):
    write_env(f"# mine\nUNBRAID_RETENTION_DAYS=7\nexport {next(iter(tokens(chat)))}=old")
    result = await set_up(chat)

    assert result.exit_code == 0
    assert {"slack": "apps?new_app=1&manifest_json=", "discord": "permissions=309237730304"}[
        chat.name
    ] in result.output
    assert not any(token in result.output for token in tokens(chat).values())
    saved = "".join(f"{name}={token}\n" for name, token in tokens(chat).items())
    assert read_env() == (f"# mine\nUNBRAID_RETENTION_DAYS=7\n{saved}", 0o600)


@pytest.mark.parametrize("typed", [["wrong", "wrong"], ["two words"], []])
async def test_setup_saves_nothing_that_the_platform_refuses(chat, typed):
    write_env("UNBRAID_RETENTION_DAYS=7\n")
    with pytest.raises(UnbraidError, match="_TOKEN"):
        await unbraid("setup", chat.name, typed=typed)
    assert read_env()[0] == "UNBRAID_RETENTION_DAYS=7\n"


async def test_doctor_passes_a_sound_set_up(chat):
    chat.channel("help")
    await set_up(chat)
    result = await unbraid("doctor")

    assert result.exit_code == 0
    assert {line.split()[0] for line in result.output.splitlines()} == {"ok"}
    assert all(
        word in result.output
        for word in ("#help", "`appendonly yes` is set", "Model", "Device: cpu")
    )
    assert chat.refusals == []


@on_slack
async def test_doctor_warns_that_the_default_encoder_cannot_be_fetched(chat, monkeypatch, tmp_path):
    monkeypatch.delenv("UNBRAID_ENCODER")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    [model] = [line for line in (await unbraid("doctor")).stdout.splitlines() if "Model:" in line]
    assert model.startswith("warn")
    assert ("static encoder" in model, "UNBRAID_MULTILINGUAL" in model) == (True, True)


@on_slack
async def test_doctor_names_each_fault_and_its_cure(chat, redis_url, tmp_path):
    chat.scopes.remove("groups:history")
    assert (await set_up(chat)).exit_code == 1
    write_env(f"{read_env()[0]}REDIS_URL={redis_url}\nUNBRAID_MODEL={tmp_path}\n")
    result = await unbraid("doctor")

    assert result.exit_code == 1
    for cure in (
        "lacks groups:history",
        "/invite @Unbraid",
        "chmod 600",
        "fail  Model",
    ):
        assert cure in result.output


@on_discord
async def test_doctor_names_the_intent_the_permission_and_an_unreachable_redis(chat, tmp_path):
    await set_up(chat)
    chat.content_intent = False
    chat.overwrite(chat.channel("help"), chat.bot.id, deny=EMBED)
    write_env(f"{read_env()[0]}REDIS_URL=unix://{tmp_path}/absent.sock\n")
    result = await unbraid("doctor")

    assert result.exit_code == 1
    for cure in ("Privileged Gateway Intents", "Embed Links in #help", "cannot reach Redis"):
        assert cure in result.output
    assert chat.gateway.identified == 0


@on_slack
async def test_doctor_without_tokens_points_to_setup_and_leaves_a_running_bot_alone(chat, tmp_path):
    with private_redis(tmp_path / "data"):
        result = await unbraid("doctor")
    assert result.exit_code == 1
    assert "unbraid setup slack" in result.output
    assert "ok    Redis: a running Unbraid" in result.output


async def test_doctor_makes_a_round_trip_and_leaves_nothing_behind(chat):
    room = chat.channel("help")
    await set_up(chat)
    result = await unbraid("doctor", "--channel", room.id)

    assert result.exit_code == 0, result.output
    for step in ("post", "see the event", "edit", "read history", "delete"):
        assert f"ok    Round trip, {step}" in result.output
    assert chat.posts(room) == []


@on_slack
async def test_the_round_trip_names_the_step_that_failed(chat, monkeypatch):
    monkeypatch.setattr("unbraid.adapters.round_trip.EVENT_SECONDS", 0.2)
    room, chat.events_are_on = chat.channel("help"), False
    await set_up(chat)
    result = await unbraid("doctor", "--channel", room.id)

    assert result.exit_code == 1
    assert "fail  Round trip, see the event" in result.output
    assert chat.posts(room) == []


@on_discord
async def test_doctor_names_a_mistyped_setting_and_takes_a_token_with_its_quotes(chat, monkeypatch):
    monkeypatch.setenv("DISCORD_TOKEN", f'"{chat.token}"')
    write_env("\ufeffUNBRAID_RETENTION_DAY=3\n")
    result = await unbraid("doctor")
    assert "did you mean UNBRAID_RETENTION_DAYS?" in result.output
    assert "ok    Discord token" in result.output
