"""Slack's records, and its export: a folder for each channel, with a JSON file for each day."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath

from unbraid.adapters.content.fields import Record, first_string, record, records, string
from unbraid.adapters.content.slack import slack_message
from unbraid.adapters.files import jsontext, limits, slackdump
from unbraid.adapters.files.archive import InputFile, checked_size, disk_file
from unbraid.adapters.files.chat import ReadContext, quoted
from unbraid.adapters.files.jsontext import JsonRecord
from unbraid.adapters.files.origin import Origin
from unbraid.adapters.files.times import unix_time
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d.*\.json", re.IGNORECASE)
_LABELLED = re.compile(r"<@(\w+)\|([^<>]+)>")
_SHARED_FILE = re.compile(
    r"<@[^<>]+> (?:uploaded|shared) a file: <[^<>]+>(?: and commented: (?P<comment>.*))?$",
    re.DOTALL,
)
_DIRECT_ID = re.compile(r"D[A-Z0-9]+")
_ADDRESS = re.compile(r"https://[a-z0-9.-]{1,100}\.slack\.com(?=/)")
_PEOPLE = ("org_users.json", "users.json")
_CHANNELS = ("channels.json", "groups.json", "mpims.json")
_OTHER_LISTS = re.compile(
    r"(?:dms|canvases|lists|file_conversations|huddle_transcripts|integration_logs|\w+_flags)\.json"
)


def is_export(files: Sequence[InputFile]) -> bool:
    """Whether a zip or a folder is a workspace, or one channel of it."""
    for file in files:
        if _DAY_FILE.fullmatch(file.path.name) or file.path.name == _CHANNELS[0]:
            return True
    return bool(slackdump.channel_files(files))


def is_record(value: object) -> bool:
    """Whether a JSON value is a Slack message, and not one of the chat format."""
    return isinstance(value, dict) and "ts" in value and "time" not in value


def lists_beside(channel_folder: Path) -> list[InputFile]:
    """The lists of people and channels that lie in or above the folder of a channel's files."""
    lists = []
    for folder in (channel_folder.parent, channel_folder):
        paths = [folder / name for name in (*_PEOPLE, *_CHANNELS)]
        lists += [disk_file(path, path.name) for path in paths if path.is_file()]
    return lists


def read_export(
    files: Sequence[InputFile], context: ReadContext, beside: Sequence[InputFile] = ()
) -> list[Message]:
    """Read one channel, and none of the others."""
    channels = _channel_folders(files) or slackdump.channel_files(files)
    if not channels:
        _refuse_unknown_files(files)
    if context.channel not in channels and (context.channel or len(channels) != 1):
        # A channel that was silent in the exported period is listed, but has no files.
        present = {name.rpartition("/")[2] for name in channels}
        for listed in _listed(files, _CHANNELS, context):
            name = string(listed.get("name"))
            if name and name not in present:
                channels[name] = []
    if not channels:
        return []
    _note_audiences(channels, [*beside, *files], context)
    chosen = channels[context.choose(channels)]
    found = limits.counted(
        lambda: slackdump.with_replies(jsontext.read_files(chosen, context)), checked_size(chosen)
    )
    has_lists = any(file.path.name in _PEOPLE for file in files)
    return read_records(list(found), context, files if has_lists else [*beside, *files])


def read_records(
    found: Sequence[JsonRecord], context: ReadContext, lists: Sequence[InputFile] = ()
) -> list[Message]:
    """Read message records. Names come from the export's lists, or else from the records."""
    context.suspects = "bots"
    rows = [_modernised(record(each.value)) for each in found]
    names = _names_in(rows)
    is_bot, managers = {}, set()
    channel_id = string(found[0].envelope.get("channel_id")) if found else ""
    if _DIRECT_ID.fullmatch(context.name):
        channel_id = context.name
    for channel in _listed(lists, _CHANNELS, context):
        names[string(channel.get("id"))] = string(channel.get("name"))
        if channel.get("name") == context.name:
            managers.add(string(channel.get("creator")))
            channel_id = string(channel.get("id"))
    if channel_id:
        context.origin = Origin("slack", channel_id, _workspace_address(rows))
    for person in _listed(lists, _PEOPLE, context):
        user = string(person.get("id"))
        names[user] = _name(record(person.get("profile"))) or _name(person) or names.get(user, "")
        is_bot[user] = person.get("is_bot") is True
        if person.get("is_admin") is True or person.get("is_owner") is True:
            managers.add(user)

    messages = []
    for (place, _, _), row in zip(found, rows, strict=True):
        time = unix_time(string(row.get("ts")).strip())
        if row.get("subtype") in ("message_changed", "message_deleted"):
            context.skipped.add("noting an edit or a deletion", place)
        elif time is None:
            context.skipped.add("with no time", place)
        else:
            messages.append(slack_message(row, time, names, is_bot).with_managers(managers))
    return messages


