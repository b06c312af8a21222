"""The arguments that several commands take."""

from unbraid.bot.commands import periods
from unbraid.bot.commands.declarations import Argument

REST_OF_LINE = r".+"
NUMBER_WITH_UNIT = r"[0-9]\S*(?: (?:h|hours?|d|days?)\b)?"

SINCE = Argument(
    "since",
    "How far back: 2h, 3d, last week, since monday, or 200 for that many messages",
    periods.parse_period,
    required=False,
    pattern=REST_OF_LINE,
)
SINCE_A_TIME = Argument(
    "since",
    "How far back: 2h, 3d, last week or since monday",
    periods.parse_start,
    required=False,
    pattern=REST_OF_LINE,
)


def on_or_off(description: str) -> Argument:
    """A switch, whose value is True for on."""
    return Argument(
        "state", description, lambda text, _: text.lower() == "on", choices=("on", "off")
    )


def channel_choice(description: str) -> Argument:
    """An optional channel, whose value is its id."""
    return Argument("channel", description, lambda text, _: text, required=False, is_channel=True)


ONLY_CHANNEL = channel_choice("Only this channel")
