"""The fault run in short: real processes, a real Redis, and both SDKs on the stand-ins."""

import pytest

from benchmarks.service.faults import CHANCES, Plan, run
from benchmarks.service.mishaps import KINDS


@pytest.fixture(autouse=True)
def _shipped_weights(monkeypatch):
    monkeypatch.delenv("UNBRAID_MODEL", raising=False)
    monkeypatch.setenv("UNBRAID_DEVICE", "cpu")


@pytest.mark.timeout(400)
async def test_after_every_kind_of_fault_nothing_is_lost_doubled_regrouped_or_logged(engine):
    result = await run(
        Plan(50, messages=1200, channels=4, rate=150, rounds=1, copies=1, patience=120), engine
    )
    assert not result.amiss, result.logs
    assert result.struck.keys() >= {*KINDS[Plan.redis], *CHANCES, "drop_after_post"}
    assert "Redis restarted" in result.logs


@pytest.mark.timeout(400)
async def test_the_run_fails_when_a_safeguard_is_off(engine):
    result = await run(
        Plan(messages=50, channels=1, rounds=0, copies=1, without="look-before-posting"), engine
    )
    assert result.amiss.keys() == {"posts doubled"}
