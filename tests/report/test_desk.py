"""The help desk of the HTML report."""

from datetime import timedelta

from tests.made_up import place_all
from tests.report.chats import HOSTILE, item_of, messages_of
from tests.report.screen import worst_contrast
from unbraid.report.contents import build_report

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
    waiting = {"kind": "ask", "status": "unanswered"}
    items = [
        item_of(messages[:1], **waiting, waiting_on="helpers"),
        item_of(messages[1:3], messages[2], kind="ask", status="solved", waiting_on=None),
        item_of(messages[3:4], **waiting, waiting_on="helpers"),
        item_of(messages[4:], **waiting, waiting_on="asker"),
    ]
    return build_report("help", messages, place_all(messages, {}), items)


def test_the_desk_has_the_totals_a_chart_by_week_and_the_queue(show):
    page = show(desk_report())
    page.click("#open-desk")
    assert page.texts(".figures b") == ["4", "25%", "25%", "3 days", "3 days"]
    assert page.of_each("#weeks g", "element.firstElementChild.textContent") == [
        "Week of 2024-03-25: 2 asked, 1 answered, 1 solved",
        "Week of 2024-04-01: 2 asked, 0 answered, 0 solved",
    ]
    assert page.texts("#desk h3")[1:] == ["Waiting on us 1", "Waiting on the asker 1", "Stale 1"]
    assert page.texts(".queued > span") == ["dee, 6 days", "eli, 1 min", "ana, 15 days"]
    assert "<img" in page.texts(".queued")[0]
    assert worst_contrast(page)[0] >= 4.5

    page.click('.queued[data-position="4"]')
    assert not page.value("document.getElementById('desk').open")
    assert "Which version?" in page.texts("#untangled .text")
