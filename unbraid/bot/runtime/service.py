"""Any mix of gateways, a worker and a scheduler, in one process."""

from collections.abc import Callable, Coroutine, Sequence
from contextlib import AsyncExitStack, aclosing
from datetime import datetime
from functools import partial
from typing import Any

from unbraid.bot.contract.platform import Platform
from unbraid.bot.contract.tasks import run_until_first_ends
from unbraid.bot.contract.times import NEVER, now
from unbraid.bot.publishing.scheduler import Scheduler
from unbraid.bot.runtime.gateway import Gateway
from unbraid.bot.runtime.monitor import endpoints
from unbraid.bot.runtime.redis_keeper import private_store
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.runtime.supervisor import GatewaySupervisor, RunGateway
from unbraid.bot.store import Store, connect
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.store.keys import key
from unbraid.bot.store.timetables import UPKEEP
from unbraid.bot.telemetry.metrics import log
from unbraid.bot.worker.agreement import work_in_agreement
from unbraid.bot.worker.ranking import Ranker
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

    Raises:
        UnbraidError: Redis will not do, or every platform refuses the bot and no stored message
            is left for this process to expire.
    """
    async with AsyncExitStack() as stack:
        if settings.redis_url:
            store = await connect(settings.redis_url.get_secret_value())
            await stack.enter_async_context(aclosing(store))
        else:
            store = await stack.enter_async_context(private_store(settings.data_dir))
        await stack.enter_async_context(endpoints(store, settings))

        async def run_gateway(platform: Platform) -> None:
            await Gateway(store, platform, settings).run()

        async def has_messages_to_expire() -> bool:
            return scheduler and await _may_hold_messages(store)

        gateways: dict[str, RunGateway] = {}
        for platform in platforms:
            gateways[f"{platform.name} gateway"] = partial(run_gateway, platform)
        names = list(gateways)
        parts: list[Callable[[], Coroutine[Any, Any, None]]] = []
        if gateways:
            parts.append(GatewaySupervisor(gateways, has_messages_to_expire).run)
        if engine:
            names += ["worker", "language model"] if settings.llm_url else ["worker"]
            work = partial(_work, store, engine, settings)
            parts.append(partial(work_in_agreement, store, work, engine, settings.lease_seconds))
        if scheduler:
            names.append("scheduler")
            parts.append(Scheduler(store, settings, clock).run)
        log.info("running: %s", ", ".join(names))
        await run_until_first_ends(*(run() for run in parts))


async def _work(store: Store, engine: Ranker, settings: Settings) -> None:
    worker = Worker(store, engine, settings)
    parts = [worker.run()]
    if settings.llm_url:
        from unbraid.bot.worker.reviewer import Reviewer

        parts.append(Reviewer(store, settings, worker.find_records).run())
    await run_until_first_ends(*parts)


async def _may_hold_messages(store: Store) -> bool:
    try:
        for channel, _ in await UPKEEP.due(store, NEVER):
            if await store.call("EXISTS", key(channel, "messages")):
                return True
    except STORE_ERRORS:
        return True
    return False
