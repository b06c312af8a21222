"""Made-up files in the shapes that other programs write, each also as Windows would save it."""

import json
import zipfile
from datetime import UTC, datetime

import pytest

import unbraid
from unbraid.adapters.files import limits, read_chat
from unbraid.core.errors import UnbraidError

SAVED = {
    "plain": lambda text: text.encode(),
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}
LOGS = {
    "mirc": (
        "Session Start: Sat Jun 13 23:50:00 2026\nSession Ident: #ferry\n"
        "[23:50] * Now talking in #ferry\n[23:58] <@ines> late again?\n[00:02] <jon> fog\n"
    ),
    "irssi": (
        "--- Log opened Sat Jun 13 23:50:00 2026\n23:50-!- jon [j@host] has joined #ferry\n"
        "23:58<@ines> late again?\n--- Day changed Sun Jun 14 2026\n00:02< jon> fog\n"
    ),
    "hexchat": (
        "**** BEGIN LOGGING AT Sat Jun 13 23:50:00 2026\n\n"
        "Jun 13 23:50:00 *\tNow talking on #ferry\n"
        "Jun 13 23:58:00 <ines>\tlate again?\nJun 14 00:02:00 <jon>\tfog\n"
    ),
    "eggdrop": (
        "[00:00] --- Sat Jun 13 2026\n[23:50] jon (j@host) joined #ferry.\n"
        "[23:58] <ines> late again?\n[00:00] --- Sun Jun 14 2026\n[00:02] <jon> fog\n"
    ),
    "day first": (
        "[13.06.2026 23:50:00] *** Joins: jon (j@host)\n"
        "[13.06.2026 23:58:00] <ines> late again?\n[14.06.2026 00:02:00] <jon> fog\n"
    ),
}
SPOKEN = [
    (datetime(2026, 6, 13, 23, 58, tzinfo=UTC), "ines", "late again?"),
    (datetime(2026, 6, 14, 0, 2, tzinfo=UTC), "jon", "fog"),
]


def spoken(chat):
    return [(each.time, each.name, each.text) for each in chat.messages if not each.system]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("client", LOGS)
def test_each_clients_log_gives_the_same_people_and_times(read, client, saved):
    chat = read(SAVED[saved](LOGS[client]))
    assert spoken(chat) == SPOKEN
    assert not chat.skipped


def test_a_folder_of_days_is_one_channel(tmp_path):
    (tmp_path / "#ferry").mkdir()
    (tmp_path / "#ferry" / "2026-06-13.log").write_text("[23:58:00] <ines> late again?\n")
    (tmp_path / "#ferry" / "2026-06-14.log").write_text("[00:02:00] <jon> fog\n")
    chat = read_chat(tmp_path)
    assert spoken(chat) == SPOKEN
    assert len({message.id for message in chat.messages}) == 2


def test_a_relay_speaks_for_its_people_and_a_quotation_stays_its_authors(read):
    log = (
        "[09:00] <link> [matrix] <i\u200bnes> late again?\n[09:01] <link> <jon> fog\n"
        "[09:02] <kai> <jon> fog - so he says\n"
    )
    said = [(name, text) for _, name, text in spoken(read(log))]
    assert said == [("ines", "late again?"), ("jon", "fog"), ("kai", "<jon> fog - so he says")]


@pytest.mark.parametrize(
    "written",
    ["2026-06-13 23.58", "13.6.2026 23.58", "2026. 6. 13. 오후 11:58", "13 juin 2026 23:58"],
)
def test_times_are_read_as_locales_write_them(read, written):
    assert spoken(read(f"time,author,text\n{written},ines,late again?\n")) == SPOKEN[:1]


def slack(second, text, **fields):
    return {"type": "message", "ts": f"{1781395080 + second}.000100", "text": text} | fields


@pytest.mark.parametrize("saved", SAVED)
def test_slackdumps_nested_replies_are_read_from_a_file_and_from_a_zip(read, tmp_path, saved):
    root = slack(0, "late again?", user="U1")
    root["slackdump_thread_replies"] = [slack(5, "fog", user="U2", thread_ts=root["ts"])]
    dump = json.dumps({"channel_id": "C1", "name": "ferry", "messages": [root]}, indent=1)
    with zipfile.ZipFile(tmp_path / "dump.zip", "w") as archive:
        archive.writestr("C1.json", SAVED[saved](dump))
    for chat in (read(SAVED[saved](dump)), read_chat(tmp_path / "dump.zip")):
        assert [message.text for message in chat.messages] == ["late again?", "fog"]
        assert chat.messages[1].thread == root["ts"]


def test_a_slack_bridge_has_people_a_program_has_none_and_a_hidden_file_is_shown(read):
    hook = {"subtype": "bot_message", "bot_id": "B1"}
    records = [
        slack(0, "late again?", username="ines", **hook),
        slack(1, "fog", username="jon", **hook),
        slack(2, "next boat at ten", username="Timetable", **hook | {"bot_id": "B2"}),
        slack(3, "", user="U1", files=[{"id": "F1", "mode": "hidden_by_limit"}]),
    ]
    *speakers, with_file = read(json.dumps(records)).messages
    expected = [("ines", False), ("jon", False), ("Timetable", True)]
    assert [(each.name, each.bot) for each in speakers] == expected
    assert "file" in with_file.text


