"""The checks behind `unbraid doctor`. One that fails never stops the next."""

import asyncio
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from unbraid.adapters.adapter import Adapter
from unbraid.adapters.findings import Finding
from unbraid.adapters.registry import configured_adapters, setup_advice
from unbraid.adapters.round_trip import round_trip
from unbraid.bot.contract.times import now
from unbraid.bot.runtime.settings import Settings
from unbraid.cli.doctor_language_model import check_language_model
from unbraid.cli.doctor_redis import check_redis
from unbraid.cli.doctor_settings import check_settings
from unbraid.cli.engine import load_engine
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message


def examine(channel_id: str | None) -> Iterator[Finding]:
    """Every finding, as soon as it is known. With a channel's id, a round trip is made there."""
    settings = Settings.load()
    yield from check_settings()
    configured = configured_adapters()
    if not configured:
        yield Finding("fail", "Tokens", f"none is set: {setup_advice()}")

    checks: dict[str, Callable[[], list[Finding]]] = {}
    for adapter, own_settings in configured:
        subject = f"{adapter.name.title()} token{'s' if len(adapter.tokens) > 1 else ''}"
        checks[subject] = partial(_check_platform, adapter, own_settings)
    checks["Redis"] = partial(_check_storage, settings)
    checks["Model"] = partial(_check_engine, settings)
    if settings.llm_url:
        checks["Language model"] = partial(check_language_model, settings)
    if channel_id is not None:
        checks["Round trip"] = partial(_check_channel, configured, channel_id.strip())

    for subject, check in checks.items():
        try:
            yield from check()
        except UnbraidError as error:
            yield Finding("fail", subject, str(error))


def _check_platform(adapter: Adapter[Any], settings: Settings) -> list[Finding]:
    return asyncio.run(adapter.check(settings))


def _check_channel(configured: list[tuple[Adapter[Any], Any]], channel_id: str) -> list[Finding]:
    for adapter, settings in configured:
        if adapter.channel_id.fullmatch(channel_id):
            return asyncio.run(round_trip(adapter.probe(settings, channel_id)))
    raise UnbraidError(
        f"{channel_id!r} is not the ID of a channel on a platform that has tokens: "
        "copy the channel's link, and give its last part"
    )


def _check_storage(settings: Settings) -> list[Finding]:
    settings.require_place_for_data()
    return check_redis(settings)


def _check_engine(settings: Settings) -> list[Finding]:
    engine = load_engine(settings)
    question = Message("1", now(), "ada", "Is it on?")
    answer = Message("2", now(), "bo", "@ada yes", ("ada",))
    engine.untangle([question, answer])
    weights = f"the weights in {settings.model}" if settings.model else "the shipped weights"
    device = engine.device.type
    if settings.device == "auto" and device == "cpu":
        device += ", as torch finds no GPU"
    model = Finding("ok", "Model", f"{weights} run, with the {settings.encoder} encoder")
    if engine.fallback:
        model = Finding("warn", "Model", engine.fallback)
    return [model, Finding("ok", "Device", device)]
