"""All that a Slack message says: its text, blocks, attachments and files, each said once."""

import re
from collections.abc import Sequence

from unbraid.adapters.content.fields import Record, first_string, joined, record, records, string
from unbraid.adapters.content.slack_blocks import block_markup
from unbraid.adapters.slack_markup import escape
from unbraid.core.words import words

# What Slack itself writes where an app gave no text.
_PLACEHOLDER = re.compile(
    r"\[no preview available\]|this content can['’]t be displayed\.?"
    r"|this message contains interactive elements\.?",
    re.IGNORECASE,
)
# The names that Slack, cameras and clipboards give.
_SAYS_NOTHING = re.compile(
    r"(?:untitled|unnamed|image|img|pxl|dsc|photo|file|document|download|snippet|screen ?shot)?"
    r"(?:[\d _().-]|at|[ap]m){0,40}(?:\.\w{1,5})?",
    re.IGNORECASE,
)
_FILE_ID = re.compile(r"(?<![\w/])F[A-Z0-9]{2,20}(?![\w/])", re.ASCII)
_PREVIEW_FIELDS = ("from_url", "original_url", "is_app_unfurl", "app_unfurl_url", "is_msg_unfurl")


def markup_of(message: Record) -> str:
    """What a message says, still in Slack's markup.

    Link previews are left out, so that a preview's arrival changes nothing.
    """
    body = _without_file_ids(_body(message), message)
    attachments = records(message.get("attachments"))
    parts = [body]
    for attachment in attachments:
        if attachment.get("is_share"):
            parts.append(_shared(attachment))
        elif not _is_preview(attachment, message):
            card = _card(attachment)
            parts.append("" if card == body else card)
    return joined([*parts, *_file_names(message)])


def is_from_app(message: Record) -> bool:
    """Whether an app or a webhook posted a message, in its own name or in a person's."""
    return bool(message.get("bot_id")) or message.get("subtype") == "bot_message"


def has_card(message: Record) -> bool:
    """Whether a message is laid out as programs do, with a header, fields or an attachment."""
    for block in records(message.get("blocks")):
        if block.get("type") in ("header", "actions") or block.get("fields"):
            return True
    for attachment in records(message.get("attachments")):
        is_quote = attachment.get("is_share") or _is_preview(attachment, message)
        if not is_quote and _card(attachment):
            return True
    return False


def _body(message: Record) -> str:
    text = _unless_placeholder(string(message.get("text")))
    blocks = records(message.get("blocks"))
    shown = [block_markup(block) for block in blocks]
    # Slack's own clients write the same words twice, as text and as rich text.
    is_typed = not is_from_app(message) and all(b.get("type") == "rich_text" for b in blocks)
    if text and is_typed and len(text) * 5 >= len(joined(shown)) * 4:
        return text
    return _merged(text, shown)


def _merged(summary: str, parts: Sequence[str]) -> str:
    """A summary for notifications may repeat the parts, be their heading or say something else."""
    whole = joined(parts)
    if not summary or not whole:
        return summary or whole
    in_summary, in_parts = _words(summary), _words(whole)
    if in_parts <= in_summary:
        return summary
    if in_summary <= in_parts:
        return whole
    return joined([summary, *(part for part in parts if not _words(part) <= in_summary)])


def _words(markup: str) -> set[str]:
    return set(words(markup.replace("_", " ")))


def _is_preview(attachment: Record, message: Record) -> bool:
    if any(attachment.get(key) for key in _PREVIEW_FIELDS):
        return bool(message.get("text")) or not is_from_app(message)
    address = first_string(attachment, "title_link", "image_url")
    return bool(address) and not is_from_app(message) and "<http" in string(message.get("text"))


def _shared(attachment: Record) -> str:
    """A message that someone forwarded."""
    blocks = records(attachment.get("blocks"))
    for wrapper in records(attachment.get("message_blocks")):
        blocks += records(record(wrapper.get("message")).get("blocks"))
    body = _body({"text": attachment.get("text"), "blocks": blocks})
    said = joined([body, *_file_names(attachment)])
    return said or _unless_placeholder(string(attachment.get("fallback")))


def _card(attachment: Record) -> str:
    heading = [string(attachment.get(key)) for key in ("pretext", "author_name", "title")]
    body = [string(attachment.get("text"))]
    for field in records(attachment.get("fields")):
        body.append(joined([string(field.get("title")), string(field.get("value"))], ": "))
    body += map(block_markup, records(attachment.get("blocks")))
    footer = string(attachment.get("footer"))
    if any(body):
        return joined([*heading, *body, footer])
    return _merged(_unless_placeholder(string(attachment.get("fallback"))), [*heading, footer])


def _file_names(message: Record) -> list[str]:
    return [f"[{escape(_file_name(file))}]" for file in records(message.get("files"))]


def _file_name(file: Record) -> str:
    """A file that is deleted, or hidden by the free plan's limit, has neither name nor title."""
    name, title = string(file.get("name")), string(file.get("title"))
    if not title or _SAYS_NOTHING.fullmatch(title):
        return name or title or "file"
    if not name or _SAYS_NOTHING.fullmatch(name):
        return title
    if _words(title) <= _words(name.replace(".", " ")) | _words(name):
        return name if "." in name else title
    return f"{title}: {name}"


def _without_file_ids(body: str, message: Record) -> str:
    """Slack writes the id of a canvas or a list where its card is shown."""
    ids = {string(file.get("id")) for file in records(message.get("files"))}
    if ids.isdisjoint(_FILE_ID.findall(body)):
        return body
    return _FILE_ID.sub(lambda found: "" if found[0] in ids else found[0], body).strip()


def _unless_placeholder(text: str) -> str:
    return "" if _PLACEHOLDER.fullmatch(text.strip()) else text
