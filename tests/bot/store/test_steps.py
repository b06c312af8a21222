"""No script holds Redis up for long, however much is erased."""

from datetime import timedelta

import pytest

from tests.bot.memory import GENERAL, SPACE
from unbraid.bot.contract.events import Revision
from unbraid.bot.contract.times import NEVER, now
from unbraid.bot.store import ingest, scripts
from unbraid.bot.store.keys import key
from unbraid.core.message import Message

_LOG = " ".join(f"frame{number}" for number in range(300))


@pytest.mark.parametrize("cause", ["expiry", "opt-out", "deletion"])
async def test_long_messages_are_erased_a_few_at_a_time(store, monkeypatch, cause):
    ids = [str(number) for number in range(60)]
    times = [now() - timedelta(seconds=number) for number in range(60)]
    said = [Revision(Message(*pair, "pager", _LOG)) for pair in zip(ids, times, strict=True)]
    await ingest.put(store, GENERAL, said, 30)
    run, removed = scripts.run, []

    async def counting(*arguments, **options):
        before = await store.call("HLEN", key(GENERAL, "messages"))
        result = await run(*arguments, **options)
        removed.append(before - await store.call("HLEN", key(GENERAL, "messages")))
        return result

    monkeypatch.setattr(scripts, "run", counting)
    if cause == "expiry":
        await ingest.expire(store, GENERAL, now() + timedelta(days=31), 30)
    elif cause == "opt-out":
        await ingest.opt_out(store, SPACE, "pager", NEVER)
    else:
        await ingest.delete(store, GENERAL, ids)
    assert sum(removed) == 60
    assert max(removed) <= 6
