"""Find an input's format from its content, and hand it to that format's reader."""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from unbraid.adapters.content.fields import record, records, string
from unbraid.adapters.files import (
    archive,
    discord,
    discord_exporter,
    discord_tables,
    irc,
    jsontext,
    limits,
    native,
    other_apps,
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

ReadChannel = Callable[[ReadContext], list[Message]]

_JSON_START = re.compile(r'\s*(?:\{|\[\s*[\[{\]"])')
_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")


@contextmanager
def opened(path: Path) -> Iterator[ReadChannel]:
    """A folder, a zip, a file or a pipe, from which one channel after another can be read."""
    if path.is_dir():
        folder = path.resolve()
        yield partial(_read_files, archive.folder_files(folder), slack.lists_beside(folder))
    elif path.is_file():
        with _opened_file(path) as read:
            yield read
    else:
        # The readers go through a file twice, which a pipe does not allow.
        with path.open("rb") as pipe, tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, "pipe", path.name)
            copy.parent.mkdir()
            with copy.open("wb") as file:
                while block := pipe.read(1 << 20):
                    file.write(block)
                    limits.check_size(file.tell())
            with _opened_file(copy) as read:
                yield read


@contextmanager
def _opened_file(path: Path) -> Iterator[ReadChannel]:
    with path.open("rb") as file:
        is_zip = file.read(4) in _ZIP_STARTS
    if is_zip:
        with archive.zip_files(path, path.stem) as files:
            yield partial(_read_files, files, ())
    else:
        beside = slack.lists_beside(path.absolute().parent)
        yield partial(_read_file, archive.disk_file(path, path.name), beside)


def _read_files(
    files: Sequence[InputFile], beside: Sequence[InputFile], context: ReadContext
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
    if tables := discord_tables.channel_files(files):
        return discord_tables.read_folder(tables, context)
    if len(files) == 1:
        context.name = files[0].path.stem
        return _read_file(files[0], (), context)
    if channels := irc.channel_files(files):
        return irc.read_folder(channels[context.choose(channels)], context)
    raise UnbraidError(
        "it holds no Slack export, DiscordChatExporter files or IRC logs; give one chat file"
    )


def _read_file(file: InputFile, beside: Sequence[InputFile], context: ReadContext) -> list[Message]:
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
    other_apps.refuse_whatsapp("".join(lines[:1]))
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
    objects = records(values)
    if objects and not any(map(native.is_record, objects)):
        raise other_apps.unknown_json([envelope, *objects])
    return native.read_records([(each.place, each.value) for each in found], context)
