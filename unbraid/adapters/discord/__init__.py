"""Discord, through discord.py."""

from unbraid.adapters.discord.platform import DiscordPlatform
from unbraid.bot.contract.platform import Platform
from unbraid.bot.runtime.settings import Settings


def create_platform(settings: Settings) -> Platform:
    """The Discord adapter, not yet connected."""
    return DiscordPlatform(settings)
