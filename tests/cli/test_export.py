import asyncio
import csv
import json

import pytest
from typer.testing import CliRunner

from tests.bot.memory import GENERAL, OTHER, running_bot
from unbraid.bot.contract.query import Action
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.store import connect
from unbraid.cli.main import app
from unbraid.core.errors import UnbraidError

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


async def test_an_export_masks_secrets_and_is_inert_in_a_spreadsheet(
    redis_url, engine, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)

    def export(*arguments):
        settings = {"REDIS_URL": redis_url}
        return CliRunner().invoke(app, ["export", *arguments], env=settings, catch_exceptions=False)

    store = await connect(redis_url)
    async with running_bot(store, engine, Settings.model_construct()) as bot:
        text = '=HYPERLINK("https://evil.example") fails in my sheet;=1+1\x1b[2J. How do I fix it?'
        question = await bot.say("ann", text, ago=9, author_name="@SUM(1)")
        answer = await bot.say(
            "bob", f"Run `sheetfix --token {TOKEN}` in Zürich", ago=8, to=question
        )
        await bot.say("cat", "Why does the invoice export time out?", channel=OTHER)
        await bot.say("dan", "Where is my payslip stored?", channel=OTHER, ago=200)
        await bot.ask("optout", user="dan")
        await bot.click(str(Action("answer", GENERAL.id, question.id, answer.id)))
        await bot.click(str(Action("keep", GENERAL.id, question.id)))
        await bot.ask("", channel=OTHER)

        await asyncio.to_thread(export)
        await asyncio.to_thread(export, "sheets", "--format", "csv", "--channel", GENERAL.id)
        with pytest.raises(UnbraidError, match="It has: GENERAL"):
            await asyncio.to_thread(export, "--channel", "general")
    await store.aclose()

    files = {path.name: path.read_text("utf-8-sig") for path in tmp_path.glob("*/*")}
    assert len(files) == 6
    assert not any(TOKEN in text or "payslip" in text or "\x1b" in text for text in files.values())
    solved, waiting = map(json.loads, files["items.jsonl"].splitlines())
    assert (solved["status"], solved["text"], waiting["status"]) == ("solved", text, "unanswered")
    assert json.loads(files["kept.jsonl"])["answer"].startswith("Run `sheetfix")
    week = json.loads(files["stats.jsonl"].splitlines()[0])
    assert (week["asked"], week["solved"]) == (1, 1)
    assert week["median_answer_seconds"] == round((answer.time - question.time).total_seconds())

    for name in ("items.csv", "kept.csv"):
        lines = files[name].splitlines()
        (row,) = csv.DictReader(lines)
        assert row["text"].startswith("'=HYPERLINK")
        assert "Zürich" in row["answer"]
        for delimiter in ",;":
            cells = [cell for each in csv.reader(lines, delimiter=delimiter) for cell in each]
            assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
