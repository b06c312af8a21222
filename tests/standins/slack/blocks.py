"""Block Kit: what Slack refuses, and what it shows for the rest."""

import json
import re
from datetime import UTC, datetime

from tests.standins.model import Control, RefusedError, Screen

# Slack publishes no total for a message's blocks; reports put it near 13,000 characters.
TOTAL = 13_000

_TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_CODE = re.compile(r"```(.+?)```|`([^`\n]+)`", re.DOTALL)
_EMPHASIS = re.compile(r"(?<![^\W_])([*_~])(?=\S)([^\n]+?)(?<=\S)\1(?![^\W_])")
_BARE_URL = re.compile(r"https?://[^\s<>]+")
_BARE_MENTION = re.compile(r"(?<!\w)@(here|channel|everyone)\b")


def show(message: dict) -> Screen:
    """Check a message and run its markup."""
    screen = Screen(payload=message)
    blocks, text = message.get("blocks") or [], message.get("text") or ""
    if not blocks and not text:
        raise RefusedError("no_text")
    if len(text) > 40_000:
        raise RefusedError("msg_too_long")
    _need(len(blocks) <= 50, "more than 50 blocks")
    if len(json.dumps(blocks, ensure_ascii=False, separators=(",", ":"))) > TOTAL:
        raise RefusedError("msg_blocks_too_long")
    _unique([block["block_id"] for block in blocks if "block_id" in block], "block_id")
    fallback = _mrkdwn(
        text, screen, links=message.get("parse") != "none", names=bool(message.get("link_names"))
    )
    screen.text = (
        "\n".join(filter(None, (_block(block, screen) for block in blocks))) if blocks else fallback
    )
    unfurling = message.get("unfurl_links") is not False or message.get("unfurl_media") is not False
    screen.unfurls = bool(screen.links) and unfurling
    return screen


def show_home(view: dict) -> Screen:
    """Likewise for a Home tab."""
    screen, blocks = Screen(payload=view), view["blocks"]
    _need(view.get("type") == "home", "not a Home tab")
    _need(len(blocks) <= 100, "more than 100 blocks")
    if len(json.dumps(view, ensure_ascii=False).encode()) > 250_000:
        raise RefusedError("view_too_large")
    inputs = [block for block in blocks if block["type"] == "input"]
    for block in inputs:
        _need(block.get("dispatch_action") is True, "an input that nothing submits")
        _plain(block["element"].get("placeholder"), 150)
        label = _plain(block.get("label"), 2000)
        screen.controls.append(
            Control(label, block["element"]["action_id"], takes="plain_text_input")
        )
    shown = [_block(block, screen) for block in blocks if block not in inputs]
    screen.text = "\n".join(filter(None, shown))
    return screen


def check_form(view: dict) -> None:
    _need(view.get("type") == "modal", "not a modal")
    for key in ("title", "submit"):
        _plain(view.get(key), 24)
    _need(len(view.get("private_metadata", "")) <= 3000, "private_metadata")
    for block in view["blocks"]:
        _need(
            block["type"] == "input" and block["element"]["type"] == "plain_text_input",
            "not a text input",
        )
        _plain(block.get("label"), 2000)


def _block(block: dict, screen: Screen) -> str:
    match block.get("type"):
        case "divider":
            return ""
        case "header":
            return _plain(block.get("text"), 150)
        case "section":
            text = _text(block.get("text"), 3000, screen)
            if "accessory" in block:
                _element(block["accessory"], screen)
            return text
        case "context":
            _need(1 <= len(block["elements"]) <= 10, "1 to 10 context elements")
            return " ".join(_text(element, 3000, screen) for element in block["elements"])
        case "actions":
            _need(1 <= len(block["elements"]) <= 25, "1 to 25 actions")
            _unique([element.get("action_id") for element in block["elements"]], "action_id")
            for element in block["elements"]:
                _element(element, screen)
            return ""
    raise RefusedError("invalid_blocks", f"unknown block {block.get('type')}")


def _element(element: dict, screen: Screen) -> None:
    action = element.get("action_id", "")
    _need(1 <= len(action) <= 255, "action_id")
    if element["type"] == "button":
        _need(1 <= len(element.get("value", " ")) <= 2000, "button value")
        _need(element.get("style") in (None, "primary", "danger"), "button style")
        screen.controls.append(
            Control(_plain(element.get("text"), 75), action, element.get("value"))
        )
        return
    if element["type"] in ("users_select", "conversations_select"):
        placeholder = _plain(element.get("placeholder"), 150)
        screen.controls.append(Control(placeholder, action, takes=element["type"]))
        return
    _need(element["type"] == "static_select", f"unknown element {element['type']}")
    _need(1 <= len(element["options"]) <= 100, "1 to 100 options")
    _unique([option["value"] for option in element["options"]], "option value")
    menu = _plain(element.get("placeholder"), 150)
    for option in element["options"]:
        _need(1 <= len(option["value"]) <= 150, "option value")
        screen.controls.append(
            Control(_plain(option.get("text"), 75), action, option["value"], menu)
        )


def _plain(text: dict | None, limit: int) -> str:
    _need(text is not None and text.get("type") == "plain_text", "not plain_text")
    _need(
        1 <= len(text["text"]) <= limit, f"text of {len(text['text'])} characters, not 1 to {limit}"
    )
    return _unescape(text["text"])


def _text(text: dict | None, limit: int, screen: Screen) -> str:
    if text is None or text.get("type") != "mrkdwn":
        return _plain(text, limit)
    _need(
        1 <= len(text["text"]) <= limit, f"text of {len(text['text'])} characters, not 1 to {limit}"
    )
    parsed = not text.get("verbatim")
    return _mrkdwn(text["text"], screen, links=parsed, names=parsed)


def _mrkdwn(source: str, screen: Screen, *, links: bool, names: bool) -> str:
    """Run mrkdwn. Code is lifted out while emphasis runs; `<...>` acts even inside code."""

    def token(match: re.Match) -> str:
        target, label = match[1], match[2]
        if target.startswith("!date^"):
            return f"{datetime.fromtimestamp(int(target.split('^')[1]), UTC):%d %b %H:%M}"
        if target[0] in "@!":
            screen.pings.append(target[1:])
        elif target[0] != "#":
            screen.links.append((_unescape(label or target), _unescape(target)))
        return label or target

    def lift(match: re.Match) -> str:
        code.append(match[1] or match[2])
        return "\0"

    bare = _TOKEN.sub("", source)
    if links:
        screen.links += [(url, url) for url in _BARE_URL.findall(bare)]
    if names:
        screen.pings += _BARE_MENTION.findall(bare)
    code: list[str] = []
    text = _CODE.sub(lift, _TOKEN.sub(token, source))
    while (plainer := _EMPHASIS.sub(r"\2", text)) != text:
        text = plainer
    text = re.sub(r"^(?:>|&gt;) ?", "│ ", text, flags=re.MULTILINE)
    return _unescape(re.sub("\0", lambda _: code.pop(0), text))


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _unique(values: list, what: str) -> None:
    _need(len(set(values)) == len(values), f"repeated {what}")


def _need(condition: bool, detail: str) -> None:
    if not condition:
        raise RefusedError("invalid_blocks", detail)
