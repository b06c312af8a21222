"""Find an input's format from its content, and hand it to that format's reader."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from unbraid.adapters.content.fields import record, string
from unbraid.adapters.files import (
    archive,
    discord,
    discord_exporter,
    irc,
    jsontext,
    limits,
    native,
    slack,
    slackdump,
    table,
    table_header,
)
from unbraid.adapters.files.archive import InputFile
from unbraid.adapters.files.chat import ReadContext, quoted
from unbraid.adapters.files.decoding import TextFile
from unbraid.adapters.files.irc.stamps import day_in_name
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message

_JSON_START = re.compile(r'\s*(?:\{|\[\s*[\[{\]"])')
_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")


def read_path(path: Path, context: ReadContext) -> list[Message]:
    """The messages of one channel of a folder, a zip, a file or a pipe."""
    if path.is_dir():
        folder = path.resolve()
        return _read_files(archive.folder_files(folder), context, slack.lists_beside(folder))
    if path.is_file():
        return _read_regular_file(path, context)
    # The readers go through a file twice, which a pipe does not allow.
    with path.open("rb") as pipe, tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "pipe", path.name)
        copy.parent.mkdir()
        with copy.open("wb") as file:
            while block := pipe.read(1 << 20):
                file.write(block)
                limits.check_size(file.tell())
        return _read_regular_file(copy, context)


def _read_regular_file(path: Path, context: ReadContext) -> list[Message]:
    with path.open("rb") as file:
        is_zip = file.read(4) in _ZIP_STARTS
    if is_zip:
        with archive.zip_files(path, path.stem) as files:
            return _read_files(files, context)
    beside = slack.lists_beside(path.absolute().parent)
    return _read_file(archive.disk_file(path, path.name), context, beside)


def _read_files(
    files: Sequence[InputFile], context: ReadContext, beside: Sequence[InputFile] = ()
) -> list[Message]:
    names = {file.path.name for file in files}
    if names & {"[Content_Types].xml", "mimetype"}:
        raise UnbraidError("this is a spreadsheet or a document; save the sheet as CSV")
    if names & {"slackdump.sqlite", "channels.json.gz"}:
        raise UnbraidError("this is slackdump's archive; run `slackdump convert -f export` on it")
    if slack.is_export(files):
        return slack.read_export(files, context, beside)
    if heads := discord_exporter.find_heads(files):
        return discord_exporter.read_folder(heads, context)
    if len(files) == 1:
        context.name = files[0].path.stem
        return _read_file(files[0], context)
    if channels := irc.channel_files(files):
        return irc.read_folder(channels[context.choose(channels)], context)
    raise UnbraidError(
        "it holds no Slack export, DiscordChatExporter JSON or IRC logs; give one chat file instead"
    )


def _read_file(
    file: InputFile, context: ReadContext, beside: Sequence[InputFile] = ()
) -> list[Message]:
    archive.checked_size([file])
    text = TextFile(file, context)
    head, lines = text.head(), text.first_lines()
    if _JSON_START.match(head):
        return _read_json(file, text, context, beside)
    if not lines and not any(map(str.strip, text.lines())):
        return []
    is_log = irc.is_log(lines)
    header = table_header.find_header(head, context)
    # A TSV can look like WeeChat's log, and a log can quote a header further down.
    if header and not (is_log and irc.is_log([head.split("\n")[header.line]])):
        return table.read_table(text, header, context)
    if is_log and not context.columns:
        return irc.read_log(text, context, day_in_name(file.path.name))
    cause = table_header.lacking_column(head, context)
    cause = cause or f"line 1: {quoted(''.join(lines[:1]))} starts no JSON chat, IRC log or table"
    raise UnbraidError(
        f"{cause}; if it is a table with other headers, name them with --columns TIME,AUTHOR,TEXT"
    )


def _read_json(
    file: InputFile, text: TextFile, context: ReadContext, beside: Sequence[InputFile]
) -> list[Message]:
    found = list(
        limits.counted(lambda: slackdump.with_replies(jsontext.read_records(text)), text.size)
    )
    envelope = found[0].envelope if found else jsontext.envelope_of(file)
    values = [each.value for each in found]
    if any(map(discord.is_record, values)):
        return discord.read_saved(found, context)
    if "guild" in envelope or any(map(discord_exporter.is_record, values)):
        if name := string(record(envelope.get("channel")).get("name")):
            context.choose([name])
        return discord_exporter.read_records(found, context)
    if any(map(slack.is_record, values)):
        if "channel_id" in envelope and (name := string(envelope.get("name"))):
            context.choose([name])
        return slack.read_records(found, context, beside)
    return native.read_records([(each.place, each.value) for each in found], context)
