"""What the user docs of release 0.1.0 show keeps working: names, flags, settings, commands, routes.

Only that is pinned. More may be added, and wording, layout and the insides may change.
"""
# The imported fixtures are named again as arguments.
# ruff: noqa: F811

import asyncio
import json
import os
import socket
from dataclasses import fields
from datetime import UTC, datetime
from inspect import signature

import aiohttp
import pytest
import typer
from typer.testing import CliRunner

import unbraid
from tests.bot.conftest import _short_waits, bot, settings, store  # noqa: F401
from tests.bot.memory import controls, eventually, text_of
from tests.standins.running import AllSettings
from unbraid.bot.runtime.service import serve
from unbraid.bot.runtime.settings import Settings
from unbraid.cli.main import app

HELP_CSV = """time,author,text
2024-03-25 09:00,ana,How do I rotate the deploy key on staging?
2024-03-25 09:01,cy,Does anyone know why the invoice export times out on large accounts?
2024-03-25 09:02,bo,@ana run `keys rotate staging` and restart the deploy agent
2024-03-25 09:04,ana,"@bo thanks, that worked"
"""


@pytest.fixture(autouse=True)
def _a_folder_with_the_example_and_no_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "help.csv").write_text(HELP_CSV)
    for name in list(os.environ):
        if name.startswith(("UNBRAID_", "SLACK_", "DISCORD_", "REDIS_")):
            monkeypatch.delenv(name)


def run(command_line):
    result = CliRunner().invoke(app, command_line, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def assert_has(value, names):
    assert not [name for name in names.split() if not hasattr(value, name)]


# The Python API


def test_the_example_that_untangles_a_file():
    chat = unbraid.read_chat("help.csv")
    conversations = unbraid.untangle(chat.messages)
    summaries = unbraid.summarize(conversations)
    network = unbraid.who_answers_whom(conversations)

    assert [(each.status, each.size) for each in summaries] == [("solved", 3), ("unanswered", 1)]
    assert "deploy key" in summaries[0].title
    assert [(tie.author, tie.addressee) for tie in network.ties] == [("ana", "bo"), ("bo", "ana")]

    assert isinstance(chat, unbraid.Chat)
    assert_has(chat, "name messages skipped notes dated")
    assert isinstance(conversations[0], unbraid.Conversation)
    assert_has(conversations[0], "id messages placements")
    assert isinstance(conversations[0].placements[0], unbraid.Placement)
    assert_has(conversations[0].placements[0], "id conversation parent confidence candidates")
    assert isinstance(summaries[0], unbraid.Summary)
    assert_has(summaries[0], "id opening outcome participants started ended importance noise")
    assert isinstance(network, unbraid.Network)
    assert_has(network.ties[0], "replies")
    assert_has(network.people[0], "author name replies people conversations")


def test_the_example_that_follows_a_live_channel():
    stream = unbraid.Stream()
    assert len(stream.extend(unbraid.read_chat("help.csv").messages)) == 4
    text = "@cy the invoice export loads every row at once; set a page size"
    time = datetime(2024, 3, 25, 9, 5, tzinfo=UTC)
    placement = stream.add(unbraid.Message(id="4", time=time, author="dee", text=text))[-1]
    assert (placement.id, placement.conversation, placement.parent) == ("4", "1", "1")
    with pytest.raises(unbraid.UnbraidError):
        stream.add(unbraid.Message("5", time.replace(year=2020), "dee", "too old"))


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("read_chat", "path channel since until timezone dates encoding columns"),
        ("untangle", "messages method encoder device model"),
        ("Stream", "method encoder device model"),
    ],
)
def test_functions_take_their_keywords(name, keywords):
    assert set(keywords.split()) <= set(signature(getattr(unbraid, name)).parameters)


def test_a_message_has_its_fields_in_order():
    names = "id time author text mentions reply_to thread bot system author_name"
    assert [field.name for field in fields(unbraid.Message)][:10] == names.split()
    assert unbraid.Message("1", datetime.now(UTC), "U1", "hi", author_name="Ana").name == "Ana"


