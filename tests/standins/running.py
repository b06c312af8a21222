"""Pointing Unbraid at a stand-in, and running it for the length of a block."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress

from tests.standins.base import StandIn, until
from unbraid.adapters.discord.settings import DiscordSettings
from unbraid.adapters.registry import load_adapter
from unbraid.adapters.slack.settings import SlackSettings
from unbraid.bot.contract.platform import Platform


class AllSettings(SlackSettings, DiscordSettings):
    """One object for the service and for either adapter."""


def settings_for(chat: StandIn, **more) -> AllSettings:
    """Settings with the stand-in's tokens and addresses, whatever the environment holds."""
    unset = dict.fromkeys(
        ("slack_bot_token", "slack_app_token", "discord_token", "redis_url", "llm_url", "llm_model")
    )
    own = {name.removeprefix("UNBRAID_").lower(): value for name, value in chat.environment.items()}
    return AllSettings(**(unset | own | {"http_port": 0} | more))


def platform_for(chat: StandIn, settings: AllSettings) -> Platform:
    return load_adapter(chat.name).create_platform(settings)


@asynccontextmanager
async def running(work: Coroutine, ready: Callable) -> AsyncIterator[asyncio.Task]:
    """Run some work until the block ends, entering once it is ready.

    Its failure fails the block.
    """
    task = asyncio.create_task(work)
    try:
        await until(lambda: task.done() or ready(), "the bot to connect")
        if task.done():
            task.result()
        yield task
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
