"""The help desk of the HTML report."""

from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.made_up import place_all
from tests.report.chats import HOSTILE, item_of, messages_of, page_of, report_of
from tests.report.screen import PORTRAIT, click_row, rows_in_view, same_place, worst_contrast
from unbraid.report.contents import build_report
from unbraid.report.periods import periods, unit_for

LINES = [
    ("ana", "Who has the old backup?", None),
    ("bo", "How do I rotate the key?", None),
    ("cy", "Run `keys rotate`", 1),
    ("dee", HOSTILE, None),
    ("eli", "The export fails", None),
    ("cy", "Which version?", 4),
]


def desk_report():
    messages = messages_of(LINES, gap=timedelta(days=3))
    items = [
        item_of(messages[:1], confidence=0.1),
        item_of(messages[1:3], messages[2], status="solved"),
        item_of(messages[3:4]),
        item_of(messages[4:], waiting_on="asker"),
    ]
    return build_report("help", messages, place_all(messages, {}), items)


@pytest.fixture(scope="module")
def long_queue():
    return page_of(report_of([("ana", f"q{number} is broken", None) for number in range(260)]))


def test_the_queue_leads_with_the_longest_wait_and_there_is_one_count(show):
    page = show(desk_report())
    assert page.texts(".totals li")[-1] == "3 open questions"
    assert "Open questions3" in page.texts("#digest h3")
    page.click("#open-desk")
    assert page.texts("#desk-name") == ["3 open questions"]
    assert page.texts("#desk h3") == ["Waiting on us2", "Waiting on the asker1"]
    assert page.texts("#desk .wait") == ["15 days", "6 days", "1 min"]
    assert page.texts("#desk .status") == ["Maybe open"]
    assert page.texts("#counted-to")[0].endswith("last message, 9 Apr 2024, 09:00 (UTC).")
    assert page.texts(".figures b") == ["4", "25%", "25%", "3 days", "3 days", "3 days"]
    assert "<img" in page.texts("#desk .title")[1]
    assert worst_contrast(page)[0] >= 4.5

    page.click("#queue-order")
    assert page.texts("#desk .wait") == ["6 days", "15 days", "1 min"]
    click_row(page, "desk", "The")
    assert "Which version?" in page.texts("#untangled .text")


@pytest.mark.parametrize("screen", [{}, PORTRAIT])
def test_the_queue_is_a_view_that_stays_where_it_was_left(show, long_queue, screen):
    page = show(long_queue, **screen)
    page.click("#open-desk")
    page.scroll("#desk", 10**9)
    assert "q259" in rows_in_view(page, "desk")
    page.scroll("#desk", -777)
    before = rows_in_view(page, "desk")
    for go_back in (lambda: page.click("#back"), lambda: page.go(-1)):
        click_row(page, "desk", list(before)[2])
        assert list(rows_in_view(page, "untangled")) == [list(before)[2]]
        go_back()
        assert rows_in_view(page, "desk") == same_place(before)
    page.reload()
    assert rows_in_view(page, "desk") == same_place(before)


def test_the_chart_of_waits_has_dates_and_a_scale_and_a_part_week_is_no_collapse(show):
    lines = []
    for day in range(45):
        lines += [("ana", "Why?", None), ("bo", "Because", 2 * day)]
    page = show(report_of(lines, gap=timedelta(hours=12)), "#view=desk")
    assert page.texts("#stats h3")[0] == "Median wait, by the week of asking"
    assert page.texts("#waits .level") == ["6 h", "1 day"]
    assert page.texts("#waits .date")[-2:] == ["29 Apr 2024", "6 May 2024"]
    low, high = page.boxes("#waits .level path")
    dot = page.boxes("#waits .c0 circle")[0]
    assert dot["y"] + dot["height"] / 2 == pytest.approx((low["y"] + high["y"]) / 2, abs=1)
    assert page.texts("#waits .c0 .part") == ["6 May 2024: 12 h for the answer"]
    assert page.texts("#shares .bar text")[-2:] == ["7", "3"]
    assert len({bar["height"] for bar in page.boxes("#shares .bar .c0")}) == 1


@pytest.mark.parametrize(
    ("days", "unit"),
    [(0.5, "hour"), (9, "day"), (90, "week"), (400, "month"), (1800, "quarter"), (9000, "year")],
)
def test_the_periods_suit_the_chats_length(days, unit):
    first = datetime.fromisoformat("2024-03-25T09:00")
    assert unit_for(first, first + timedelta(days=days)).name == unit


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(
    st.datetimes(datetime.fromisoformat("1970-01-01"), datetime.fromisoformat("2100-01-01")),
    st.timedeltas(timedelta(0), timedelta(days=4000)),
    st.floats(0, 1),
)
def test_every_time_of_a_chat_is_in_one_of_a_few_periods(first, length, share):
    unit = unit_for(first, first + length)
    starts = [period.start for period in periods(unit, first, first + length)]
    assert starts.count(unit.start_of(first + length * share)) == 1
    assert len(starts) <= 30
