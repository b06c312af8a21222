"""Slack exports: a folder for each channel, a JSON file for each day, and the people in `users.json`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath

from unbraid.adapters import slack_markup
from unbraid.adapters.content.slack_text import markup_of
from unbraid.adapters.files import limits
from unbraid.adapters.files.archive import Entry, file_entry, load_json
from unbraid.adapters.files.chat import Reading
from unbraid.adapters.files.jsontext import Record, record, records, string
from unbraid.adapters.files.times import unix_time
from unbraid.core.message import Message

_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d.*\.json", re.IGNORECASE)
_LABELLED = re.compile(r"<@(\w+)\|([^<>]+)>")
_PEOPLE = ("org_users.json", "users.json")
_CHANNELS = ("channels.json", "groups.json", "mpims.json")


def is_export(entries: Iterable[Entry]) -> bool:
    """Whether a zip or a folder is a workspace, or one channel of it."""
    return any(
        _DAY_FILE.fullmatch(entry.path.name) or entry.path.name == _CHANNELS[0] for entry in entries
    )


def lists_beside(channel_folder: Path) -> list[Entry]:
    """The lists of people and channels in the workspace folder that a channel's folder still lies in."""
    files = (channel_folder.parent / name for name in (*_PEOPLE, *_CHANNELS))
    return [file_entry(file, file.name) for file in files if file.is_file()]


def read_export(
    entries: Sequence[Entry], reading: Reading, beside: Sequence[Entry] = ()
) -> list[Message]:
    """Read one channel, and none of the others."""
    days: defaultdict[PurePosixPath, list[Entry]] = defaultdict(list)
    for entry in entries:
        if _DAY_FILE.fullmatch(entry.path.name):
            days[entry.path.parent].append(entry)
    # An export of several workspaces can hold one name twice.
    uses = Counter(folder.name for folder in days)
    folders = {
        folder.name if uses[folder.name] == 1 else "/".join(folder.parts[1:]): folder
        for folder in days
    }
    channels = {name: days[folder] for name, folder in folders.items()}
    if reading.channel not in channels and (reading.channel or len(channels) != 1):
        # A channel that was silent in the exported period is listed, but has no folder.
        silent = (string(each.get("name")) for each in _listed(entries, _CHANNELS, reading))
        channels = {name: [] for name in silent if name and name not in uses} | channels
    if not channels:
        return []
    found: list[object] = []
    for day in load_json(channels[reading.choose(channels)], reading):
        found += day if isinstance(day, list) else [day]
        limits.check_count(len(found))
    has_lists = any(entry.path.name in _PEOPLE for entry in entries)
    return read_records(found, reading, entries if has_lists else [*beside, *entries])


def read_records(
    found: Sequence[object], reading: Reading, lists: Sequence[Entry] = ()
) -> list[Message]:
    """Read Slack's message records, taking names from the export's lists and then from the records themselves."""
    rows = [_modernised(record(each)) for each in found]
    people = {string(each.get("id")): each for each in _listed(lists, _PEOPLE, reading)}
    names = {key: name for row in rows for key, name in _LABELLED.findall(string(row.get("text")))}
    names |= {
        string(row.get("user")): name
        for row in rows
        if (name := _name(record(row.get("user_profile"))))
    }
    names |= {
        string(each.get("id")): string(each.get("name"))
        for each in _listed(lists, _CHANNELS, reading)
    }
    for key, person in people.items():
        names[key] = _name(record(person.get("profile"))) or _name(person) or names.get(key, "")
    bots = {key for key, person in people.items() if person.get("is_bot") is True} | {"USLACKBOT"}

    messages = []
    for row in rows:
        if row.get("subtype") in ("message_changed", "message_deleted"):
            reading.skipped["noting an edit or a deletion"] += 1
        elif message := _message(row, names, bots):
            messages.append(message)
        else:
            reading.skipped["with no time"] += 1
    return messages


def _message(row: Record, names: Mapping[str, str], bots: set[str]) -> Message | None:
    ts, thread = string(row.get("ts")).strip(), string(row.get("thread_ts")).strip()
    if (time := unix_time(ts)) is None:
        return None
    markup = string(markup_of(row))
    user, bot = string(row.get("user")), string(row.get("bot_id"))
    label = (
        string(row.get("username"))
        or _name(record(row.get("bot_profile")))
        or ("bot" if bot and not user else "")
    )
    spoken = slack_markup.is_spoken(row)
    return Message(
        id=ts,
        time=time,
        author=user or bot or label or "unknown",
        text=slack_markup.plain_text(markup, names),
        mentions=slack_markup.mentioned_users(markup),
        thread=thread if thread and thread != ts else None,
        bot=spoken and (bool(bot) or user in bots or row.get("subtype") == "bot_message"),
        system=not spoken,
        author_name=(user and names.get(user))
        or slack_markup.plain_text(label, names).removeprefix("@")
        or None,
    )


def _modernised(row: Record) -> Record:
    """Until 2018, a comment on a file was a record with its author and words one level down."""
    comment = record(row.get("comment"))
    if row.get("subtype") == "file_comment" and comment:
        return row | {
            "subtype": "",
            "user": comment.get("user"),
            "text": comment.get("comment") or row.get("text"),
        }
    return row


def _listed(entries: Iterable[Entry], names: Sequence[str], reading: Reading) -> list[Record]:
    files = [entry for entry in entries if entry.path.name in names]
    return [each for value in load_json(files, reading) for each in records(value)]


def _name(profile: Record) -> str:
    return next(
        filter(None, (string(profile.get(key)) for key in ("display_name", "real_name", "name"))),
        "",
    )
