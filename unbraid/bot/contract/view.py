"""What the bot says, before any platform's markup.

No string here holds markup: adapters escape all of them.
"""

from dataclasses import dataclass
from datetime import datetime

MAX_ACTION = 100
MAX_LABEL = 75
MAX_OPTIONS = 25
MAX_BUTTONS = 5
MAX_MENUS = 4
MAX_SECTIONS = 20
# The one action that an adapter carries out itself. See `Service.mention`.
RUN_MENTION = "mention"


@dataclass(frozen=True, slots=True)
class Text:
    """The bot's own words."""

    text: str
    bold: bool = False


@dataclass(frozen=True, slots=True)
class Quote:
    """People's words or names, on one line.

    They must never ping, unfurl, form a link or run as markup.
    """

    text: str
    bold: bool = False


@dataclass(frozen=True, slots=True)
class Code:
    """A command to type, in the bot's own words."""

    text: str


@dataclass(frozen=True, slots=True)
class Link:
    """A link to a permalink, which must not unfurl. The label is the bot's own words."""

    label: str
    url: str


@dataclass(frozen=True, slots=True)
class When:
    """A date and time, shown in the reader's own time zone."""

    time: datetime


@dataclass(frozen=True, slots=True)
class ChannelName:
    """A channel of the same space, shown by its name."""

    id: str


Inline = Text | Quote | Code | Link | When | ChannelName
Line = tuple[Inline, ...]


@dataclass(frozen=True, slots=True)
class Section:
    """Lines that stand together, set apart from the next section.

    `minor` ones may be shown smaller.
    """

    lines: tuple[Line, ...]
    minor: bool = False


@dataclass(frozen=True, slots=True)
class Button:
    """A button or a menu's option. Its label is plain text and may hold people's words.

    Choosing it passes `action` to `Service.act`. No two actions of a view are equal.
    """

    label: str
    action: str


@dataclass(frozen=True, slots=True)
class Menu:
    """A drop-down list of at least one option."""

    placeholder: str
    options: tuple[Button, ...]


@dataclass(frozen=True, slots=True)
class PersonPicker:
    """The platform's own list of people. It counts as one of a view's menus.

    Choosing one passes `action` and their id to `Service.act`.
    """

    placeholder: str
    action: str


@dataclass(frozen=True, slots=True)
class ChannelPicker:
    """Likewise, the platform's own list of channels."""

    placeholder: str
    action: str


@dataclass(frozen=True, slots=True)
class View:
    """One post or private answer, within the limits above.

    The title is the bot's own words, and may be empty.
    """

    title: str
    sections: tuple[Section, ...]
    menus: tuple[Menu, ...] = ()
    buttons: tuple[Button, ...] = ()
    pickers: tuple[PersonPicker | ChannelPicker, ...] = ()


@dataclass(frozen=True, slots=True)
class Prompt:
    """A dialog that asks for one line of text."""

    title: str
    label: str
    max_length: int


def notice(*spans: Inline | str) -> View:
    """A view of one line."""
    return View("", (Section((line(*spans),)),))


def line(*spans: Inline | str) -> Line:
    """A line, in which a bare string is the bot's own words."""
    return tuple(Text(span) if isinstance(span, str) else span for span in spans)
