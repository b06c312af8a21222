"""The checks behind `unbraid doctor`. One that fails never stops the next."""

import asyncio
import stat
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from unbraid.adapters.discord import checks as discord_checks
from unbraid.adapters.findings import Finding
from unbraid.adapters.slack import checks as slack_checks
from unbraid.bot.contract.times import now
from unbraid.bot.runtime.settings import Settings
from unbraid.cli.doctor_redis import check_redis
from unbraid.cli.engine import load_engine
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message


def examine(settings: Settings, env_file: Path) -> Iterator[Finding]:
    """Every finding, as soon as it is known."""
    checks: dict[str, Callable[[], list[Finding]]] = {}
    if settings.slack_bot_token or settings.slack_app_token:
        checks["Slack tokens"] = lambda: asyncio.run(slack_checks.check(settings))
    if settings.discord_token:
        checks["Discord token"] = lambda: asyncio.run(discord_checks.check(settings))
    if not checks:
        yield Finding(
            "fail", "Tokens", "none is set: run `unbraid setup slack` or `unbraid setup discord`"
        )
    if env_file.is_file() and stat.S_IMODE(env_file.stat().st_mode) & 0o077:
        yield Finding(
            "warn",
            str(env_file),
            f"other users of this machine can read it: run `chmod 600 {env_file}`",
        )
    checks |= {"Redis": partial(check_redis, settings), "Model": partial(_check_engine, settings)}
    for subject, check in checks.items():
        try:
            yield from check()
        except UnbraidError as error:
            yield Finding("fail", subject, str(error))


def _check_engine(settings: Settings) -> list[Finding]:
    engine = load_engine(settings)
    engine.untangle(
        [Message("1", now(), "ada", "Is it on?"), Message("2", now(), "bo", "@ada yes", ("ada",))]
    )
    weights = f"the weights in {settings.model}" if settings.model else "the shipped weights"
    no_gpu = (
        ", as torch finds no GPU"
        if settings.device == "auto" and engine.device.type == "cpu"
        else ""
    )
    return [
        Finding("ok", "Model", f"{weights} run, with the {settings.encoder} encoder"),
        Finding("ok", "Device", f"{engine.device.type}{no_gpu}"),
    ]