# The command line


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("untangle", "--channel --since --until --format -o --timezone --method --encoder"),
        ("untangle", "--device --dates --encoding --columns"),
        ("train", "-o --adapt --unsupervised --seed --encoder --distil --preset --glove"),
        ("evaluate", "--encoder --method"),
        *((name, "") for name in ("run", "gateway", "worker", "scheduler", "demo", "doctor")),
    ],
)
def test_commands_take_their_flags(name, flags):
    command = typer.main.get_command(app).commands[name]
    assert set(flags.split()) <= {flag for option in command.params for flag in option.opts}


@pytest.mark.parametrize("platform", ["slack", "discord"])
def test_setup_knows_each_platform(platform):
    assert platform in run(f"setup {platform} --help").lower()


def test_json_lines_have_their_keys_and_obey_the_chat_formats_replies(tmp_path):
    rows = [
        {"id": "1", "time": "2024-03-25T09:00:00Z", "author": "ana", "text": "Is it down?"},
        {"id": "2", "time": "2024-03-29T09:00:00Z", "author": "bo", "text": "x", "reply_to": "1"},
    ]
    (tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, rows)))
    opener, reply = map(json.loads, run("untangle chat.jsonl --format jsonl").splitlines())
    assert opener["parent"] is None
    shown = {"id": "2", "conversation": "1", "parent": "1", "confidence": 1, "candidates": ["1"]}
    assert {key: reply[key] for key in shown} == shown


@pytest.mark.parametrize(
    ("options", "start"),
    [
        ("-o out.html --since 2024-03-01 --until 2024-03-25", "<!doctype html"),
        ("-o out.md --timezone Europe/Berlin --method bicl --device cpu", "#"),
        ("-o out.txt --format text --method lds --encoder static --dates day-first", ""),
    ],
)
def test_untangle_writes_each_format(tmp_path, options, start):
    run(f"untangle help.csv {options}")
    written = next(tmp_path.glob("out.*")).read_text().lower()
    assert written.startswith(start)
    assert "invoice export" in written


# Settings and routes

SETTINGS = {
    "SLACK_BOT_TOKEN": "xoxb-made-up",
    "SLACK_APP_TOKEN": "xapp-made-up",
    "DISCORD_TOKEN": "made-up",
    "UNBRAID_DISCORD_SHARD_COUNT": "4",
    "UNBRAID_DISCORD_SHARD_ID": "0",
    "UNBRAID_SLACK_API_URL": "http://127.0.0.1:1/slack/",
    "UNBRAID_DISCORD_API_URL": "http://127.0.0.1:1/discord",
    "UNBRAID_DISCORD_GATEWAY_URL": "ws://127.0.0.1:1/",
    "REDIS_URL": "redis://127.0.0.1:1",
    "UNBRAID_DATA_DIR": "data",
    "UNBRAID_RETENTION_DAYS": "20",
    "UNBRAID_BACKFILL_DAYS": "3",
    "UNBRAID_BACKFILL_MESSAGES": "500",
    "UNBRAID_HORIZON_HOURS": "12",
    "UNBRAID_ENCODER": "minilm",
    "UNBRAID_DEVICE": "cpu",
    "UNBRAID_MODEL": "my-model",
    "UNBRAID_MINILM": "my-minilm",
    "UNBRAID_LLM_URL": "http://127.0.0.1:1/v1",
    "UNBRAID_LLM_MODEL": "small",
    "UNBRAID_LLM_API_KEY": "made-up",
    "UNBRAID_LLM_TIMEOUT_SECONDS": "5",
    "UNBRAID_COMMANDS_PER_MINUTE": "10",
    "UNBRAID_LEASE_SECONDS": "20",
    "UNBRAID_HTTP_HOST": "localhost",
    "UNBRAID_HTTP_PORT": "0",
    "UNBRAID_LOG_LEVEL": "DEBUG",
}


@pytest.mark.parametrize("name", SETTINGS)
def test_each_setting_is_read_from_the_environment_and_from_the_env_file(
    name, tmp_path, monkeypatch
):
    def load(values):
        (tmp_path / ".env").write_text("".join(f"{key}={values[key]}\n" for key in values))
        return AllSettings.load().model_dump()

    complete = load(SETTINGS)
    others = SETTINGS | {name: ""}  # an empty value counts as unset
    try:
        without = load(others)
    except unbraid.UnbraidError:  # some settings go in pairs
        without = None
    assert without != complete
    monkeypatch.setenv(name, SETTINGS[name])
    assert load(others) == complete


