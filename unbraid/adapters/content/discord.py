"""What a Discord message says, given the fields that Discord's API has for it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

from unbraid.adapters.content.bridges import alias_id
from unbraid.adapters.content.fields import Record, first_string, joined, record, records, string
from unbraid.adapters.content.threads import thread_marks, with_marks
from unbraid.core.message import Message

# The name of a user ("@"), a role ("@&") or a channel ("#") by id. None leaves its token as it is.
NameOf = Callable[[str, str], str | None]

_TOKEN = re.compile(r"<(@!?|@&|#|t:|a?:\w+:|/[^:<>]+:)(\d{1,20})(?::\w)?>")
# A webhook cannot reply, so PluralKit and its like quote the parent in an embed, under a link.
_QUOTED_PARENT = re.compile(r"\**\[[^\]]{1,40}\]\(https://discord\.com/channels/\d+/\d+/(\d+)\)")
_FILE_COMPONENT = "13"


def markup_of(message: Record, *, from_program: bool) -> str:
    """A message's words, cards, forwards and files' names, still with Discord's tokens.

    Link previews are left out, so that a preview's arrival changes nothing.
    """
    parts = [string(message.get("content"))]
    for snapshot in records(message.get("message_snapshots")):
        parts.append(markup_of(record(snapshot.get("message")), from_program=True))
    if from_program or not message.get("content"):
        parts += map(_embed_text, _cards(message))
    parts += _component_texts(message.get("components"))
    parts += _poll_texts(record(message.get("poll")))
    for file in (*records(message.get("attachments")), *records(message.get("sticker_items"))):
        parts.append(f"[{first_string(file, 'filename', 'name') or 'file'}]")
    return joined(parts)


def webhook_author(message: Record, webhook: str, name: str) -> str:
    """The author of a webhook's message: one for each name, unless it is a program's card."""
    is_card = bool(_cards(message) or message.get("components"))
    return webhook if is_card or not name else alias_id(webhook, name)


def quoted_parent(message: Record) -> str | None:
    """The id of the message that a webhook's message answers, if it links to one."""
    for embed in records(message.get("embeds")):
        if link := _QUOTED_PARENT.match(string(embed.get("description"))):
            return link[1] if message.get("content") else None
    return None


def as_forum_post(first: Message, title: str) -> Message:
    """A post's first message. Where its words ask nothing, the title often holds the question."""
    stands_alone = re.search("[?？]", first.text) or title.casefold() in first.text.casefold()
    text = first.text if stands_alone else joined([title, first.text])
    return with_marks(replace(first, text=text, title=title or None), thread_marks(title))


def mentioned_users(markup: str) -> tuple[str, ...]:
    """The ids of the people whom a text mentions, each once, in order."""
    users = [id_ for kind, id_ in _TOKEN.findall(markup) if kind in ("@", "@!")]
    return tuple(dict.fromkeys(users))


def plain_text(markup: str, name_of: NameOf) -> str:
    """Turn Discord's tokens into what a reader saw."""

    def replace(token: re.Match[str]) -> str:
        kind, id_ = token[1].removesuffix("!"), token[2]
        if kind in ("@", "@&", "#"):
            name = name_of(kind, id_)
            return token[0] if name is None else f"{kind[0]}{name}"
        if kind == "t:":
            return f"{datetime.fromtimestamp(min(int(id_), 2**33), UTC):%Y-%m-%d %H:%M} UTC"
        return kind.removesuffix(":") if kind.startswith("/") else kind.removeprefix("a")

    return _TOKEN.sub(replace, markup)


def _cards(message: Record) -> list[Record]:
    """The embeds that a program wrote: neither a link's preview nor a quote of the parent."""
    content = string(message.get("content"))
    cards = []
    for embed in records(message.get("embeds")):
        address, kind = string(embed.get("url")), embed.get("type")
        if kind is None:  # An export does not give the type.
            is_preview = bool(address) and "://" in content and not embed.get("fields")
        else:
            is_preview = kind != "rich" or bool(address and address in content)
        is_quote = _QUOTED_PARENT.match(string(embed.get("description")))
        if not content or not (is_preview or is_quote):
            cards.append(embed)
    return cards


def _embed_text(embed: Record) -> str:
    parts = [string(record(embed.get("author")).get("name"))]
    parts += [string(embed.get("title")), string(embed.get("description"))]
    for field in records(embed.get("fields")):
        # A field must have a name, so a blank one is written as a zero-width space.
        name = string(field.get("name")).strip("\u200b ")
        parts.append(joined([name, string(field.get("value"))], ": "))
    parts.append(string(record(embed.get("footer")).get("text")))
    return joined(parts) or ("[image]" if embed.get("image") else "")


def _component_texts(components: object) -> Iterator[str]:
    """Text displays, files and pictures, however they are nested. Buttons and menus say nothing."""
    for component in records(components):
        yield string(component.get("content"))
        yield from _component_texts(component.get("components"))
        if str(component.get("type")) == _FILE_COMPONENT:
            yield f"[{string(component.get('name')) or 'file'}]"
        for picture in records(component.get("items")):
            yield f"[{string(picture.get('description')) or 'image'}]"


def _poll_texts(poll: Record) -> Iterator[str]:
    yield string(record(poll.get("question")).get("text"))
    for answer in records(poll.get("answers")):
        yield string(record(answer.get("poll_media")).get("text"))
