"""Slack, through slack-bolt in Socket Mode."""

from unbraid.adapters.slack.platform import SlackPlatform
from unbraid.bot.contract.platform import Platform
from unbraid.bot.runtime.settings import Settings


def create_platform(settings: Settings) -> Platform:
    """The Slack adapter, not yet connected."""
    return SlackPlatform(settings)
