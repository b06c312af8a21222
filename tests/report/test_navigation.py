"""Moving through a long chat, and finding one's place again."""

from datetime import timedelta
from itertools import pairwise

import pytest

from tests.report.browser import TWO_FRAMES
from tests.report.chats import KEY, START, report_of, small_report
from tests.report.screen import LANDSCAPE, PORTRAIT, click_row, rows_in_view, same_place

LISTS = ("digest", "untangled", "channel", "timeline")


def whole_view(page):
    return [rows_in_view(page, name) for name in LISTS]


def assert_view_is(page, view):
    assert whole_view(page) == [same_place(rows) for rows in view]


def scroll_far_down(page, name):
    page.scroll(f"#{name}", 20_000)
    page.scroll(f"#{name}", 137)
    return rows_in_view(page, name)


@pytest.mark.parametrize("name", ["digest", "untangled", "channel"])
def test_leaving_a_conversation_on_a_phone_returns_to_the_same_tab_and_place(show, long_page, name):
    page = show(long_page, f"#view={name}", **PORTRAIT)
    before = scroll_far_down(page, name)
    chosen = list(before)[1]
    click_row(page, name, chosen)
    assert page.texts("h2") == ["One conversation"]
    assert chosen in rows_in_view(page, "untangled")
    page.click("#back")
    assert rows_in_view(page, name) == same_place(before)

    page.resize(**LANDSCAPE)
    page.value(TWO_FRAMES)
    assert next(iter(rows_in_view(page, name))) == next(iter(before))


def test_clearing_a_search_returns_to_the_same_place_or_to_the_hit_that_was_chosen(show, long_page):
    page = show(long_page)
    scroll_far_down(page, "untangled")
    scroll_far_down(page, "channel")
    before = whole_view(page)
    page.press("/", *"note29")
    assert whole_view(page) != before
    page.press("Escape")
    assert_view_is(page, before)

    page.search("note2345")
    click_row(page, "channel", "note2345")
    page.click("#clear")
    assert {"note2345", "note2346"} <= set(rows_in_view(page, "channel"))


def test_back_forward_a_reload_and_a_link_give_the_same_view(show, long_page):
    page = show(long_page)
    rows = scroll_far_down(page, "untangled")
    first_view = whole_view(page)
    chosen = list(rows)[1]
    click_row(page, "untangled", chosen)
    page.click("#theme")
    address = page.value("location.hash")
    page.scroll("#channel", 31)
    page.wait_until(f"location.hash !== {address!r}")
    second_view = whole_view(page)

    page.go(-1)
    assert_view_is(page, first_view)
    assert page.value("getComputedStyle(document.body).colorScheme") == "dark"
    page.go(1)
    assert_view_is(page, second_view)
    page.reload()
    assert_view_is(page, second_view)
    page = show(long_page, page.value("location.hash"))
    assert_view_is(page, second_view)
    assert page.texts("#channel [aria-selected=true] .text")[0].startswith(chosen)
    assert page.value("getComputedStyle(document.body).colorScheme") == "dark"


def test_a_time_on_either_axis_and_a_picked_day_go_to_that_time(show, long_page):
    page = show(long_page)
    day_and_time = "#channel [aria-selected=true] time"

    page.click("#overview", across=0.5)
    middle = next(iter(rows_in_view(page, "channel")))
    assert int(middle.removeprefix("note")) == pytest.approx(1_500, abs=10)

    label = page.texts("#lanes-axis span")[0]
    page.click("#lanes-axis span")
    assert label.endswith(page.texts(day_and_time)[0][-5:])
    assert label.startswith(page.value("document.getElementById('day').value")[-2:])

    page.focus("#day")
    page.value(
        "document.activeElement.value = '2024-04-02';"
        "document.activeElement.dispatchEvent(new Event('change'))"
    )
    assert next(iter(rows_in_view(page, "channel"))) == "note366"
    assert "note366" in rows_in_view(page, "untangled")
    page.focus("#overview")
    page.press("ArrowRight")
    assert next(iter(rows_in_view(page, "channel"))) == "note414"


def test_a_click_on_a_lane_opens_its_conversation_at_that_time(show, long_page):
    page = show(long_page)
    page.click("#timeline-0 .marks", across=1)
    assert page.texts("#untangled [aria-selected=true] .text")[0].startswith("note27 ")


