"""Whole exports, the links back to their messages, and exports of other apps."""

import json
import shutil
from pathlib import Path

import pytest

from unbraid.adapters.files import read_chat, read_export
from unbraid.core.errors import UnbraidError

TS = "1711357200.000100"


def save(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return folder


def said(**fields):
    return {"type": "message", "user": "U1", "ts": TS, "text": "hi"} | fields


@pytest.fixture
def workspace(tmp_path):
    shared = said(files=[{"name": "a.pdf", "permalink": "https://kiln.slack.com/files/U1/F1/a"}])
    days = {name: [said()] for name in ("board", "unlisted", "D0AB12", "mpdm-al--bo-1")}
    days |= {"news": [shared], "help": [said(), said(ts="1711357260.000200", thread_ts=TS)]}
    files = {f"{name}/2024-03-25.json": day for name, day in days.items()}
    files["channels.json"] = [{"id": "C1", "name": "help"}, {"id": "C2", "name": "news"}]
    files["groups.json"] = [{"id": "G1", "name": "board"}]
    return save(tmp_path / "kiln", files)


def test_private_channels_and_direct_messages_are_read_only_when_named(workspace):
    export = read_export(workspace)
    assert list(export.chats) == ["help", "news"]
    assert export.left_out == {
        **dict.fromkeys(("board", "unlisted"), "private"),
        **dict.fromkeys(("D0AB12", "mpdm-al--bo-1"), "direct"),
    }
    named = read_export(workspace, ["#Board", "help"]).chats
    assert {name: chat.audience for name, chat in named.items()} == {
        "board": "private",
        "help": "public",
    }
    assert len(read_export(workspace, private=True).chats) == 6


def test_a_slack_message_has_a_link_once_the_workspaces_address_is_known(workspace):
    chat = read_export(workspace).chats["help"]
    assert [chat.link(message) for message in chat.messages] == [
        "https://kiln.slack.com/archives/C1/p1711357200000100",
        f"https://kiln.slack.com/archives/C1/p1711357260000200?thread_ts={TS}&cid=C1",
    ]
    alone = read_chat(workspace, channel="help")
    assert alone.link(alone.messages[0]) is None
    assert alone.link(alone.messages[0], "https://kiln.slack.com/") == chat.link(chat.messages[0])


def exported(channel, kind, name, *ids, parent="0"):
    head = {"id": channel, "type": kind, "name": name, "categoryId": parent, "category": "forum"}
    author = {"id": "7", "name": "al"}
    rows = [{"id": each, "timestamp": "2024-03-25T09:00:00Z", "author": author} for each in ids]
    return {"guild": {"id": "9"}, "channel": head, "messages": rows}


def test_a_servers_export_links_into_threads_and_leaves_out_what_is_private(tmp_path):
    files = {
        "a.json": exported("11", "GuildPublicThread", "aside", "12", parent="1"),
        "b.json": exported("1", "GuildTextChat", "help", "11"),
        "c.json": exported("13", "GuildPrivateThread", "staff", "14", parent="1"),
        "d.json": exported("2", "DirectTextChat", "bo", "21"),
        "e.json": exported("31", "GuildPublicThread", "Cracks?", "31", parent="3"),
        "f.json": exported("32", "GuildPublicThread", "Glaze?", "32", parent="3"),
    }
    export = read_export(save(tmp_path, files))
    links = [chat.link(each) for chat in export.chats.values() for each in chat.messages]
    places = {link.removeprefix("https://discord.com/channels/9/") for link in links}
    assert places == {"1/11", "11/12", "31/31", "32/32"}
    assert export.left_out == {"bo": "direct"}
    assert len(read_export(tmp_path, ["help"]).chats["help"].messages) == 3


@pytest.mark.parametrize("place", ["forum", "text channel", "alone"])
@pytest.mark.parametrize(
    ("name", "is_solved"),
    [
        ("[SOLVED] Why does my mug crack?", True),
        ("✅ - upload limit", True),
        ("fixed width", False),
    ],
)
def test_a_threads_name_can_say_that_it_is_solved(tmp_path, place, name, is_solved):
    own = ["12"] if place == "text channel" else ["11", "12"]
    files = {"a.json": exported("11", "GuildPublicThread", name, *own, parent="1")}
    if place == "forum":
        files["b.json"] = exported("21", "GuildPublicThread", "Glaze?", "21", parent="1")
    if place == "text channel":
        files["b.json"] = exported("1", "GuildTextChat", "help", "11")
    messages = read_chat(save(tmp_path, files)).messages
    ticked = [each.id for each in messages for reaction in each.reactions if reaction.is_tick]
    assert ticked == (["11"] if is_solved else [])


@pytest.mark.parametrize("zipped", [False, True])
def test_the_parts_of_a_channels_csv_are_one_channel(tmp_path, zipped):
    def part(minute, text):
        header = "AuthorID,Author,Date,Content,Attachments,Reactions"
        return f'{header}\n"1","al","2024-03-25T09:{minute:02}:00Z","{text}","",""\n'

    files = {
        "Kiln - Text - help [11].csv": part(0, "first"),
        "Kiln - Text - help [11] [part 10].csv": part(1, "third"),
        "Kiln - Text - help [11] [part 2].csv": part(1, "second"),
        "Kiln - Text - news [12] (after 2024-03-01).csv": part(2, "other"),
    }
    path = save(tmp_path / "csv", files)
    chats = read_export(Path(shutil.make_archive(path, "zip", path)) if zipped else path).chats
    assert list(chats) == ["help", "news"]
    numbered = [(each.id, each.text) for each in chats["help"].messages]
    assert numbered == [("0", "first"), ("1", "second"), ("2", "third")]


@pytest.mark.parametrize(
    ("file", "shown"),
    [
        ({"name": "Untitled", "title": "Glaze notes"}, "Glaze notes"),
        ({"name": "IMG_2041.jpg", "title": "The crack"}, "The crack"),
        ({"name": "Glaze_notes", "title": "Glaze notes"}, "Glaze notes"),
        ({"name": "x7.pdf", "title": "Price list"}, "Price list: x7.pdf"),
        ({"name": "prices.pdf", "title": "Untitled"}, "prices.pdf"),
    ],
)
def test_a_file_goes_by_what_says_something_and_never_by_its_id(read, file, shown):
    message = said(text="Is this current?\nF0AB12", files=[{"id": "F0AB12", **file}])
    assert read(json.dumps([message])).messages[0].text == f"Is this current?\n[{shown}]"


@pytest.mark.parametrize(
    ("content", "app"),
    [
        ('{"messages": [{"sender": "@al:x", "origin_server_ts": 1}]}', "Matrix"),
        ('{"type": "version"}\n{"type": "post", "post": {}}', "Mattermost"),
        ('{"messages": [{"id": 1, "text": "hi", "date_unixtime": "1"}]}', "Telegram"),
        ("25/03/2024, 09:00 - Al: hi\n25/03/2024, 09:01 - Bo: hello", "WhatsApp"),
        ("[3/25/24, 9:00:00\u202fAM] Al Li: hi\n[3/25/24, 9:01:00\u202fAM] Bo Ek: yo", "WhatsApp"),
        ('{"messages": [{"sender_name": "Al", "content": "hi"}]}', "no format that is known"),
    ],
)
def test_another_apps_export_is_not_called_damaged(read, content, app):
    with pytest.raises(UnbraidError, match=f"{app}.*Unbraid reads exports of Slack"):
        read(content)
