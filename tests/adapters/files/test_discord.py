import json

import pytest

from unbraid.adapters.files import read_chat
from unbraid.core.errors import UnbraidError

ANA = {"id": "11", "name": "ana", "nickname": "Ana", "isBot": False}
HELP = {"id": "1", "type": "GuildTextChat", "name": "help"}


def post(key, content, **fields):
    stamp = f"2024-03-25T09:{key:02}:00+01:00"
    return {
        "id": str(key),
        "type": "Default",
        "timestamp": stamp,
        "content": content,
        "author": ANA,
    } | fields


def export(*messages, channel=HELP):
    return json.dumps({"guild": {"id": "0"}, "channel": channel, "messages": messages}, indent=1)


def test_replies_forwards_files_and_notices_come_through(read):
    chat = read(
        export(
            post(
                2,
                "<@11> how?",
                mentions=[ANA],
                attachments=[{"fileName": "a.png"}],
                embeds=[{"title": "preview"}],
            ),
            post(3, "so", type="Reply", reference={"messageId": "2", "channelId": "1"}),
            post(
                4,
                "",
                reference={"messageId": "2", "type": "Forward"},
                forwardedMessage={"content": "old news"},
            ),
            post(5, "Pinned a message.", type="ChannelPinnedMessage", reference={"messageId": "2"}),
            post(
                6,
                "",
                type="20",
                author={"id": "9", "name": "ci", "isBot": True},
                embeds=[{"title": "Passed"}],
            ),
            post(7, "lost", timestamp=None),
        )
    )
    assert [
        (each.id, each.name, each.text, each.reply_to, each.system, each.bot)
        for each in chat.messages
    ] == [
        ("2", "Ana", "@Ana how?\n[a.png]", None, False, False),
        ("3", "Ana", "so", "2", False, False),
        ("4", "Ana", "old news", None, False, False),
        ("5", "Ana", "Pinned a message.", None, True, False),
        ("6", "ci", "Passed", None, False, True),
    ]
    assert (chat.name, chat.messages[0].mentions, chat.skipped) == (
        "help",
        ("11",),
        {"with no time": 1},
    )


def test_a_repeat_is_dropped_and_a_different_message_with_its_id_is_kept(read):
    chat = read(export(post(2, "one"), post(2, "one"), post(2, "two")))
    assert [(each.id, each.text) for each in chat.messages] == [("2", "one"), ("2~1", "two")]
    assert chat.skipped == {"repeated": 1}


def test_a_folder_joins_a_channels_parts_and_threads(tmp_path):
    thread = {"id": "2", "type": "GuildPublicThread", "categoryId": "1", "name": "how"}
    (tmp_path / "a.json").write_text(export(post(2, "how?")))
    (tmp_path / "a [part 2].json").write_text(export(post(4, "later")))
    (tmp_path / "b.json").write_text(export(post(3, "so"), channel=thread))
    (tmp_path / "c.json").write_text(
        export(post(5, "elsewhere"), channel=HELP | {"id": "7", "name": "ops"})
    )
    with pytest.raises(UnbraidError, match=r"one of: help, ops$"):
        read_chat(tmp_path)
    messages = read_chat(tmp_path, channel="help").messages
    assert [(each.id, each.thread) for each in messages] == [("2", None), ("3", "2"), ("4", None)]
    assert read_chat(tmp_path / "b.json").messages[0].thread is None
