import asyncio
import json
import sys

import pytest

from tests.standins.language_model import item, refusal
from unbraid.bot.runtime.settings import Settings
from unbraid.cli.doctor_language_model import check_language_model, trial_chat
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


async def test_a_poor_answer_is_not_used_and_that_is_said(run, endpoint):
    _, expected, _ = await run("--format", "items")
    endpoint.read = lambda _: [item([2], "open")]
    _, output, remarks = await run("--llm", "--format", "items")
    assert output == expected
    assert "at odds with what Unbraid's own reader is sure of" in remarks


async def check():
    return await asyncio.to_thread(check_language_model, Settings.load())


def knowing_the_trials_items(question):
    messages, known = trial_chat()
    numbers = {row[-1]: row[0] for row in question["messages"]}
    number_of = {message.id: numbers.get(message.text) for message in messages}
    items = []
    for entry in known:
        if opening := number_of[entry.opening]:
            kind = "news" if entry.status == "discussion" else "ask"
            status = entry.status if entry.answers else "open"
            answer = number_of[min(entry.answers)] if entry.answers else None
            items.append(item([opening], status, answer, kind=kind))
    return items


async def test_doctor_passes_a_good_model_and_fails_one_that_is_worse_than_the_reader(
    run, endpoint
):
    endpoint.read = knowing_the_trials_items
    (finding,) = await check()
    assert finding.level == "ok"
    assert "thinker scores 100 of 100" in finding.text
    assert len(json.loads(endpoint.answered[0]["messages"][1]["content"])["messages"]) == 80

    endpoint.read = lambda question: knowing_the_trials_items(question)[:3]
    (finding,) = await check()
    assert finding.level == "fail"
    assert "own reader scores" in finding.text


async def test_doctor_warns_of_a_small_context(run, endpoint):
    endpoint.read, endpoint.server, endpoint.context = knowing_the_trials_items, "ollama", 2048
    passed, warning = await check()
    assert (passed.level, warning.level) == ("ok", "warn")
    assert "context of 2,048 tokens" in warning.text


async def test_doctor_names_what_failed(run, endpoint):
    endpoint.faults = [refusal(400, "Unsupported value: 'top_k'") for _ in range(5)]
    assert "Unsupported value" in repr(await check())
    endpoint.thinking_tokens = 10**6
    assert "Raise UNBRAID_LLM_OUTPUT_TOKENS" in repr(await check())
