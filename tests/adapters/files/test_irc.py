from datetime import UTC, datetime

import pytest

from unbraid.core.errors import UnbraidError

IRSSI = """--- Log opened Mon Mar 25 23:50:00 2024
23:50 <@zoë> how do I?
23:51 -!- bo [b@host] has joined #help
23:52 < bo> zoë: like <so>
--- Day changed Tue Mar 26 2024
00:10  * zoë nods
"""
WEECHAT = """2024-03-25 23:50:00\t@zoë\thow do I?
2024-03-25 23:51:00\t-->\tbo (b@host) has joined #help
2024-03-25 23:52:00\tbo\tzoë: like <so>
2024-03-26 00:10:00\t *\tzoë nods
"""
ZNC = """[23:50:00] <zoë> how do I?
[23:51:00] *** Joins: bo (b@host)
[23:52:00] <bo> zoë: \x02like\x02 \x0304,01<so>\x03
[00:10:00] * zoë nods
"""


@pytest.mark.parametrize(
    "log", [IRSSI, WEECHAT, ZNC, IRSSI.replace(" ", "\xa0"), ZNC.replace("\n", "\r\n")]
)
def test_each_client_gives_the_same_messages(read, log):
    chat = read(log, "2024-03-25.log")
    assert [(f"{each.time:%d %H:%M}", each.author, each.system) for each in chat.messages] == [
        ("25 23:50", "zoë", False),
        ("25 23:51", "bo", True),
        ("25 23:52", "bo", False),
        ("26 00:10", "zoë", False),
    ]
    assert [each.text for each in chat.messages if not each.system] == [
        "how do I?",
        "zoë: like <so>",
        "nods",
    ]
    assert not chat.skipped


def test_an_id_is_the_line_number_and_a_notice_takes_the_time_before_it(read):
    chat = read(
        "=== al has joined\n[09:00] <al> hi\n\n=== bo is now known as cy\nstray\n[09:05] <cy>\n"
    )
    assert [(each.id, each.time.minute, each.system) for each in chat.messages] == [
        ("0", 0, True),
        ("1", 0, False),
        ("3", 0, True),
        ("5", 5, False),
    ]
    assert chat.skipped == {"with no time": 1}


@pytest.mark.parametrize(
    ("clocks", "minutes"),
    [
        (["12:58", "01:02", "11:59", "12:01"], [0, 4, 661, 663]),
        (["11:59", "00:01"], [0, 2]),
        (["23:59", "00:01", "13:00"], [0, 2, 781]),
        (["02:59", "02:01", "03:00"], [0, 0, 1]),
        (["11:59 PM", "12:01 AM"], [0, 2]),
    ],
)
def test_a_clock_that_goes_back_keeps_the_lines_in_order(read, clocks, minutes):
    messages = read("".join(f"[{clock}] <al> hi\n" for clock in clocks)).messages
    assert [each.id for each in messages] == [str(at) for at in range(len(clocks))]
    assert [(each.time - messages[0].time).total_seconds() / 60 for each in messages] == minutes


def test_a_log_without_dates_says_so_and_cannot_be_cut_by_date(read):
    assert not read(ZNC).dated
    with pytest.raises(UnbraidError, match="no dates"):
        read(ZNC, since="2024-03-25")


def test_local_times_are_read_in_the_zone_given(read):
    assert read(WEECHAT, timezone="Asia/Tokyo").messages[0].time == datetime(
        2024, 3, 25, 14, 50, tzinfo=UTC
    )


def test_a_log_that_quotes_a_header_is_still_a_log(read):
    assert len(read("[09:00] <al> mine are id,time,author,text\n[09:01] <bo> ok\n").messages) == 2


def test_a_latin_line_does_not_spoil_the_utf8_around_it(read):
    chat = read("[09:00] <al> Привет, как дела\n".encode() + "[09:01] <bo> café\n".encode("cp1252"))
    assert [each.text for each in chat.messages] == ["Привет, как дела", "café"]
