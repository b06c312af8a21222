import asyncio
import json
import sys

import pytest

from tests.standins.language_model import refusal
from unbraid.bot.runtime.settings import Settings
from unbraid.cli.language_model import check_language_model
from unbraid.cli.main import main

LOG = """[09:00] <zoe> How do I rotate the <b>deploy</b> key on staging?
[09:01] <bo> zoe: run `keys rotate staging` and restart the agent
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, endpoint):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "2024-03-25.log").write_text(LOG, encoding="utf-8")
    for name, value in endpoint.settings.items():
        monkeypatch.setenv(f"UNBRAID_{name.upper()}", value)

    def until_exit():
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code or 0

    async def untangle(*arguments):
        monkeypatch.setattr(sys, "argv", ["unbraid", "untangle", "2024-03-25.log", *arguments])
        return await asyncio.to_thread(until_exit), *capsys.readouterr()

    return untangle


async def test_a_file_is_sent_only_with_the_flag_and_after_an_estimate(run, endpoint):
    await run()
    assert not endpoint.requests
    status, output, remarks = await run("--llm", "--format", "items")
    found = json.loads(output)
    assert (status, found["status"], found["titled_by_model"]) == (0, "unanswered", True)
    assert remarks.index("Sending 1 request to thinker: about") < remarks.index("took 1,234 tokens")


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
async def test_every_format_says_what_the_model_wrote(run, form):
    _, output, _ = await run("--llm", "--format", form)
    assert "Written by a language model" in output
    assert "Asked: How do I rotate" in output
    assert form == "text" or "<b>deploy" not in output


async def test_a_failing_model_leaves_the_learned_readers_items(run, endpoint):
    _, expected, _ = await run("--format", "items")
    endpoint.faults = [refusal(401)]
    status, output, remarks = await run("--llm", "--format", "items")
    assert (status, output) == (0, expected)
    assert "Check UNBRAID_LLM_API_KEY" in remarks


async def test_a_file_beyond_the_budget_is_refused_before_anything_is_sent(
    run, endpoint, monkeypatch
):
    monkeypatch.setenv("UNBRAID_LLM_DAILY_TOKENS", "100")
    status, _, remarks = await run("--llm")
    assert (status, endpoint.requests) == (2, [])
    assert "raise UNBRAID_LLM_DAILY_TOKENS" in remarks


async def test_doctor_makes_one_call_and_names_what_failed(run, endpoint):
    async def check():
        (finding,) = await asyncio.to_thread(check_language_model, Settings.load())
        return repr(finding)

    assert "read a question in 1,234 tokens" in await check()
    assert len(endpoint.requests) == 1
    endpoint.faults = [refusal(400, "Unsupported value: 'system'") for _ in range(2)]
    assert "Unsupported value" in await check()
    endpoint.thinking_tokens = 10**6
    assert "Raise UNBRAID_LLM_OUTPUT_TOKENS" in await check()
