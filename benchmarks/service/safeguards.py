"""The `unbraid` command, with one safeguard switched off if one is named: `safeguards NAME ROLE`."""

import sys

from unbraid.cli.main import main


async def _nothing(*_: object) -> None:
    return


def _look_before_posting() -> None:
    """A post whose answer was lost is sent again."""
    from unbraid.bot.publishing import outbox

    outbox._Delivery.recover = _nothing


def _read_gaps() -> None:
    """History is read once for each channel, and never after an outage."""
    from unbraid.bot.ingest.backfill import Backfill

    Backfill._is_behind = lambda self, channel, state, since: state.read_until is None


def _check_lease() -> None:
    """A worker writes its results even though its lease has ended."""
    from unbraid.bot.store import rankings
    from unbraid.bot.store.keys import key

    commit = rankings.commit

    async def regardless(store, turn, *results):
        await store.call(
            "SET", key(turn.lease.channel, "lease"), turn.lease.token, "PX", turn.lease.milliseconds
        )
        return await commit(store, turn, *results)

    rankings.commit = regardless


SAFEGUARDS = {
    "look-before-posting": _look_before_posting,
    "read-gaps": _read_gaps,
    "check-lease": _check_lease,
}

if __name__ == "__main__":
    if name := sys.argv.pop(1):
        SAFEGUARDS[name]()
    main()
