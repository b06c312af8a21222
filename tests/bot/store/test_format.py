"""Every release must open `format-1.jsonl`: the commands that rebuild a store of the made-up chat. Never remake it."""

import base64
import json
from contextlib import aclosing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.bot.memory import (
    GENERAL,
    OTHER,
    PublicPost,
    eventually,
    everything_in,
    running_bot,
    text_of,
)
from unbraid.bot.contract.events import Deleted, Posted, Revision
from unbraid.bot.contract.platform import RefusedError
from unbraid.bot.contract.view import notice
from unbraid.bot.store import connect
from unbraid.core.message import Message

DUMP = Path(__file__).with_name("format-1.jsonl").read_text("utf-8")
OLD_BUTTON = "open|GENERAL|4||l.BkQE9rHW0Q.BmNzlzfW0Q.0"
THEN = datetime(2026, 3, 10, 12, tzinfo=UTC)


@pytest.mark.parametrize("settings", [{"retention_days": 20_000}], indirect=True)
async def test_a_store_of_format_1_goes_on_working(store, redis_url, engine, settings):
    await store.call("FLUSHALL")
    for command in map(json.loads, DUMP.rstrip().split("\n")):
        await store.call(
            *(
                base64.b64decode(each["base64"]) if isinstance(each, dict) else each
                for each in command
            )
        )

    async with (
        aclosing(await connect(redis_url)) as opened,
        running_bot(opened, engine, settings) as bot,
    ):
        bot.platform.faults["history"] += [RefusedError("No history.")] * 100
        bot.platform.posts["P1"], bot.platform.made = (
            PublicPost(GENERAL, "", notice("ci secrets sync"), None, None),
            1,
        )
        status = await bot.read("status")
        assert "Holding 28 messages" in status
        assert "Reply links are on" in status
        assert "on weekdays at 09:00 Europe/Berlin, to #OTHER" in status

        assert "Slow invoice search [https://chat.example/GENERAL/8]\n✅ Solved" in await bot.read(
            "3650d"
        )
        assert "Lisbon has direct flights" in text_of(await bot.click(OLD_BUTTON))
        assert "dumplings" in text_of(await bot.show(Message("31", THEN, "maya", "")))

        for message in (
            Message("32", THEN, "ravi", "opted out"),
            Message("4", THEN, "tomas", "was deleted"),
        ):
            await bot.gateway.receive(Posted(GENERAL, Revision(message)))
            assert message.text not in await everything_in(store)

        await bot.gateway.receive(Deleted(GENERAL, ("10",)))
        await eventually(lambda: "ci secrets sync" not in bot.public_text())
        assert "staging deploy fails" in bot.public_text()

        await bot.scheduler.fire_digests()
        digest = await eventually(lambda: bot.platform.posts.get("P2"))
        assert digest.channel == OTHER
        assert "nightly backup job" in text_of(digest.view)
