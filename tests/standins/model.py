"""What a stand-in holds, and what a person sees of the bot, in terms that fit both platforms."""

import time
from dataclasses import dataclass, field
from datetime import datetime


@dataclass(eq=False)
class Person:
    id: str
    name: str
    admin: bool = False  # Slack: a workspace admin. Discord: may manage channels.
    bot: bool = False
    guest: bool = False  # Slack only: reads no channel that they were not invited to.
    closed_inbox: bool = False  # Takes no direct messages.


@dataclass(eq=False)
class Channel:
    id: str
    name: str
    space: str  # The workspace or server.
    private: bool
    members: set[str]
    creator: str
    forum: bool = False  # Discord only.
    tags: dict[str, str] = field(default_factory=dict)  # A forum's, by name.
    shared: bool = False  # Slack only: shared with another organisation.
    # Slack only: more fields of its conversation object, such as `properties` or `is_read_only`.
    extra: dict = field(default_factory=dict)
    messages: dict[str, "Said"] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Control:
    """A button, a picker, or one option of a menu."""

    label: str
    action: str
    value: str | None = None
    menu: str | None = None  # The menu's placeholder.
    takes: str = ""  # The platform's type for a picker or a text box, which its user fills.


@dataclass
class Screen:
    """A message of the bot as the platform would show it, with its markup run."""

    text: str = ""
    links: list[tuple[str, str]] = field(default_factory=list)  # Label and address.
    pings: list[str] = field(default_factory=list)
    unfurls: bool = False
    controls: list[Control] = field(default_factory=list)
    payload: dict = field(default_factory=dict, repr=False)
    shown_at: float = field(default_factory=time.monotonic, repr=False)

    def control(self, label: str, menu: str = "") -> Control:
        """The first control whose label holds `label`, in a menu that is named like `menu`."""
        for control in self.controls:
            if (
                label.lower() in control.label.lower()
                and menu.lower() in (control.menu or "").lower()
            ):
                return control
        raise LookupError(
            f"no {label!r} among {[(c.menu, c.label) for c in self.controls]} in:\n{self.text}"
        )


@dataclass(eq=False)
class Said:
    """A message in a channel. `text` is in the platform's markup. The bot's own have a `screen`."""

    id: str
    channel: Channel
    author: Person
    text: str
    time: datetime
    thread: "Said | None" = None
    reply_to: "Said | None" = None
    forward: str | None = None
    file: str | None = None
    notice: bool = False
    extra: dict | None = None  # Merged into its payload last. A value of None removes its key.
    edited: datetime | None = None
    previewed: bool = False
    deleted: bool = False
    screen: Screen | None = None
    replies: list["Said"] = field(default_factory=list, repr=False)
    reactions: dict[str, list[Person]] = field(default_factory=dict, repr=False)

    def with_extra(self, payload: dict) -> dict:
        extra = self.extra or {}
        merged = payload | extra
        return {key: value for key, value in merged.items() if extra.get(key, True) is not None}


@dataclass(eq=False)
class Answer:
    """One use of a command, a menu or a button, and all that only its user was shown for it."""

    channel: Channel | None  # None in a Home tab.
    person: Person
    source: "Answer | Said | None" = None  # What held the button.
    screens: list[Screen] = field(default_factory=list)
    standing: list[Screen] = field(default_factory=list)  # Those that nothing has replaced.
    thread: "str | Said | None" = None  # Where the last was shown. On Slack, the thread's id.
    form: dict | None = None
    acknowledged: bool = False
    uses: int = 0
    asked_at: float = field(default_factory=time.monotonic)

    @property
    def screen(self) -> Screen:
        return self.screens[-1]

    @property
    def text(self) -> str:
        return self.screen.text


class RefusedError(Exception):
    """The platform would refuse this call. `code` is its own name or number for the cause."""

    def __init__(self, code: str | int, detail: str = "", *, status: int = 400):
        super().__init__(f"{code} {detail}".strip())
        self.code, self.detail, self.status = code, detail, status
