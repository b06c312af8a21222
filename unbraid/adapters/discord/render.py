"""Views as embeds and components.

An embed holds twice what a plain message can, and nothing in it pings or unfurls.
"""

import re
from typing import assert_never

import discord

from unbraid.adapters import fitting
from unbraid.bot.contract.view import (
    ChannelName,
    Code,
    Inline,
    Link,
    PersonPicker,
    Prompt,
    Quote,
    Section,
    Text,
    View,
    When,
)

_MAX_DESCRIPTION = 4096
_MAX_TOTAL = 6000
_MAX_ROWS = 5
_ROW_BUTTONS = 5
_MAX_OPTIONS = 25
_COLOUR = 0x5B7FA6

# No escape stops Discord from linking an address or an invitation.
_RISKY = re.compile(
    r"://|:/\S|discord(?:app)?\.(?:gg|com|me|new|gift)/|\S@[^\s@]*\.\w", re.IGNORECASE
)
_MARK = re.compile(r"[\\*_~|`\[\]<]")


def fits(view: View) -> bool:
    """Whether Discord would take the view as it is."""
    sizes = [fitting.length(description) for description in _descriptions(view)]
    return (
        max(sizes) <= _MAX_DESCRIPTION
        and sum(sizes) <= _MAX_TOTAL
        and len(view.buttons) <= _ROW_BUTTONS
        and len(view.menus) + len(view.pickers) + bool(view.buttons) <= _MAX_ROWS
        and all(len(menu.options) <= _MAX_OPTIONS for menu in view.menus)
    )


def message(view: View, mark: str | None = None) -> tuple[list[discord.Embed], discord.ui.View]:
    """The embeds and components that show a view.

    `mark` is an address that the post keeps but does not show.
    """
    view = fitting.shrink(view, fits)
    embeds = [
        discord.Embed(description=description, colour=_COLOUR)
        for description in _descriptions(view)
    ]
    embeds[0].url = mark
    components = discord.ui.View(timeout=None)
    menus = [menu for menu in view.menus if menu.options]
    for row, menu in enumerate(menus):
        options = [
            discord.SelectOption(label=fitting.label(o.label, 100), value=o.action)
            for o in menu.options
        ]
        placeholder = fitting.label(menu.placeholder, 150)
        components.add_item(
            discord.ui.Select(
                custom_id=f"menu {row}", placeholder=placeholder, options=options, row=row
            )
        )
    for row, picker in enumerate(view.pickers, len(menus)):
        placeholder = fitting.label(picker.placeholder, 150)
        kind = (
            discord.ui.UserSelect if isinstance(picker, PersonPicker) else discord.ui.ChannelSelect
        )
        components.add_item(kind(custom_id=picker.action, placeholder=placeholder, row=row))
    last_row = len(menus) + len(view.pickers)
    for button in view.buttons:
        label = fitting.label(button.label, 80)
        components.add_item(discord.ui.Button(label=label, custom_id=button.action, row=last_row))
    # discord.py would keep a live view for ever. Clicks are read from the raw interaction, and so
    # outlive a restart.
    components.stop()
    return embeds, components


def form(prompt: Prompt, action: str) -> discord.ui.Modal:
    """A dialog with one text field, whose id is the action."""
    modal = discord.ui.Modal(title=fitting.label(prompt.title, 45), custom_id=action)
    label = fitting.label(prompt.label, 45)
    modal.add_item(
        discord.ui.TextInput(label=label, custom_id="text", max_length=prompt.max_length)
    )
    modal.stop()
    return modal


def _descriptions(view: View) -> list[str]:
    title = _span(Text(fitting.label(view.title, 256), bold=True)) if view.title else ""
    descriptions: list[str] = []
    for part in filter(None, [title, *map(_section, view.sections)]):
        if descriptions and fitting.length(descriptions[-1] + part) + 2 <= _MAX_DESCRIPTION:
            descriptions[-1] += f"\n\n{part}"
        else:
            descriptions.append(part)
    return descriptions or ["…"]


def _section(section: Section) -> str:
    lines = filter(None, (fitting.marked_line(line, _span) for line in section.lines))
    return "\n".join(f"-# {line}" if section.minor else line for line in lines)


def _span(span: Inline) -> str:
    match span:
        case Text() | Quote():
            bold = "**" if span.bold else ""
            return fitting.inert(span.text, risky=_RISKY, plain=_escape, code=str, bold=bold)
        case Code():
            return f"`{fitting.one_line(span.text).replace('`', fitting.BACKTICK_LOOKALIKE)}`"
        case Link():
            return f"[{_escape(span.label)}]({span.url})"
        case When():
            return f"<t:{int(span.time.timestamp())}:f>"
        case ChannelName():
            return f"<#{span.id}>"
        case _:
            assert_never(span)


def _escape(text: str) -> str:
    # discord.py's `escape_markdown` lets a second masked link on a line through.
    return _MARK.sub(r"\\\g<0>", text)
