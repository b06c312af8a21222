"""The health and Prometheus endpoints."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from unbraid.bot.runtime.settings import Settings
from unbraid.bot.store import Store, queue
from unbraid.bot.store.connection import STORE_ERRORS, explain
from unbraid.bot.store.keys import key
from unbraid.bot.telemetry import health, metrics
from unbraid.core.errors import UnbraidError

_PATIENCE_SECONDS = 3


def _application(store: Store) -> web.Application:
    async def check(_: web.Request) -> web.Response:
        if unwell := health.unwell_parts():
            cause = "; ".join(f"{part}: {cause}" for part, cause in unwell.items())
            return web.json_response({"status": "failing", "cause": cause}, status=503)
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                # A write, as a full or read-only Redis still answers a ping.
                await store.call("SET", key("queue", "health"), 1, "EX", 60)
                length, age = await queue.lag(store)
        except (*STORE_ERRORS, TimeoutError) as error:
            return web.json_response({"status": "failing", "cause": explain(error)}, status=503)
        return web.json_response(
            {"status": "ok", "queue_length": length, "queue_lag_seconds": round(age, 3)}
        )

    async def scrape(_: web.Request) -> web.Response:
        length = age = float("nan")
        with suppress(*STORE_ERRORS, TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                length, age = await queue.lag(store)
        metrics.QUEUE_LENGTH.set(length)
        metrics.QUEUE_LAG.set(age)
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    application = web.Application()
    application.add_routes([web.get("/healthz", check), web.get("/metrics", scrape)])
    return application


@asynccontextmanager
async def endpoints(store: Store, settings: Settings) -> AsyncIterator[None]:
    """Serve `/healthz` and `/metrics`. A taken port is an error only if the operator chose it."""
    runner = web.AppRunner(_application(store), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            if settings.http_port:
                await web.TCPSite(runner, settings.http_host, settings.http_port).start()
        except OSError:
            address = f"{settings.http_host}:{settings.http_port}"
            problem = f"cannot listen on {address}: set UNBRAID_HTTP_PORT to a free port, or to 0"
            if settings.model_fields_set & {"http_host", "http_port"}:
                raise UnbraidError(problem) from None
            metrics.log.warning("no health or metrics endpoint; %s", problem)
        yield
    finally:
        await runner.cleanup()
