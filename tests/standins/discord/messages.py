"""Messages, components and commands: what Discord refuses, and what it shows for the rest."""

import re
from datetime import UTC, datetime

from tests.standins.model import Control, RefusedError, Screen

EPHEMERAL = 64
SUPPRESS_EMBEDS = 4

_MARKUP = re.compile(
    r"""\\(?P<escaped>[^\w\s]|_)
    |(?P<ticks>`+)(?P<code>.*?[^`])(?P=ticks)(?!`)
    |\[(?P<label>(?:\\.|[^\]\\])+)\]\(<?(?P<address>https?://[^\s)>]+)>?\)
    |<?(?P<url>(?:https?://|discord\.gg/)[^\s<>]+)>?
    |<t:(?P<time>-?\d+)(?::\w)?>
    |<(?P<sigil>@[!&]?|\#|a?:\w+:|/[\w ]+:)(?P<id>\d+)>
    |(?P<mark>\*\*|__|~~|\|\||\*|(?<!\w)_)(?P<inner>(?:\\.|[^\\])+?)(?P=mark)
    |^(?P<lead>-\#|\#{1,3}|>|>>>|[-*]|\d+\.)[ ]""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_PING = re.compile(r"@(everyone|here)|<@!?(\d+)>|<@&(\d+)>")


def show(message: dict, channel_names: dict[str, str]) -> Screen:
    """Check a message and run its markup."""
    screen = Screen(payload=message)
    content, embeds = message.get("content") or "", message.get("embeds") or []
    if not content and not embeds and not message.get("components"):
        raise RefusedError(50006, "Cannot send an empty message")
    _sized(content, 0, 2000, "content")
    _sized(str(message.get("nonce", "")), 0, 25, "nonce")
    need(len(embeds) <= 10, "more than 10 embeds")
    parts = [_markdown(content, screen, channel_names)]
    suppressed = message.get("flags", 0) & SUPPRESS_EMBEDS
    screen.unfurls = bool(screen.links) and not suppressed
    texts = [text for embed in embeds for text in _embed_texts(embed)]
    _sized("".join(texts), 0, 6000, "all embeds")
    if not suppressed:
        parts += [_markdown(text, screen, channel_names) for text in texts]
    screen.text = "\n".join(filter(None, parts))
    allowed = (message.get("allowed_mentions") or {"parse": ["everyone", "users", "roles"]}).get(
        "parse", []
    )
    for match in _PING.finditer(content):
        if ("everyone", "users", "roles")[match.lastindex - 1] in allowed:
            screen.pings.append(match[match.lastindex])
    _components(message.get("components") or [], screen)
    return screen


def form_inputs(form: dict) -> list[dict]:
    """Check a modal and list its text inputs."""
    _sized(form["title"], 1, 45, "title")
    _sized(form["custom_id"], 1, 100, "custom_id")
    need(1 <= len(form["components"]) <= 5, "1 to 5 components")
    inputs = []
    for holder in form["components"]:
        [field] = holder["components"] if holder["type"] == 1 else [holder["component"]]
        need(field["type"] == 4, "not a text input")
        _sized(holder.get("label") or field.get("label") or "", 1, 45, "label")
        inputs.append(field)
    return inputs


def check_command(command: dict, *, top: bool = True) -> None:
    if top and command.get("type", 1) != 1:
        _sized(command["name"], 1, 32, "name")
        need(
            not command.get("description") and not command.get("options"),
            "a menu command has only a name",
        )
        return
    need(not top or _characters(command) <= 8000, "a command of over 8,000 characters")
    need(bool(re.fullmatch(r"[-_a-z0-9]{1,32}", command["name"])), f"name {command['name']!r}")
    _sized(command.get("description", ""), 1, 100, "description")
    options = command.get("options") or []
    need(len(options) <= 25 and len(command.get("choices") or []) <= 25, "more than 25 options")
    need(len({option["name"] for option in options}) == len(options), "repeated option")
    need(len({option["type"] in (1, 2) for option in options}) <= 1, "subcommands beside options")
    required = [bool(option.get("required")) for option in options]
    need(required == sorted(required, reverse=True), "a required option after an optional one")
    for option in options:
        check_command(option, top=False)


def _characters(command: dict) -> int:
    own = sum(len(str(command.get(key, ""))) for key in ("name", "description", "value"))
    return own + sum(map(_characters, [*command.get("options", ()), *command.get("choices", ())]))


def need(condition: bool, detail: str) -> None:
    if not condition:
        raise RefusedError(50035, f"Invalid Form Body: {detail}")


def _sized(text: str, least: int, most: int, what: str) -> str:
    need(least <= len(text) <= most, f"{what} of {len(text)} characters, not {least} to {most}")
    return text


def _embed_texts(embed: dict) -> list[str]:
    fields = embed.get("fields", [])
    need(len(fields) <= 25, "more than 25 fields")
    texts = [
        _sized(embed.get("title", ""), 0, 256, "title"),
        _sized(embed.get("description", ""), 0, 4096, "text"),
    ]
    for field in fields:
        texts += [
            _sized(field["name"], 1, 256, "field name"),
            _sized(field["value"], 1, 1024, "field value"),
        ]
    texts.append(_sized(embed.get("footer", {}).get("text", ""), 0, 2048, "footer"))
    need(any(text.strip() for text in texts), "an empty embed")
    return texts


def _components(rows: list[dict], screen: Screen) -> None:
    need(len(rows) <= 5, "more than 5 rows")
    ids = [
        _sized(item["custom_id"], 1, 100, "custom_id") for row in rows for item in row["components"]
    ]
    need(len(set(ids)) == len(ids), "repeated custom_id")
    for row in rows:
        kinds = [item["type"] for item in row["components"]]
        need(
            row["type"] == 1 and (kinds in ([3], [5]) or (set(kinds) == {2} and len(kinds) <= 5)),
            f"a row of {kinds}",
        )
        for item in row["components"]:
            if item["type"] == 2:
                screen.controls.append(
                    Control(_sized(item["label"].strip(), 1, 80, "label"), item["custom_id"])
                )
                continue
            if item["type"] == 5:
                placeholder = _sized(item.get("placeholder", ""), 0, 150, "placeholder")
                screen.controls.append(Control(placeholder, item["custom_id"], takes="5"))
                continue
            values = [_sized(option["value"], 1, 100, "value") for option in item["options"]]
            need(1 <= len(set(values)) == len(values) <= 25, "1 to 25 distinct options")
            menu = _sized(item.get("placeholder", ""), 0, 150, "placeholder")
            for option in item["options"]:
                label = _sized(option["label"].strip(), 1, 100, "label")
                screen.controls.append(Control(label, item["custom_id"], option["value"], menu))


def _markdown(source: str, screen: Screen, channel_names: dict[str, str]) -> str:
    def run(match: re.Match) -> str:
        if match["label"] or match["url"]:
            label = match["url"] or _markdown(match["label"], screen, channel_names)
            screen.links.append((label, match["url"] or match["address"]))
            return label
        if match["time"]:
            return f"{datetime.fromtimestamp(int(match['time']), UTC):%d %b %H:%M}"
        if match["sigil"]:
            return match["sigil"] + channel_names.get(match["id"], "someone")
        if match["inner"]:
            return _markdown(match["inner"], screen, channel_names)
        return match["escaped"] or match["code"] or ("" if "#" in match["lead"] else "│ ")

    return _MARKUP.sub(run, source)
