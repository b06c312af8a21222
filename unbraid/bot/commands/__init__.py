"""Everything that people ask of the bot, by command, menu or button."""