@pytest.mark.parametrize(("down", "up"), [("ArrowDown", "ArrowUp"), ("PageDown", "PageUp")])
def test_the_keyboard_shows_every_line_of_a_long_message(show, down, up):
    long_text = "\n".join(f"line {number}" for number in range(100))
    page = show(report_of([("ana", KEY, None), ("bo", long_text, 0), ("ana", "thanks", 1)]))
    [viewport] = page.boxes("#channel")
    page.focus("#channel")
    for key, destination in ((down, "thanks"), (up, KEY)):
        tops = [page.boxes("#channel-1")[0]["top"]]
        while page.texts("#channel [aria-selected=true] .text") != [destination]:
            page.press(key)
            tops.append(page.boxes("#channel-1")[0]["top"])
            assert len(tops) < 12
        assert max(abs(one - other) for one, other in pairwise(tops)) < viewport["height"]


def test_a_long_chat_is_all_within_reach_and_scrolls_without_a_jump(show, long_page):
    page = show(long_page)
    page.focus("#channel")
    page.press("End", "Enter")
    assert list(rows_in_view(page, "channel"))[-1] == "note2999"
    assert list(rows_in_view(page, "untangled"))[-1] == "note2999"

    page.scroll("#channel", -(10**9))
    assert rows_in_view(page, "channel")["note0"] == 0
    page.scroll("#channel", 1_800)
    while "note0" not in (before := rows_in_view(page, "channel")):
        page.scroll("#channel", -300)
        after = rows_in_view(page, "channel")
        top_row = next(iter(before))
        assert after[top_row] - before[top_row] == pytest.approx(300, abs=1) or "note0" in after
    page.scroll("#channel", 10**9)
    assert list(rows_in_view(page, "channel"))[-1] == "note2999"
    assert page.value("document.querySelectorAll('*').length") < 1_500


def test_on_a_phone_the_channel_is_at_the_last_question_opened_with_its_date(show, long_page):
    page = show(long_page, **PORTRAIT)
    page.scroll("#digest", 9_000)
    first = list(rows_in_view(page, "digest"))[1]
    click_row(page, "digest", first)
    page.click("nav [data-view=channel]")
    for pixels in (600, -600):
        page.click("nav [data-view=digest]")
        page.scroll("#digest", pixels)
        click_row(page, "digest", list(rows_in_view(page, "digest"))[1])
    page.click("nav [data-view=channel]")
    assert first in rows_in_view(page, "channel")
    asked = START + timedelta(minutes=30) * int(first.removeprefix("note"))
    day = f"{asked.day} {asked:%b %Y}"
    assert page.texts("#channel [aria-selected=true] time") == [f"{day}, {asked:%H:%M}"]
    assert page.texts("#channel-day") == [day]


@pytest.mark.parametrize(
    ("name", "screen"), [("channel", PORTRAIT), ("untangled", PORTRAIT), ("channel", {})]
)
def test_back_after_following_a_quotation_leads_to_the_place_before(show, long_page, name, screen):
    page = show(long_page, f"#view={name}", **screen)
    before = scroll_far_down(page, name)
    is_reply = [word for word in list(before)[1:-1] if int(word.removeprefix("note")) % 30 > 2]
    click_row(page, name, is_reply[0])
    for _ in range(2):
        page.click("#untangled [aria-selected=true] .parent")
    assert not page.texts("#untangled [aria-selected=true] .text")[0].startswith(is_reply[0])
    page.click("#back")
    assert rows_in_view(page, name) == same_place(before)
    assert page.texts(f"#{name} [aria-selected=true] .text")[0].startswith(is_reply[0])


def test_a_day_can_be_typed_where_one_panel_is_shown(show, long_page):
    page = show(long_page, "#view=timeline", width=960)
    page.focus("#day")
    page.press(*"04122024")
    assert page.value("document.activeElement.value") == "2024-04-12"
    page.press("Enter")
    assert next(iter(rows_in_view(page, "channel"))) == "note846"


@pytest.mark.parametrize("screen", [{}, PORTRAIT])
def test_enter_takes_the_focus_into_a_conversation_and_escape_returns_it(show, screen):
    page = show(small_report(), **screen)
    focused = "document.activeElement.getAttribute('aria-activedescendant')"
    page.focus("#digest")
    page.press("End", "Enter")
    assert page.value(focused) == "untangled-1"
    page.press("End", "Enter", "Escape")
    assert page.value(focused) == "digest-6"
