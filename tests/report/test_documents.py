import json
import re
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len

from tests.report.chats import (
    ANSWER,
    INVOICE,
    KEY,
    LOGS,
    RELEASE,
    THANKS,
    hostile_report,
    item_of,
    messages_of,
    report_of,
    small_report,
    unquoted_report,
)
from unbraid.report.digest import outcome_label, status_label
from unbraid.report.jsonl import render_items
from unbraid.report.markdown import render_markdown
from unbraid.report.text import render_text

OWN_TOKENS = {"text", "strong_open", "strong_close", "code_inline", "hardbreak"}
MARKUP = [*"`\\\n *_-#>|=a", "```", "1. ", "<b>", "[a](b)", "@all", "http://a.b", "~~~"]


def test_text_gathers_each_conversation_and_ends_with_the_digest():
    text = "".join(render_text(small_report(zone=ZoneInfo("Europe/Berlin"))))
    assert text.startswith(
        f"▌ 1. Solved: {KEY}\n"
        f"▌ 1. Maybe open: {LOGS}\n"
        "▌ ana, bo · 4 messages · 25 Mar 2024 10:00\n"
        f"▌ 10:00 ana: {KEY}\n"
        f"▌ 10:02 bo → ana: {ANSWER}\n"
        f"▌ 10:03 ana → bo: {THANKS}\n"
    )
    assert text.endswith(
        "▌ Chatter and other messages\n▌ 10:04 dee: hi all\n\n"
        f"The rest\n▌ 1. Solved · ana: {KEY}\n▌       Answer from bo: {ANSWER}\n\n"
        f"Open questions\n▌ 2. Open question · cy: {INVOICE}\n▌ 1. Maybe open · ana: {LOGS}\n\n"
        f"News\n▌ 3. News · eli: {RELEASE}\n\n"
        "help · 7 messages · 3 conversations · 2 open questions"
        " · 25 Mar 2024 (Europe/Berlin)\n"
    )


def test_markdown_opens_with_the_digest():
    markdown = "".join(render_markdown(small_report()))
    assert markdown.split("\n\n", 2)[2].startswith(
        f"## News\n\n- **News** · eli: {RELEASE} (conversation 3)\n\n"
        f"## Open questions\n\n- **Open question** · cy: {INVOICE} (conversation 2)\n"
        f"- **Maybe open** · ana: {LOGS} (conversation 1)\n\n"
        f"## The rest\n\n- **Solved** · ana: {KEY} (conversation 1)\\\n"
        f"  Answer from bo: {ANSWER}\n\n## 1. {KEY}\n"
    )


@pytest.mark.parametrize(
    ("fields", "labels"),
    [
        ({}, ("Answered", "Answer")),
        ({"confidence": 0.05}, ("Maybe answered", "Possible answer")),
        ({"status": "unanswered", "waiting_on": "asker"}, ("Waiting on the asker", "Answer")),
        ({"kind": "talk", "status": "discussion"}, ("Discussion", "Outcome")),
        (
            {"kind": "news", "status": "discussion", "confidence": 0.05},
            ("Maybe news", "Possible outcome"),
        ),
    ],
)
def test_only_a_sure_item_is_stated_as_fact(fields, labels):
    messages = messages_of([("ana", KEY, None), ("bo", ANSWER, 0)])
    item = item_of(messages, messages[1], **fields)
    assert (status_label(item), outcome_label(item)) == labels


def test_an_items_line_gives_message_ids_for_its_opening_and_outcome():
    [line] = render_items([report_of([("ana", KEY, None), ("bo", ANSWER, 0)])])
    assert json.loads(line) == {
        "id": "0",
        "conversation": "0",
        "messages": ["0", "1"],
        "kind": "ask",
        "status": "answered",
        "waiting_on": None,
        "title": KEY,
        "opening": "0",
        "outcome": "1",
        "replies": 1,
        "importance": 2.0,
        "confidence": 0.95,
    }


def test_an_answer_that_is_in_doubt_gives_way_to_the_number_of_replies():
    report = unquoted_report()
    assert f"Answered · ana: {KEY}\n▌       2 replies\n\n" in "".join(render_text(report))
    assert "(conversation 1)\\\n  2 replies\n\n" in "".join(render_markdown(report))
    [line] = map(json.loads, render_items([report]))
    assert (line["outcome"], line["replies"]) == (None, 2)


def test_markdown_links_an_item_back():
    report = small_report(link=lambda message: f"https://acme.slack.com/p{message.id}")
    markdown = "".join(render_markdown(report))
    assert f"{RELEASE} (conversation 3, [original](https://acme.slack.com/p6))" in markdown


def test_a_log_without_dates_is_shown_without_any():
    assert "2024" not in "".join(render_text(small_report(dated=False)))


def test_conversations_that_overlap_have_different_colours():
    colours = set()
    for line in render_text(small_report(), coloured=True):
        if KEY in line or INVOICE in line:
            colours.add(re.match(r"\x1b\[38;5;(\d+)m", line)[1])
    assert len(colours) == 2


def test_text_wraps_to_the_terminal_in_any_script():
    words = "デプロイの鍵を更新する方法を教えてください。" * 4 + " and many more words" * 8
    lines = list(render_text(report_of([("ana", words, None)]), width=50))
    assert max(cell_len(line.rstrip()) for line in lines if line.startswith("▌")) <= 50
    assert words.replace(" ", "") in re.sub(r"[▌\s]", "", "".join(lines))


def test_a_right_to_left_name_is_fenced_off_from_the_rest_of_its_line():
    text = "".join(render_text(report_of([("דוד", KEY, None), ("مريم", "2 ways", 0)])))
    assert "09:01 \u200eمريم\u200e → \u200eדוד\u200e: 2 ways" in text


def test_peoples_text_cannot_steer_a_terminal():
    assert not re.search("[\x1b\x9b\u202e]", "".join(render_text(hostile_report())))


def assert_only_our_markup(report):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = parser.parse("".join(render_markdown(report)))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= OWN_TOKENS
    plain = [child.content for child in inline if child.type == "text"]
    assert not any(re.search(r"://|www\.|@\w", text) for text in plain)
    kinds = [token.type for token in tokens]
    items = sum(map(len, report.digest.values()))
    assert kinds.count("list_item_open") == len(report.messages) + items
    assert kinds.count("heading_open") == 1 + len(report.digest) + len(report.listed)
    assert not {"html_block", "table_open", "hr"} & set(kinds)
    return tokens


def test_markdown_keeps_code_and_forms_no_link_mention_or_html():
    tokens = assert_only_our_markup(hostile_report())
    assert [token.content for token in tokens if token.type == "fence"] == ["<b>code</b>\n"] * 3


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(MARKUP)).map("".join))
def test_no_text_becomes_markdown(text):
    assert_only_our_markup(report_of([("ana", f"{text}?", None), ("bo", text, 0)]))
