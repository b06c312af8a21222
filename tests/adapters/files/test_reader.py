import io
import json
import random
import zipfile
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.adapters.files import test_discord, test_irc, test_slack, test_table
from unbraid.adapters.files import read_chat
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message


def line(key, time="2024-03-25T09:00:00Z", **fields):
    return (
        json.dumps(
            {"id": key, "time": time, "author": "al", "text": "hi"} | fields, ensure_ascii=False
        )
        + "\n"
    )


def test_the_chat_format_keeps_every_field_and_ignores_others(read):
    fields = {
        "mentions": ["bo"],
        "reply_to": 6,
        "thread": "5",
        "bot": True,
        "system": False,
        "colour": "red",
    }
    time = datetime(2024, 3, 25, 9, tzinfo=UTC)
    assert read(line(7, text="a\u2028b", **fields)).messages == (
        Message("7", time, "al", "a\u2028b", ("bo",), "6", "5", True),
    )


def test_messages_come_oldest_first_and_equal_times_keep_their_order(read):
    chat = read(line("b") + line("a") + line("c", "2024-03-25T09:30:00+01:00"))
    assert [each.id for each in chat.messages] == ["c", "b", "a"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (line("a") + '{"id": "b", "ti\n' + line("c"), "line 2: the JSON is broken"),
        (
            line("a") + '{"id": "b", "time": "2024-03-25", "text": ""}',
            "line 2: the message has no 'author'",
        ),
        (line("a") + line("b", "noon"), "line 2: 'noon' is not a date"),
        (line("a") + line("a", text="other"), "line 2: an earlier message has the id 'a'"),
        (line("a") + "[1]", "line 2: expected an object"),
        (line("a", text=["hi"]), "line 1: 'text' is"),
        (line("a", bot="perhaps"), "line 1: 'bot' is 'perhaps'"),
        ("[" * 200_000, "line 1: the JSON is nested"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "this is a binary file"),
        ("Dear diary\n", "line 1: 'Dear diary' starts no"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_input_names_the_file_the_place_and_the_cause(read, content, complaint):
    with pytest.raises(UnbraidError, match=rf"chat\.txt: {complaint}"):
        read(content)


@pytest.mark.parametrize("content", ["", "\n\n", "[]", "time,author,text\n"])
def test_an_empty_chat_is_not_an_error(read, content):
    assert read(content).messages == ()


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ({"since": "2024-03-25"}, "bcd"),
        ({"until": "2024-03-25"}, "abc"),
        ({"until": "25 March 2024"}, "abc"),
        ({"until": "20240325"}, "abc"),
        ({"until": "45376"}, "abc"),
        ({"until": "2024年3月25日"}, "abc"),
        ({"until": "March 25, 2024."}, "abc"),
        ({"until": "2024-03-25 23:30"}, "ab"),
        ({"until": "2024-03-25T23"}, "ab"),
        ({"until": "2024-03-25 2330"}, "ab"),
        ({"until": "1711409400"}, "ab"),
        ({"until": "1711409399.000200"}, "ab"),
        ({"until": "45376.5"}, "ab"),
        ({"since": datetime(2024, 3, 25, 1, tzinfo=UTC)}, "cd"),
        ({"since": "2024-03-25", "until": "2024-03-25", "timezone": "Europe/Berlin"}, "ab"),
    ],
)
def test_a_period_selects_whole_days_or_exact_times(read, options, ids):
    times = ["2024-03-24T23:30Z", "2024-03-25T00:00Z", "2024-03-25T23:30Z", "2024-03-26T00:00Z"]
    assert (
        "".join(each.id for each in read("".join(map(line, "abcd", times)), **options).messages)
        == ids
    )


@pytest.mark.parametrize(
    "options",
    [
        {"since": "soon"},
        {"timezone": "../Mars"},
        {"encoding": "hex"},
        {"columns": ["a"]},
        {"dates": "dmy"},
    ],
    ids=str,
)
def test_a_bad_option_is_named(read, options):
    with pytest.raises(UnbraidError, match=f"--{next(iter(options))}"):
        read(line("a"), **options)


def assert_read_or_refused(path, content):
    path.write_bytes(content)
    try:
        messages = read_chat(path).messages
    except UnbraidError as error:
        complaint = str(error)
    else:
        assert len({each.id for each in messages}) == len(messages)
        assert [each.time for each in messages] == sorted(each.time for each in messages)
        assert all(f"{each.id}{each.name}{each.text}".encode() for each in messages)
        return True
    assert complaint.startswith(f"{path}: ")
    assert "\n" not in complaint
    return False


def stored_zip():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("help/2024-03-25.json"), json.dumps(test_slack.DAY[:1]))
    return buffer.getvalue()


DISCORD_POST = test_discord.post(
    3,
    "so",
    reference={"messageId": "2"},
    mentions=[{"id": "1"}],
    embeds=[{"title": "a"}],
    forwardedMessage={},
)
SAMPLES = {
    "chat": (line("a") + line("b", mentions=["al"], reply_to="a", bot=True)).encode(),
    "table": test_table.CLEAN.encode(),
    "utf-16": test_table.CLEAN.encode("utf-16"),
    "irssi": test_irc.IRSSI.encode(),
    "weechat": test_irc.WEECHAT.encode(),
    "znc": test_irc.ZNC.encode(),
    "slack": json.dumps(test_slack.DAY).encode(),
    "discord": test_discord.export(DISCORD_POST).encode(),
    "zip": stored_zip(),
}
SPLICES = [
    b"",
    b'"',
    b"\n",
    b"\r",
    b"\0",
    b"\t",
    b",",
    b"\\ud800",
    b"\xff",
    b"9999",
    b"0",
    b"[",
    b"{",
    b":",
    b"<",
    b"\xc2\xb2",
]


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_damaged_file_is_read_or_refused_in_one_line(tmp_path, kind):
    chance = random.Random(kind)
    outcomes = set()
    for _ in range(250):
        content = bytearray(SAMPLES[kind])
        for _ in range(chance.randint(1, 3)):
            at, splice = chance.randrange(len(content)), chance.choice(SPLICES)
            content[at : at + chance.choice([0, len(splice), len(splice), 9])] = splice
        outcomes.add(assert_read_or_refused(tmp_path / "chat", bytes(content)))
    assert True in outcomes


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["id", "name", "text"]), inner, max_size=2)
    ),
    max_leaves=4,
)
RECORDS = [json.loads(line("a", mentions=[], bot=False, thread="b")), DISCORD_POST, *test_slack.DAY]


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.sampled_from([(record, key) for record in RECORDS for key in record]), ANY_JSON)
def test_any_value_in_any_field_is_read_or_refused(tmp_path_factory, field, value):
    record, key = field
    changed = record | {key: value}
    content = test_discord.export(changed) if record is DISCORD_POST else json.dumps([changed])
    assert_read_or_refused(tmp_path_factory.getbasetemp() / "any-value", content.encode())
