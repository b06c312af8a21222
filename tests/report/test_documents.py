import re
from zoneinfo import ZoneInfo

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len

from tests.report.chats import ANSWER, INVOICE, KEY, hostile_report, report_of, small_report
from unbraid.report.markdown import render_markdown
from unbraid.report.text import render_text

OWN_TOKENS = {"text", "strong_open", "strong_close", "code_inline", "hardbreak"}


def test_text_gathers_each_conversation_and_ends_with_the_open_questions():
    text = "".join(render_text(small_report(zone=ZoneInfo("Europe/Berlin"))))
    assert (
        f"▌ 10:00 ana: {KEY}\n▌ 10:02 bo → ana: {ANSWER}\n▌ 10:03 ana → bo: thanks, that worked\n"
        in text
    )
    assert "Greetings and chatter\n▌ 10:04 dee: hi all\n" in text
    assert text.endswith(
        f"Open questions\n▌ 2. cy: {INVOICE}\n\n"
        "help · 5 messages · 2 conversations · 1 open question · 25 Mar 2024 (Europe/Berlin)\n"
    )


def test_a_log_without_dates_is_shown_without_any():
    assert "2024" not in "".join(render_text(small_report(dated=False)))


def test_conversations_that_overlap_have_different_colours():
    lines = render_text(small_report(), coloured=True)
    assert (
        len(
            {
                re.match(r"\x1b\[38;5;(\d+)m", line)[1]
                for line in lines
                if KEY in line or INVOICE in line
            }
        )
        == 2
    )


def test_text_wraps_to_the_terminal_in_any_script():
    words = "デプロイの鍵を更新する方法を教えてください。" * 4 + " and many more words" * 8
    lines = list(render_text(report_of([("ana", words, None)]), width=50))
    assert max(cell_len(line.rstrip()) for line in lines if line.startswith("▌")) <= 50
    assert words.replace(" ", "") in re.sub(r"[▌\s]", "", "".join(lines))


def test_peoples_text_cannot_steer_a_terminal():
    assert not re.search("[\x1b\x9b\u202e]", "".join(render_text(hostile_report())))


def assert_only_our_markup(report):
    tokens = (
        MarkdownIt("commonmark")
        .enable(["table", "strikethrough"])
        .parse("".join(render_markdown(report)))
    )
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= OWN_TOKENS
    assert not any(
        re.search(r"://|www\.|@\w", child.content) for child in inline if child.type == "text"
    )
    kinds = [token.type for token in tokens]
    assert kinds.count("list_item_open") == len(report.messages) + len(report.open_questions)
    assert kinds.count("heading_open") == 1 + len(report.sections) + bool(
        report.open_questions
    ) + bool(report.chatter)
    assert not {"html_block", "table_open", "hr"} & set(kinds)
    return tokens


def test_markdown_keeps_code_and_forms_no_link_mention_or_html():
    tokens = assert_only_our_markup(hostile_report())
    assert [token.content for token in tokens if token.type == "fence"] == ["<b>code</b>\n"] * 2


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(
    st.lists(
        st.sampled_from(
            [*"`\\\n *_-#>|=a", "```", "1. ", "<b>", "[a](b)", "@all", "http://a.b", "~~~"]
        )
    )
)
def test_no_text_becomes_markdown(pieces):
    assert_only_our_markup(report_of([("ana", KEY, None), ("bo", "".join(pieces), 0)]))
