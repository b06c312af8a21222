"""The small pieces that every page is built of."""

import re
from collections.abc import Iterable, Sequence

from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import (
    MAX_LABEL,
    MAX_OPTIONS,
    Button,
    ChannelName,
    Inline,
    Line,
    Menu,
    Section,
    line,
)
from unbraid.core.items import clip

# Control characters, and those that would turn the rest of the line around.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_WIDE_GAP = re.compile(" {9,}")


def one_line(text: str, limit: int) -> str:
    """Line breaks stay visible, as joining the lines of a command would change it."""
    lines = [part.strip() for part in text.splitlines()]
    joined = _CONTROLS.sub(" ", " ↵ ".join(filter(None, lines)))
    return clip(_WIDE_GAP.sub(" ", joined), limit)


def menu(placeholder: str, options: Iterable[tuple[str, Action]]) -> tuple[Menu, ...]:
    """A menu of the first options, or none if there are no options."""
    labels: dict[str, str] = {}
    for label, action in options:
        labels.setdefault(str(action), one_line(label, MAX_LABEL) or "…")
    buttons = [Button(label, action) for action, label in labels.items()]
    return (Menu(placeholder, tuple(buttons[:MAX_OPTIONS])),) if buttons else ()


def footnotes(lines: Sequence[Line]) -> tuple[Section, ...]:
    """A minor section, or none if there are no lines."""
    return (Section(tuple(lines), minor=True),) if lines else ()


def channel_names(ids: Sequence[str], most: int) -> Line:
    """The first channels by name, and a count of the rest."""
    names: list[Inline | str] = []
    for channel_id in ids[:most]:
        names += [", ", ChannelName(channel_id)]
    if len(ids) > most:
        names.append(f" and {len(ids) - most} more")
    return line(*names[1:])
