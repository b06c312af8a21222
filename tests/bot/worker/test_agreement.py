import asyncio
from types import SimpleNamespace

from tests.bot.memory import eventually
from unbraid.bot.store import encoders
from unbraid.bot.worker.agreement import work_in_agreement


async def test_a_worker_that_fell_back_works_only_while_no_other_has_the_encoder(store):
    working = set()

    def start(name, fallback):
        async def work():
            working.add(name)
            try:
                await asyncio.Future()
            finally:
                working.remove(name)

        engine = SimpleNamespace(fallback=fallback)
        return asyncio.create_task(work_in_agreement(store, work, engine, 0.6))

    async def is_said():
        return await encoders.is_noted(store, "fallen_back")

    async def is_no_longer_said():
        return not await is_said()

    lacking = start("lacking", "no network")
    await eventually(lambda: working == {"lacking"})
    await eventually(is_said)

    whole = start("whole", None)
    await eventually(lambda: working == {"whole"})
    await eventually(is_no_longer_said)

    whole.cancel()
    await eventually(lambda: working == {"lacking"})
    lacking.cancel()
    await asyncio.gather(lacking, whole, return_exceptions=True)