def _note_audiences(
    channels: Mapping[str, Sequence[InputFile]], lists: Sequence[InputFile], context: ReadContext
) -> None:
    """Where there is a list of the public channels, one that is not in it is taken for private."""
    listed = _listed(lists, _CHANNELS[:1], context)
    public = {_composed(each.get("name")) for each in listed if not each.get("is_private")}
    groups = {_composed(each.get("name")) for each in _listed(lists, _CHANNELS[1:2], context)}
    for channel, files in channels.items():
        name = channel.rpartition("/")[2]
        is_dump = bool(files) and not _DAY_FILE.fullmatch(files[0].path.name)
        dump = string(jsontext.envelope_of(files[0]).get("channel_id")) if is_dump else ""
        if name.startswith("mpdm-") or _DIRECT_ID.fullmatch(dump or name):
            context.audiences[channel] = "direct"
        elif name in groups or dump.startswith("G") or (listed and not dump and name not in public):
            context.audiences[channel] = "private"


def _composed(name: object) -> str:
    return unicodedata.normalize("NFC", string(name))


def _workspace_address(rows: Sequence[Record]) -> str:
    """An export holds it only in the links to files, of which a few may be another workspace's."""
    addresses: Counter[str] = Counter()
    for row in rows:
        for file in [*records(row.get("files")), record(row.get("file"))]:
            if address := _ADDRESS.match(string(file.get("permalink"))):
                addresses[address[0]] += 1
    return addresses.most_common(1)[0][0] if addresses else ""


def _channel_folders(files: Iterable[InputFile]) -> dict[str, list[InputFile]]:
    days: defaultdict[PurePosixPath, list[InputFile]] = defaultdict(list)
    for file in files:
        if _DAY_FILE.fullmatch(file.path.name):
            days[file.path.parent].append(file)
    # An export of several workspaces can hold one name twice.
    uses = Counter(folder.name for folder in days)
    channels = {}
    for folder, day_files in days.items():
        channels[folder.name if uses[folder.name] == 1 else "/".join(folder.parts[1:])] = day_files
    return channels


def _refuse_unknown_files(files: Iterable[InputFile]) -> None:
    """An export with only its lists is empty. With other files, the messages may be in those."""
    for file in files:
        name = file.path.name
        if name not in (*_PEOPLE, *_CHANNELS) and not _OTHER_LISTS.fullmatch(name):
            raise UnbraidError(
                "it lists Slack channels, but has no day's file such as help/2024-03-25.json; "
                f"if {quoted(name)} holds the messages, give that file"
            )


def _names_in(rows: Sequence[Record]) -> dict[str, str]:
    names: dict[str, str] = {}
    for row in rows:
        names.update(_LABELLED.findall(string(row.get("text"))))
    for row in rows:
        if name := _name(record(row.get("user_profile"))):
            names[string(row.get("user"))] = name
    return names


def _modernised(row: Record) -> Record:
    """Until 2018, Slack wrote the text about a file itself, with people's words one level down."""
    comment, file = record(row.get("comment")), record(row.get("file"))
    if row.get("subtype") == "file_comment" and comment:
        text = comment.get("comment") or row.get("text")
        return {**row, "subtype": "", "user": comment.get("user"), "text": text}
    if file and (shared := _SHARED_FILE.match(string(row.get("text")))):
        return {**row, "text": shared["comment"] or "", "files": [file]}
    return row


def _listed(files: Iterable[InputFile], names: Sequence[str], context: ReadContext) -> list[Record]:
    lists = [file for file in files if file.path.name in names]
    found = limits.counted(lambda: jsontext.read_files(lists, context), checked_size(lists))
    return [record(each.value) for each in found]


def _name(profile: Record) -> str:
    return first_string(profile, "display_name", "real_name", "name")