METRICS = """queue_length queue_lag_seconds job_seconds inference_seconds answer_seconds
    events_total messages_encoded_total messages_set_aside_total posts_total errors_total"""


async def test_a_process_serves_health_and_metrics(redis_url, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    monkeypatch.setenv("REDIS_URL", redis_url)
    monkeypatch.setenv("UNBRAID_HTTP_PORT", str(port))
    serving = asyncio.create_task(serve(Settings.load(), scheduler=True))
    try:
        async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as client:

            async def is_healthy():
                if serving.done():
                    serving.result()
                try:
                    async with client.get("/healthz") as response:
                        return response.status == 200
                except aiohttp.ClientConnectionError:
                    return False

            await eventually(is_healthy)
            async with client.get("/metrics") as response:
                page = await response.text()
    finally:
        serving.cancel()
        await asyncio.wait([serving])
    assert not [name for name in METRICS.split() if f"# TYPE unbraid_{name} " not in page]


# Commands in chat


async def test_the_commands_that_ask(bot):
    await bot.two_talks()
    for command in ("", "list", "30m", "2h", "3d", "1w", "yesterday", "200", "unanswered 1w"):
        assert "invoice export" in await bot.read(command), command
    for command in ("catchup", "catchup 1w", "unanswered"):
        assert "invoice export" in await bot.read(command), command
    assert "deploy key" not in await bot.read("unanswered")
    for command in ("people", "people 1w"):
        assert "bob" in await bot.read(command), command
    assert "30 days" in await bot.read("status")
    assert "unanswered" in await bot.read("help all")
    await bot.say("dan", "Where do I find the travel policy for contractors?")
    assert "travel policy" in await bot.read("today")
    assert not bot.public_text()


async def test_a_conversation_has_its_controls(bot):
    question = await bot.say("ann", "How do I rotate the deploy key on staging?", ago=600)
    await bot.say("bob", "Which staging cluster do you mean?", ago=599, to=question)
    await bot.say("cat", "Why does the invoice export time out for large accounts?", ago=9)
    view = await bot.show(question)
    offered = [each.label for each in controls(view)] + [menu.placeholder for menu in view.menus]
    for label in ("Move", "Split", "Merge", "Rename", "Mark solved", "Make a thread", "Share"):
        assert any(label in each for each in offered), text_of(view)


@pytest.mark.parametrize(
    ("schedule", "shown"),
    [
        ("daily 09:00 Europe/Berlin", "Europe/Berlin"),
        ("weekdays 09:00 Europe/Berlin", "weekday"),
        ("weekly mon 09:00 Europe/Berlin", "Mon"),
        ("every 6h", "6"),
    ],
)
async def test_a_digest_is_scheduled_listed_and_stopped(bot, schedule, shown):
    without = await bot.read("digest list")
    await bot.ask(f"digest {schedule}")
    listed = await bot.read("digest list")
    assert listed != without
    assert shown in listed
    await bot.ask("digest off")
    assert await bot.read("digest list") == without


async def test_a_channels_settings_and_the_digests_preview(bot):
    await bot.two_talks()
    assert "invoice export" in await bot.read("digest preview")
    await bot.ask("retention 17")
    assert "17 days" in await bot.read("status")
    await bot.ask("links on")
    with_links = await bot.read("status")
    await bot.ask("links off")
    assert await bot.read("status") != with_links


@pytest.mark.parametrize(
    ("erase", "resume"), [("forget", None), ("optout", "optin"), ("off", "on")]
)
async def test_the_commands_that_erase_and_resume(bot, erase, resume):
    await bot.say("boss", "Why does the invoice export time out for large accounts?", ago=9)
    assert "invoice export" in await bot.read("")
    await bot.ask(erase)
    if resume:
        await bot.ask(resume)
    await bot.say("boss", "Where do I find the travel policy for contractors?")
    listed = await bot.read("")
    assert "travel policy" in listed
    assert "invoice export" not in listed
