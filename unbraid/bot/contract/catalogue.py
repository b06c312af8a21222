"""The subcommands of `/untangle`, for help texts and for platforms that register each one."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Parameter:
    """One argument. A `channel` is passed on as `<#id>`."""

    name: str
    description: str
    required: bool = True
    choices: tuple[str, ...] = ()
    channel: bool = False


@dataclass(frozen=True, slots=True)
class Subcommand:
    """One or two words and their arguments. Its text is the name and the values given, in order, joined by spaces."""

    name: str
    description: str
    parameters: tuple[Parameter, ...] = ()

    @property
    def usage(self) -> str:
        """The form to type."""
        parts = ["/untangle", self.name]
        for parameter in self.parameters:
            word = (
                "#channel"
                if parameter.channel
                else "|".join(parameter.choices) or parameter.name.upper()
            )
            parts.append(word if parameter.required else f"[{word}]")
        return " ".join(parts)


WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")

_SINCE = Parameter(
    "since", "How far back: 2h, 3d, today, yesterday, or 200 for that many messages", required=False
)
_TIME = Parameter("time", "The time of day, such as 09:00")
_ZONE = Parameter("zone", "A time zone, such as Europe/Berlin")
_TARGET = Parameter("channel", "Where to post it, if not here", required=False, channel=True)

SUBCOMMANDS = (
    Subcommand("list", "This channel's conversations", (_SINCE,)),
    Subcommand("catchup", "What you missed in all your channels, and what needs you", (_SINCE,)),
    Subcommand("unanswered", "The open questions, oldest first", (_SINCE,)),
    Subcommand("people", "Who talks to whom", (_SINCE,)),
    Subcommand("digest daily", "Post a digest every day", (_TIME, _ZONE, _TARGET)),
    Subcommand("digest weekdays", "Post a digest from Monday to Friday", (_TIME, _ZONE, _TARGET)),
    Subcommand(
        "digest weekly",
        "Post a digest once a week",
        (Parameter("day", "The day of the week", choices=WEEKDAYS), _TIME, _ZONE, _TARGET),
    ),
    Subcommand(
        "digest every",
        "Post a digest every few hours",
        (
            Parameter("hours", "The hours between digests, such as 6h"),
            Parameter(
                "zone",
                "The time zone whose midnight they count from; UTC if left out",
                required=False,
            ),
            _TARGET,
        ),
    ),
    Subcommand("digest preview", "See the next digest as it stands"),
    Subcommand("digest list", "This channel's digests"),
    Subcommand(
        "digest off",
        "Stop this channel's digests",
        (Parameter("channel", "Stop only the one that goes there", required=False, channel=True),),
    ),
    Subcommand(
        "links",
        "Post a link back when a message answers one far above",
        (Parameter("state", "Whether to post reply links here", choices=("on", "off")),),
    ),
    Subcommand(
        "retention",
        "How long this channel's messages are kept",
        (Parameter("days", "A number of days"),),
    ),
    Subcommand("off", "Stop reading this channel and erase what is stored of it"),
    Subcommand("on", "Read this channel again"),
    Subcommand("optout", "Erase your messages from Unbraid and ignore your future ones"),
    Subcommand("optin", "Let Unbraid read your new messages again"),
    Subcommand("forget", "Erase your messages so far from Unbraid"),
    Subcommand("status", "What Unbraid holds and does here"),
    Subcommand("help", "What Unbraid can do"),
)