def discord(number, content, **fields):
    stamp = f"2026-06-13T09:{number:02}:00+00:00"
    return {"id": str(number), "timestamp": stamp, "content": content} | fields


def exported(folder, channel, *messages):
    author = {"id": "11", "name": "ines", "isBot": False}
    records = [message | {"type": "Default", "author": author} for message in messages]
    export = {"guild": {"id": "0"}, "channel": channel, "messages": records}
    (folder / f"{channel['id']}.json").write_text(json.dumps(export))


def post_in(parent, number):
    place = {"categoryId": "90", "category": parent}
    return {"id": str(number), "type": "GuildPublicThread", "name": f"post {number}"} | place


def test_a_threads_starter_is_read_once(tmp_path):
    exported(tmp_path, {"id": "90", "type": "GuildTextChat", "name": "ferry"}, discord(1, "late?"))
    exported(tmp_path, post_in("ferry", 1), discord(1, "late?"), discord(2, "fog"))
    assert [message.id for message in read_chat(tmp_path).messages] == ["1", "2"]


def test_a_forums_posts_are_one_channel(tmp_path):
    exported(tmp_path, post_in("questions", 1), discord(1, "late?"), discord(3, "fog"))
    exported(tmp_path, post_in("questions", 2), discord(2, "dogs allowed?"))
    chat = read_chat(tmp_path, channel="questions")
    assert [message.thread or message.id for message in chat.messages] == ["1", "2", "1"]


def test_messages_saved_from_discords_api_keep_names_and_replies(read):
    question = discord(1, "late?", type=0, channel_id="9", author={"id": "11", "username": "ines"})
    reply = discord(2, "fog", type=19, channel_id="9", author={"id": "12", "username": "jon"})
    reply["message_reference"] = {"message_id": "1"}
    messages = read(json.dumps([reply, question])).messages
    assert [(each.name, each.reply_to) for each in messages] == [("ines", None), ("jon", "1")]


def test_records_that_are_not_understood_are_counted_and_placed(read):
    chat = read(json.dumps([slack(0, "late again?", user="U1"), {"type": "message"}], indent=1))
    assert sum(chat.skipped.values()) == 1
    assert any("line" in remark or "record" in remark for remark in (*chat.skipped, *chat.notes))


def test_records_that_yield_no_message_are_an_error(read):
    with pytest.raises(UnbraidError, match="time"):
        read(json.dumps([{"type": "message", "ts": "soon", "user": "U1", "text": "late?"}]))


def test_too_many_records_are_refused_before_any_is_kept(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MESSAGES", 10)
    records = iter(range(100))
    with pytest.raises(UnbraidError, match="limit of 10"):
        limits.counted(lambda: records, 100)
    assert next(records) == 11


def test_a_forum_posts_title_is_its_items(tmp_path):
    exported(tmp_path, post_in("questions", 1) | {"name": "Ferry is late"}, discord(1, "again"))
    exported(tmp_path, post_in("questions", 2) | {"name": "Dogs"}, discord(2, "allowed on deck?"))
    items = unbraid.find_items(unbraid.untangle(read_chat(tmp_path).messages))
    assert [item.title for item in items] == ["Ferry is late", "Dogs"]


def test_an_exports_ticks_count_as_they_do_live(read):
    def status(records):
        [item] = unbraid.find_items(unbraid.untangle(read(json.dumps(records)).messages))
        return item.status

    question = "Why does the ferry timetable export drop the last row?"
    for ticker, expected in (("11", "solved"), ("12", "unanswered")):
        tick = {"name": "white_check_mark::skin-tone-2", "count": 1, "users": [ticker]}
        assert status([slack(0, question, user="11", reactions=[tick])]) == expected
        tick = {"emoji": {"name": "✔\ufe0f"}, "count": 1, "users": [{"id": ticker}]}
        author = {"id": "11", "name": "ines"}
        assert status([discord(1, question, author=author, reactions=[tick])]) == expected


def test_a_slack_admins_tick_is_a_managers(tmp_path):
    (tmp_path / "help").mkdir()
    tick = {"name": "white_check_mark", "count": 3, "users": ["U2", "U3"]}
    day = [slack(0, "late?", user="U1", reactions=[tick])]
    (tmp_path / "help" / "2024-03-25.json").write_text(json.dumps(day))
    (tmp_path / "users.json").write_text(json.dumps([{"id": "U2", "is_admin": True}]))
    [message] = read_chat(tmp_path).messages
    found = [(each.person, each.by_manager, each.count) for each in message.reactions]
    assert found == [("U2", True, 1), ("U3", False, 1), ("", False, 1)]
