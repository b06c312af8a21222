"""Slack's blocks, written in the markup of a message's `text`. Buttons and menus say nothing."""

from unbraid.adapters.content.fields import Record, first_string, joined, record, records, string
from unbraid.adapters.slack_markup import escape

_CONTROLS = ("actions", "context_actions", "input", "button", "overflow")
# Where a block keeps its words, in the order in which Slack shows them.
_TEXT_FIELDS = ("title", "subtitle", "text", "description", "body", "details", "output")
_LIST_FIELDS = ("fields", "elements", "child_blocks", "tasks")
# The inline elements that refer to something: the start of the token, and the field with the id.
_REFERENCES = {
    "user": ("@", "user_id"),
    "channel": ("#", "channel_id"),
    "usergroup": ("!subteam^", "usergroup_id"),
    "broadcast": ("!", "range"),
}


def block_markup(block: Record) -> str:
    """The words of a block or of any part of one. A kind that is new is read by its fields."""
    kind = string(block.get("type"))
    if kind in _CONTROLS:
        return ""
    if kind == "mrkdwn":
        return string(block.get("text"))
    if kind == "image":
        label = string(record(block.get("title")).get("text")) or string(block.get("alt_text"))
        return f"[{escape(label or 'image')}]"
    if kind in ("rich_text_section", "rich_text_quote", "rich_text_preformatted"):
        return _paragraph(block, kind)
    if kind == "rich_text_list":
        return joined(f"• {block_markup(point)}" for point in records(block.get("elements")))
    if isinstance(block.get("rows"), list):
        return joined(_table_row(row) for row in block["rows"])
    parts = [_text_field(block.get(key)) for key in _TEXT_FIELDS]
    for key in _LIST_FIELDS:
        for child in records(block.get(key)):
            is_icon = kind == "context" and child.get("type") == "image"
            parts.append("" if is_icon else block_markup(child))
    return joined(parts)


def _text_field(value: object) -> str:
    return block_markup(value) if isinstance(value, dict) else escape(string(value))


def _table_row(row: object) -> str:
    cells = [block_markup(cell) or escape(str(cell.get("value", ""))) for cell in records(row)]
    return " | ".join(cells) if any(cells) else ""


def _paragraph(block: Record, kind: str) -> str:
    text = "".join(map(_inline, records(block.get("elements")))).rstrip("\n")
    if kind == "rich_text_preformatted":
        return f"```{text}```"
    if kind == "rich_text_quote":
        return joined(f"&gt; {line}" for line in text.split("\n"))
    return text


def _inline(element: Record) -> str:
    kind = string(element.get("type"))
    text = escape(first_string(element, "text", "fallback", "value"))
    if kind in _REFERENCES:
        start, key = _REFERENCES[kind]
        return f"<{start}{escape(string(element.get(key)))}>"
    if kind == "emoji":
        return f":{escape(string(element.get('name')))}:"
    if address := escape(string(element.get("url"))).replace("|", "%7C"):
        return f"<{address}|{text}>" if text else f"<{address}>"
    return f"`{text}`" if record(element.get("style")).get("code") else text
