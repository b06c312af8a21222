import codecs
import re
from datetime import UTC, datetime

import pytest

from unbraid.core.errors import UnbraidError

HEADER = "time,author,text\n"
ROWS = [
    '2024-03-25 09:00:00,Zoë,"How do I ""rotate"" it?"\n',
    '2024-03-25 09:01:00,bo,"run this\nthen that"\n',
    "2024-04-02 15:03:00,José,merci — 5 €\n",
]
CLEAN = HEADER + "".join(ROWS)
SAVED = {
    "clean": CLEAN,
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "utf-16 unmarked": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", ", "),
    "other headers": CLEAN.replace(HEADER, " Created At (UTC),USER_NAME,Message\n"),
    "title and empty rows": '[Support] "chat,,\n\n' + HEADER + ",,\n".join(ROWS) + "\n\n",
    "header repeated": HEADER + HEADER.join(ROWS),
    "unsorted": HEADER + ROWS[1] + ROWS[2] + ROWS[0],
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, saved):
    assert [
        (each.id, f"{each.time:%m-%d %H:%M}", each.author, each.text)
        for each in read(SAVED[saved]).messages
    ] == [
        ("0", "03-25 09:00", "Zoë", 'How do I "rotate" it?'),
        ("1", "03-25 09:01", "bo", "run this\nthen that"),
        ("2", "04-02 15:03", "José", "merci — 5 €"),
    ]


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-25T14:30:00Z",
        "2024-03-25T15:30:00.0000000+01:00",
        "2024-03-25 14:30:00 UTC",
        "2024/3/25 14:30",
        "25.03.2024 14:30",
        "3/25/24 2:30\u202fPM",
        "25-Mar-24 02:30 PM",
        "March 25th, 2024 at 2:30 p.m.",
        "Mon, 25 Mar 2024 09:30:00 -0500",
        "Mon Mar 25 14:30:00 2024",
        "2024年3月25日 14:30",
        "20240325143000",
        "1711377000",
        "1711377000000",
        "45376.6041666667",
    ],
)
def test_a_time_is_understood_in_any_usual_spelling(read, spelling):
    assert read(f'{HEADER}"{spelling}",al,hi\n').messages[0].time == datetime(
        2024, 3, 25, 14, 30, tzinfo=UTC
    )


def test_a_day_that_could_be_a_month_needs_another_row_or_the_option(read):
    unclear = f"{HEADER}03/04/2024 09:00,al,hi\n"
    with pytest.raises(UnbraidError, match=r"line 2: .* 3 April or 4 March; give --dates"):
        read(unclear)
    assert read(unclear, dates="month-first").messages[0].time.month == 3
    assert read(unclear + "13/04/2024 09:00,al,hi\n").messages[0].time.month == 4


@pytest.mark.parametrize("encoding", ["cp1251", "cp932", "gbk"])
def test_another_alphabet_in_a_code_page_is_read_right_or_refused(read, encoding):
    text = {
        "cp1251": "Привет всем",
        "cp932": "こんにちは、みなさん",
        "gbk": "大家好，请问怎么部署",
    }[encoding]
    saved = f"{HEADER}2024-03-25 09:00,al,{text}\n".encode(encoding)
    try:
        outcome = read(saved).messages[0].text
    except UnbraidError as error:
        outcome = str(error)
    assert outcome == text or re.search(r"line 2: .*--encoding", outcome)
    assert read(saved, encoding=encoding).messages[0].text == text


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (
            f'{HEADER}2024-03-25,al,"open\n2024-03-26,bo,swallowed\n',
            "line 2: a quoted cell is not closed",
        ),
        (f"{HEADER}2024-03-25,al,one, two\n", "line 2: the row has 4 cells"),
        (f"{CLEAN}soon,al,hi\n", "line 6: 'soon' is not a date"),
        (f"{HEADER}2024-03-25 09:00 PST,al,hi\n", "line 2: .* is not a date"),
        ("time,author\n2024-03-25,al\n", "line 1: no column .* is the text"),
        ("time,author,text,text\n", "two columns are headed 'text'"),
    ],
)
def test_what_would_be_misread_is_refused_with_its_line(read, content, complaint):
    with pytest.raises(UnbraidError, match=complaint):
        read(content)


def test_unusual_headers_can_be_named(read):
    chat = read("Wann;Wer;Was\n25.03.2024 09:00;al;hallo\n", columns=["wann", "Wer", "Was"])
    assert [(each.author, each.text) for each in chat.messages] == [("al", "hallo")]


def test_quotes_in_an_unquoted_tsv_do_not_join_its_rows(read):
    chat = read(
        'time\tauthor\ttext\n2024-03-25 09:00:00\tal\t"so it\n2024-03-25 09:01:00\tbo\tis 5"\n'
    )
    assert [each.text for each in chat.messages] == ['"so it', 'is 5"']


def test_newest_first_keeps_the_order_within_a_minute(read):
    rows = [
        f"2024-03-25 09:0{minute},al,{text}\n"
        for minute, text in [(2, "d"), (1, "c"), (1, "b"), (0, "a")]
    ]
    assert [each.text for each in read(HEADER + "".join(rows)).messages] == ["a", "b", "c", "d"]


def test_optional_columns_come_through_and_channels_never_mix(read):
    table = (
        "id,channel,date,time,user,message,reply_to,bot\n"
        "7,help,2024-03-25,09:00,al,how?,,FALSE\n"
        "8,ops,2024-03-25,09:01,cy,other,,FALSE\n"
        "9,help,2024-03-25,1:05 PM,ci,so,7.0,TRUE\n"
        "Total: 3\n"
    )
    with pytest.raises(UnbraidError, match="one of: help, ops"):
        read(table)
    chat = read(table, channel="#Help")
    assert [(each.id, each.time.hour, each.reply_to, each.bot) for each in chat.messages] == [
        ("7", 9, None, False),
        ("9", 13, "7", True),
    ]
    assert chat.skipped == {"holding no message": 1}


def test_the_discord_exporters_csv_has_its_files_and_notices(read):
    first, second = read(
        "AuthorID,Author,Date,Content,Attachments,Reactions\n"
        '"11","bo#1234","2024-03-25T09:00:00+01:00","see",'
        '"https://example.com/1/my%20log.txt?ex=1",""\n'
        '"12","cy","2024-03-25T09:01:00+01:00","Joined the server.","",""\n'
    ).messages
    assert (first.name, first.text, first.system, second.system) == (
        "bo",
        "see\n[my log.txt]",
        False,
        True,
    )
