"""Slack and Discord on loopback, for the real SDKs to connect to.

`base.StandIn` describes the driver.
"""

from tests.standins.base import StandIn, ago, until
from tests.standins.discord.driver import DiscordStandIn
from tests.standins.faults import Faults
from tests.standins.slack.driver import SlackStandIn
from unbraid.adapters.discord.application import PERMISSIONS
from unbraid.adapters.slack.manifest import MANIFEST

__all__ = [
    "PLATFORMS",
    "DiscordStandIn",
    "Faults",
    "SlackStandIn",
    "StandIn",
    "ago",
    "stand_in",
    "until",
]

PLATFORMS = ("slack", "discord")


def stand_in(platform: str, *, faults: Faults | None = None, rate_limits: bool = True) -> StandIn:
    """A platform on which the bot was installed as `unbraid setup` says.

    Start it with `async with`.
    """
    if platform == "slack":
        return SlackStandIn(MANIFEST, faults=faults, rate_limits=rate_limits)
    return DiscordStandIn(PERMISSIONS.value, faults=faults, rate_limits=rate_limits)
