"""DiscordChatExporter's JSON: a file for each channel, thread or part of one."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from unbraid.adapters.files import limits
from unbraid.adapters.files.archive import Entry, load_json
from unbraid.adapters.files.chat import Reading
from unbraid.adapters.files.jsontext import Record, record, records, string, values
from unbraid.adapters.files.times import read_times
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

# The exporter writes a type that it has no name for as its number. 0 and 19 are people's; 20 and 23 answer a command.
_NOTICE_TYPE = re.compile(
    r"call|(?:recipient|channel|guild|thread|poll)\w+|(?!(?:0|19|20|23)$)\d+", re.IGNORECASE
)
_RAW_MARKUP = re.compile(r"<@!?(\d+)>|<a?(:\w+:)\d+>")
_MESSAGES_KEY = re.compile(r',\s*"messages"\s*:')
_HEAD_BYTES = 1 << 16


def channel_files(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    """The exporter's files by channel name, each thread's with its channel's. Only their first lines are read."""
    heads = [
        (entry, head)
        for entry in entries
        if entry.path.suffix == ".json" and (head := _head(entry))
    ]
    names = {string(head.get("id")): string(head.get("name")) for _, head in heads}
    files: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry, head in heads:
        parent = string(head.get("categoryId"))
        files[parent if _is_thread(head) and parent in names else string(head.get("id"))].append(
            entry
        )
    taken = [names[key] for key in files]
    return {
        names[key] if taken.count(names[key]) == 1 else f"{names[key]}-{key}": each
        for key, each in files.items()
    }


def read_files(entries: Sequence[Entry], reading: Reading) -> list[Message]:
    """Read a channel with its parts and threads. A thread has the id of the message that it hangs from."""
    exports = [record(each) for each in load_json(entries, reading)]
    has_channel = not all(_is_thread(record(export.get("channel"))) for export in exports)
    messages: list[Message] = []
    for export in exports:
        channel = record(export.get("channel"))
        thread = string(channel.get("id")) if has_channel and _is_thread(channel) else None
        messages += (replace(message, thread=thread) for message in read_export(export, reading))
        limits.check_count(len(messages))
    return messages


def read_export(export: Record, reading: Reading) -> list[Message]:
    """Read one file's messages."""
    found = export.get("messages")
    if not isinstance(found, list):
        raise UnbraidError("'messages' is not a list; export the channel again")
    limits.check_count(len(found))
    channel = string(record(export.get("channel")).get("id"))
    rows = []
    for number, row in enumerate(map(record, found), 1):
        if lacking := next((key for key in ("timestamp", "id") if not string(row.get(key))), None):
            reading.skipped["with no id" if lacking == "id" else "with no time"] += 1
        else:
            rows.append((f"message {number}", row))
    times = read_times([(place, row["timestamp"]) for place, row in rows], reading)
    messages = []
    for (_, row), time in zip(rows, times, strict=True):
        author = record(row.get("author"))
        mentioned = {string(each.get("id")): _name(each) for each in records(row.get("mentions"))}
        spoken = not _NOTICE_TYPE.fullmatch(string(row.get("type")).strip())
        messages.append(
            Message(
                id=string(row["id"]),
                time=time,
                author=string(author.get("id")) or _name(author) or "unknown",
                text=_plain("\n".join(filter(None, _parts(row))), mentioned),
                mentions=tuple(filter(None, mentioned)),
                reply_to=_replied_to(row, channel) if spoken else None,
                bot=author.get("isBot") is True,
                system=not spoken,
                author_name=_name(author) or None,
            )
        )
    return messages


def _parts(row: Record) -> Iterator[str]:
    """A message's words, what it forwards, and its files. An embed beside words is a link's preview."""
    for part in (row, record(row.get("forwardedMessage"))):
        yield (content := string(part.get("content")))
        for embed in [] if content else records(part.get("embeds")):
            yield from (string(embed.get("title")), string(embed.get("description")))
        for each in (*records(part.get("attachments")), *records(part.get("stickers"))):
            yield f"[{string(each.get('fileName')) or string(each.get('name')) or 'file'}]"


def _plain(text: str, names: Mapping[str, str]) -> str:
    """An export made with `--markdown false` keeps Discord's own tokens."""
    return _RAW_MARKUP.sub(lambda token: token[2] or f"@{names.get(token[1]) or token[1]}", text)


def _replied_to(row: Record, channel: str) -> str | None:
    """Forwards and posts from a followed channel carry a reference too, and answer nothing."""
    reference = record(row.get("reference"))
    elsewhere = channel and string(reference.get("channelId")) not in ("", channel)
    if elsewhere or reference.get("type") == "Forward" or row.get("forwardedMessage"):
        return None
    return string(reference.get("messageId")) or None


def _head(entry: Entry) -> Record:
    """The `channel` object, which the exporter writes ahead of the messages."""
    try:
        text = entry.read(_HEAD_BYTES).decode("utf-8-sig", "replace")
        end = _MESSAGES_KEY.search(text)
        return (
            record(record(next(values(text[: end.start()] + "}"))[1]).get("channel")) if end else {}
        )
    except UnbraidError:
        return {}


def _is_thread(channel: Record) -> bool:
    return string(channel.get("type")).endswith("Thread")


def _name(person: Record) -> str:
    return string(person.get("nickname")) or string(person.get("name"))
