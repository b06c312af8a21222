import io
import json
import unicodedata
import zipfile

import pytest

from unbraid.adapters.files import limits, read_chat
from unbraid.core.errors import UnbraidError

ROOT = "1711357200.000100"
DAY = [
    {
        "ts": ROOT,
        "thread_ts": ROOT,
        "user": "U1",
        "text": "<@U2> is `a &lt; b` in <https://example.com/x|the docs>?",
    },
    {"ts": "1711357260.000200", "thread_ts": ROOT, "user": "U2", "text": "```\nyes\n```"},
    {
        "ts": "1711357300.000300",
        "user": "U9",
        "user_profile": {"real_name": "Guest"},
        "files": [{"name": "a.log"}],
    },
    {
        "ts": "1711357400.000400",
        "user": "U8",
        "subtype": "channel_join",
        "text": "<@U8|old> has joined",
    },
    {
        "ts": "1711357500.000500",
        "subtype": "bot_message",
        "bot_id": "B1",
        "username": "ci",
        "text": "passed",
    },
    {
        "ts": "1711357600.000600",
        "subtype": "file_comment",
        "comment": {"user": "U1", "comment": "nice"},
    },
    {
        "ts": "1711357700.000700",
        "user": "U1",
        "text": "",
        "attachments": [{"is_share": True, "text": "forwarded"}],
    },
    {"ts": "1711357800.000800", "user": "U7"},
    {
        "ts": "1711357900.000900",
        "subtype": "file_share",
        "user": "U1",
        "text": "<@U1|ana> uploaded a file: <https://example.com/f|map.png> and commented: see?",
        "file": {"name": "map.png"},
    },
    {"user": "U1", "text": "when?"},
]
EXPECTED = [
    ("Ana", "@bo is `a < b` in the docs (https://example.com/x)?"),
    ("bo", "```\nyes\n```"),
    ("Guest", "[a.log]"),
    ("old", "@old has joined"),
    ("ci", "passed"),
    ("Ana", "nice"),
    ("Ana", "forwarded"),
    ("U7", ""),
    ("Ana", "see?\n[map.png]"),
]
FILES = {
    "users.json": json.dumps(
        [{"id": "U1", "name": "a", "profile": {"display_name": "Ana"}}, {"id": "U2", "name": "bo"}]
    ),
    "channels.json": json.dumps([{"id": "C1", "name": "café"}, {"id": "C2", "name": "quiet"}]),
    "café/2024-03-25.json": json.dumps(DAY),
    "broken/2024-03-25.json": "[{",
}


class Unflagged(zipfile.ZipInfo):
    def _encodeFilenameFlags(self):  # noqa: N802
        return self.filename.encode(), self.flag_bits


def zipped(files, entry=zipfile.ZipInfo):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(entry(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def said(chat):
    return [(each.name, each.text) for each in chat.messages]


def test_one_channel_is_read_whole_without_opening_the_others(read):
    chat = read(zipped(FILES), channel="café")
    assert (chat.name, said(chat), chat.skipped) == ("café", EXPECTED, {"with no time": 1})
    assert [each.id for each in chat.messages] == [each["ts"] for each in DAY[:-1]]
    root, reply, _, join, bot, *rest = chat.messages
    assert (root.thread, root.mentions, reply.thread, join.system, bot.bot) == (
        None,
        ("U2",),
        ROOT,
        True,
        True,
    )
    assert not any(each.system for each in rest)


def test_a_zip_made_again_on_a_mac_reads_the_same(read):
    files = {
        unicodedata.normalize("NFD", f"My export/{name}"): content
        for name, content in FILES.items()
    }
    files |= {
        "__MACOSX/My export/café/._2024-03-25.json": b"\0\5\x16\7",
        "My export/.DS_Store": b"\0",
    }
    assert said(read(zipped(files, Unflagged), channel="café")) == EXPECTED


@pytest.mark.parametrize(
    ("inside", "channel"), [(".", "café"), ("café", None), ("café/2024-03-25.json", None)]
)
def test_a_folder_a_channels_folder_and_a_day_read_the_same(tmp_path, inside, channel):
    for name, content in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    assert said(read_chat(tmp_path / inside, channel=channel)) == EXPECTED


@pytest.mark.parametrize("channel", [None, "cafe"])
def test_a_workspace_lists_its_channels(read, channel):
    with pytest.raises(UnbraidError, match=r"--channel with one of: broken, café, quiet$"):
        read(zipped(FILES), channel=channel)


def test_a_silent_channel_is_empty_and_a_broken_day_is_named(read):
    assert read(zipped(FILES), channel="quiet").messages == ()
    with pytest.raises(UnbraidError, match=r"broken/2024-03-25\.json', line 1: the JSON is broken"):
        read(zipped(FILES), channel="broken")


def test_a_ts_is_seconds_exact_to_the_microsecond(read):
    messages = read('[{"ts": "100.5"}, {"ts": 1711357200.000101}, {"ts": "soon"}]').messages
    assert [(each.id, each.time.isoformat()) for each in messages] == [
        ("100.5", "1970-01-01T00:01:40.500000+00:00"),
        ("1711357200.000101", "2024-03-25T09:00:00.000101+00:00"),
    ]


def test_a_zip_that_expands_too_far_is_refused(read):
    with pytest.raises(UnbraidError, match="more than 200 times its size"):
        read(zipped({"big/2024-03-25.json": b" " * (limits.EXPANSION_FREE_BYTES + 1)}))


@pytest.mark.parametrize(
    ("limit", "complaint"),
    [("MAX_BYTES", "MiB"), ("MAX_MESSAGES", "records"), ("MAX_FILES", "files")],
)
def test_each_limit_is_named_when_it_is_passed(read, monkeypatch, limit, complaint):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(UnbraidError, match=rf"the limit of \d+ {complaint}"):
        read(zipped(FILES), channel="café")


def test_a_cut_zip_and_a_spreadsheet_say_what_they_are(read):
    with pytest.raises(UnbraidError, match="damaged or cut short"):
        read(zipped(FILES)[:-30])
    with pytest.raises(UnbraidError, match="save the sheet as CSV"):
        read(zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}))
