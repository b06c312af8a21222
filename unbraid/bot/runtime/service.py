"""Any mix of gateways, a worker and a scheduler, in one process."""

from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, aclosing
from datetime import datetime

from unbraid.bot.contract.platform import Platform
from unbraid.bot.contract.tasks import run_until_first_ends
from unbraid.bot.contract.times import now
from unbraid.bot.publishing.scheduler import Scheduler
from unbraid.bot.runtime.gateway import Gateway
from unbraid.bot.runtime.monitor import endpoints
from unbraid.bot.runtime.redis_server import private_redis
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.store import connect
from unbraid.bot.telemetry.metrics import log
from unbraid.bot.worker.inference import Ranker
from unbraid.bot.worker.worker import Worker


async def serve(
    settings: Settings,
    *,
    platforms: Sequence[Platform] = (),
    engine: Ranker | None = None,
    scheduler: bool = True,
    clock: Callable[[], datetime] = now,
) -> None:
    """Run until cancelled, then drain.

    Args:
        settings: Without a `redis_url`, a private Redis runs in the data folder meanwhile.
        platforms: A gateway runs for each.
        engine: A worker runs if one is given.
        scheduler: Whether a scheduler runs.
        clock: The scheduler's clock.
    """
    async with AsyncExitStack() as stack:
        shared = settings.redis_url
        url = (
            shared.get_secret_value()
            if shared
            else stack.enter_context(private_redis(settings.data_dir))
        )
        store = await stack.enter_async_context(aclosing(await connect(url)))
        await stack.enter_async_context(endpoints(store, settings))

        parts = {f"{each.name} gateway": Gateway(store, each, settings).run for each in platforms}
        if engine:
            parts["worker"] = Worker(store, engine, settings).run
        if scheduler:
            parts["scheduler"] = Scheduler(store, settings, clock, private=shared is None).run
        log.info("running: %s", ", ".join(parts))
        await run_until_first_ends(*(run() for run in parts.values()))
