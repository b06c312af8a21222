"""Everything that people ask of the bot, by command, menu or button."""

from unbraid.bot.commands.router import CommandRouter

__all__ = ["CommandRouter"]
