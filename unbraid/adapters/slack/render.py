"""Views as Block Kit. Pure."""

import json
import re
from datetime import UTC
from typing import Any, assert_never

from unbraid.adapters import fitting
from unbraid.adapters.slack_markup import escape
from unbraid.bot.contract.home import TABS
from unbraid.bot.contract.view import (
    MAX_LABEL,
    Button,
    ChannelName,
    ChannelPicker,
    Code,
    Inline,
    Link,
    Menu,
    PersonPicker,
    Prompt,
    Quote,
    Section,
    Text,
    View,
    When,
)

Json = dict[str, Any]

FORM = "prompt"
SEARCH = "search box"
MARK = "unbraid_post"

_MAX_BLOCKS = 50
_MAX_SECTION = 3000
# Slack refuses a message's blocks from about 13,000 characters, and does not say how it counts.
_MAX_TOTAL = 12_000
_MAX_HOME_BLOCKS = 100
# Slack's limit is 250 kB.
_MAX_HOME_TOTAL = 60_000

# mrkdwn has no escape for its marks. An underscore within a word is none.
_RISKY = re.compile(r"[*~]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|://")


def fits(view: View) -> bool:
    """Whether Slack would take the view as a message."""
    return _are_within(_blocks(view), _MAX_BLOCKS, _MAX_TOTAL)


def _fits_home(view: View) -> bool:
    return _are_within(_home_blocks(view), _MAX_HOME_BLOCKS, _MAX_HOME_TOTAL)


def _are_within(blocks: list[Json], most_blocks: int, most_characters: int) -> bool:
    for block in blocks:
        for text in (block.get("text", {}), *block.get("elements", ())):
            if text.get("type") == "mrkdwn" and fitting.length(text["text"]) > _MAX_SECTION:
                return False
    size = fitting.length(json.dumps(blocks, ensure_ascii=False, separators=(",", ":")))
    return len(blocks) <= most_blocks and size <= most_characters


def home(view: View) -> Json:
    """A Home tab that shows the view."""
    return {"type": "home", "blocks": _home_blocks(fitting.shrink(view, _fits_home))}


def _home_blocks(view: View) -> list[Json]:
    tabs = {"type": "actions", "elements": [_button(tab) for tab in TABS]}
    field = {
        "type": "plain_text_input",
        "action_id": SEARCH,
        "placeholder": _plain("Words, and any of in:#channel from:@name is:solved since:3d", 150),
        "dispatch_action_config": {"trigger_actions_on": ["on_enter_pressed"]},
    }
    label = _plain("Search", 2000)
    search = {"type": "input", "dispatch_action": True, "label": label, "element": field}
    return [tabs, search, {"type": "divider"}, *_blocks(view)]


def message(view: View, key: str | None = None) -> Json:
    """The fields of a message that shows the view, marked with `key` if it is public."""
    blocks = _blocks(fitting.shrink(view, fits)) or [{"type": "section", "text": _plain("", 1)}]
    quiet = {"parse": "none", "unfurl_links": False, "unfurl_media": False}
    fields = {"text": _fallback(view), "blocks": blocks, **quiet}
    if key:
        # Slack may drop metadata whose type the app did not register, so a block's id holds the
        # mark too.
        blocks[0]["block_id"] = f"{MARK}:{key}"
        fields["metadata"] = {"event_type": MARK, "event_payload": {"key": key}}
    return fields


def form(prompt: Prompt, state: str) -> Json:
    """A dialog with one text field. Slack hands `state` back when it is submitted."""
    field = {"type": "plain_text_input", "action_id": FORM, "max_length": prompt.max_length}
    return {
        "type": "modal",
        "callback_id": FORM,
        "private_metadata": state,
        "title": _plain(prompt.title, 24),
        "submit": _plain("Save", 24),
        "blocks": [
            {
                "type": "input",
                "block_id": FORM,
                "label": _plain(prompt.label, 2000),
                "element": field,
            }
        ],
    }


def _blocks(view: View) -> list[Json]:
    blocks: list[Json] = [{"type": "header", "text": _plain(view.title, 150)}] if view.title else []
    blocks += filter(None, map(_section, view.sections))
    menus = [_menu(menu, number) for number, menu in enumerate(view.menus) if menu.options]
    menus += map(_picker, view.pickers)
    if menus:
        blocks.append({"type": "actions", "elements": menus})
    if view.buttons:
        blocks.append({"type": "actions", "elements": [_button(button) for button in view.buttons]})
    return blocks


def _section(section: Section) -> Json | None:
    if not (
        marked := "\n".join(fitting.marked_line(line, _span) for line in section.lines).strip()
    ):
        return None
    # Without `verbatim`, Slack turns bare addresses into links and a bare @here into a ping.
    text = {"type": "mrkdwn", "text": marked, "verbatim": True}
    return (
        {"type": "context", "elements": [text]}
        if section.minor
        else {"type": "section", "text": text}
    )


def _span(span: Inline) -> str:
    match span:
        case Text() | Quote():
            bold = "*" if span.bold else ""
            return fitting.inert(
                span.text, risky=_RISKY, plain=_escape_plain, code=escape, bold=bold
            )
        case Code():
            return f"`{_escape_plain(fitting.one_line(span.text))}`"
        case Link():
            return f"<{escape(span.url)}|{escape(span.label)}>"
        case When():
            fallback = f"{span.time.astimezone(UTC):%d %b %H:%M} UTC"
            return f"<!date^{int(span.time.timestamp())}^{{date_short_pretty}} {{time}}|{fallback}>"
        case ChannelName():
            return f"<#{span.id}>"
        case _:
            assert_never(span)


def _escape_plain(text: str) -> str:
    return escape(text).replace("`", fitting.BACKTICK_LOOKALIKE)


def _fallback(view: View) -> str:
    """What a notification shows.

    Slack parses it apart from the blocks, so it holds the bot's own words alone.
    """
    first = view.sections[0].lines[0] if view.sections and view.sections[0].lines else ()
    words = view.title or "".join(span.text for span in first if isinstance(span, Text | Code))
    return escape(fitting.label(words.strip() or "Unbraid", 500))


def _menu(menu: Menu, number: int) -> Json:
    options = [
        {"text": _plain(option.label, MAX_LABEL), "value": option.action} for option in menu.options
    ]
    placeholder = _plain(menu.placeholder, 150)
    return {
        "type": "static_select",
        "action_id": f"menu {number}",
        "placeholder": placeholder,
        "options": options,
    }


def _picker(picker: PersonPicker | ChannelPicker) -> Json:
    element = {"action_id": picker.action, "placeholder": _plain(picker.placeholder, 150)}
    if isinstance(picker, PersonPicker):
        return {"type": "users_select", **element}
    return {"type": "conversations_select", "filter": {"include": ["public", "private"]}, **element}


def _button(button: Button) -> Json:
    label = _plain(button.label, MAX_LABEL)
    return {"type": "button", "action_id": button.action, "value": button.action, "text": label}


def _plain(text: str, limit: int) -> Json:
    # Slack escapes these three before it measures a label, and shows entities in some labels as
    # they are.
    return {
        "type": "plain_text",
        "text": fitting.label(text.translate(str.maketrans("<>&", "‹›＆")), limit),
    }
