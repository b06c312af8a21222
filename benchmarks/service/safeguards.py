"""The `unbraid` command, with a named safeguard switched off: `safeguards NAME ROLE`.

After SIGUSR1, its engine hangs on the next job.
"""

import signal
import sys
import threading

from unbraid.cli.main import main


async def _nothing(*_: object) -> None:
    return


def _look_before_posting() -> None:
    """A post whose answer was lost is sent again."""
    from unbraid.bot.publishing import delivery

    delivery.Delivery.recover = _nothing


def _read_gaps() -> None:
    """History is read once for each channel, and never after an outage."""
    from unbraid.bot.ingest.backfill import Backfill

    Backfill._is_behind = lambda self, channel, state, since: state.read_until is None


def _check_lease() -> None:
    """A worker writes its results even though its lease has ended."""
    from unbraid.bot.store import rankings
    from unbraid.bot.store.keys import key

    commit = rankings.commit

    async def regardless(store, job, *results):
        await store.call(
            "SET", key(job.lease.channel, "lease"), job.lease.token, "PX", job.lease.milliseconds
        )
        return await commit(store, job, *results)

    rankings.commit = regardless


def _hang_engine(*_: object) -> None:
    from unbraid.core.engine.engine import Engine

    Engine.rank = lambda *_: threading.Event().wait()


SAFEGUARDS = {
    "look-before-posting": _look_before_posting,
    "read-gaps": _read_gaps,
    "check-lease": _check_lease,
}

if __name__ == "__main__":
    signal.signal(signal.SIGUSR1, _hang_engine)
    if name := sys.argv.pop(1):
        SAFEGUARDS[name]()
    main()
