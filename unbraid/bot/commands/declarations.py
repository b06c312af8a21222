"""How a handler declares its name, arguments, help and required access.

The help text, the platforms' registration, the parser and the access check all derive from this.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, Flag, auto

from unbraid.bot.contract.view import Code, Line, Prompt, View, line

Handler = Callable[..., Awaitable[View]]


class Access(Flag):
    """What must hold of the asker and of the channel that a request is about."""

    ANYONE = 0
    READ = auto()
    WRITE = auto()
    WRITE_IN_THREAD = auto()
    MANAGE = auto()
    # The channel's managers may keep corrections to themselves.
    MAY_CORRECT = auto()
    # The asker can post where they asked, which may be another channel.
    POST_HERE = auto()
    CHANNEL_ON = auto()
    # The asker is one of the channel's staff.
    STAFF = auto()

    VIEW = READ | CHANNEL_ON
    CORRECT = VIEW | WRITE | MAY_CORRECT


class HelpSection(Enum):
    """The headings of the help, in order."""

    ASK = "Ask (only you see the answer)"
    DESK = "Run a help desk (only you see the answer)"
    YOURS = "Your own channels and digest"
    DIGESTS = "A channel's digests"
    MANAGE = "For those who manage the channel"
    PRIVACY = "Your own messages"
    ABOUT = "About"


@dataclass(frozen=True, slots=True)
class ParsingContext:
    """What the meaning of an argument may depend on. `timezone` is the asker's, if known."""

    present: datetime
    timezone: str | None
    retention_days: int


@dataclass(frozen=True, slots=True)
class Argument:
    """One typed argument, which the handler takes as a keyword.

    Attributes:
        name: The keyword, and the option's name on Discord.
        description: One line of help.
        parse: From what was typed to the value. It raises `BadArgumentError`.
        required: If not, and it is left out, the handler's default stands.
        pattern: How much of a typed line belongs to it. Where that fails to match, one word does.
        choices: All that may be given, if the list is closed.
        is_channel: Whether it is picked from the platform's channels. `parse` then gets the id.
        max_length: The most characters that a platform lets people type for it.
    """

    name: str
    description: str
    parse: Callable[[str, ParsingContext], object]
    required: bool = True
    pattern: str = r"\S+"
    choices: tuple[str, ...] = ()
    is_channel: bool = False
    max_length: int = 100

    @property
    def usage(self) -> str:
        """How the help writes it."""
        word = "#channel" if self.is_channel else "|".join(self.choices) or self.name.upper()
        return word if self.required else f"[{word}]"


@dataclass(frozen=True, slots=True)
class Command:
    """A subcommand of `/untangle`, whose name is one word or two."""

    name: str
    description: str
    arguments: tuple[Argument, ...]
    section: HelpSection
    access: Access
    handler: Handler

    @property
    def usage(self) -> str:
        """The form to type."""
        return " ".join(["/untangle", self.name, *(argument.usage for argument in self.arguments)])

    @property
    def help(self) -> Line:
        """The form, and what it does."""
        return line(Code(self.usage), f" {self.description}")


@dataclass(frozen=True, slots=True)
class ButtonVerb:
    """What controls with this verb do.

    A `prompt` is a dialog to show first. A verb that `takes_person` is that of a `PersonPicker`.
    """

    name: str
    access: Access
    prompt: Prompt | None
    takes_person: bool
    handler: Handler


@dataclass(frozen=True, slots=True)
class MessageMenu:
    """An entry of every message's menu. Slack knows it by `name`, and Discord by `label`."""

    name: str
    label: str
    description: str
    access: Access
    handler: Handler


@dataclass(frozen=True, slots=True)
class Catalogue:
    """All declarations, each by its name."""

    commands: Mapping[str, Command]
    verbs: Mapping[str, ButtonVerb]
    message_menus: Mapping[str, MessageMenu]


def command(
    name: str,
    description: str,
    arguments: Sequence[Argument] = (),
    *,
    section: HelpSection,
    access: Access,
) -> Callable[[Handler], Command]:
    """Declare a handler that takes the context, then each argument as a keyword."""
    return lambda handler: Command(name, description, tuple(arguments), section, access, handler)


def button(
    verb: str, *, access: Access, prompt: Prompt | None = None, takes_person: bool = False
) -> Callable[[Handler], ButtonVerb]:
    """Declare a handler that takes the context, the action, and what was typed or picked.

    A verb is in posts that people may click years from now, so it is never renamed.
    """
    return lambda handler: ButtonVerb(verb, access, prompt, takes_person, handler)


def message_menu(
    name: str, label: str, description: str, *, access: Access
) -> Callable[[Handler], MessageMenu]:
    """Declare a handler that takes the context and the message's id."""
    return lambda handler: MessageMenu(name, label, description, access, handler)
