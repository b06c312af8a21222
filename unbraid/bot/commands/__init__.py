"""Everything that people ask of the bot, by command, menu or button."""

from unbraid.bot.commands.desk import Desk

__all__ = ["Desk"]
