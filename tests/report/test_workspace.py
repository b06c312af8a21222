"""One page for several channels."""

from datetime import timedelta

import pytest

from tests.report.chats import (
    ANSWER,
    HOSTILE,
    INVOICE,
    KEY,
    LOGS,
    RELEASE,
    page_of,
    report_of,
    small_report,
)
from tests.report.screen import LANDSCAPE, PORTRAIT, assert_fits, click_row, worst_contrast

PRINTER = "Who can fix the printer?"
LINK = "https://acme.slack.com/archives/C1/p"


@pytest.fixture(scope="module")
def workspace():
    """The channels' messages have the same ids."""
    lines = [("fay", PRINTER, None), ("gus", "Is the deploy frozen?", None), ("fay", "No", 1)]
    office = report_of(lines, "office", timedelta(days=1), is_private=True)
    linked = small_report(link=lambda message: LINK + message.id)
    return page_of(linked, office, report_of([], HOSTILE), left_out=2)


def test_it_opens_with_what_mattered_the_queue_the_channels_and_the_stats(show, workspace):
    page = show(workspace)
    assert page.texts("h2") == ["What mattered", "3 open questions", "Channels", "Stats"]
    assert page.texts(".totals b") == ["10", "7", "5", "3"]
    assert page.texts("#digest .title")[:4] == [RELEASE, INVOICE, PRINTER, LOGS]
    assert page.texts("#desk .title") == [PRINTER, INVOICE, LOGS]
    assert page.texts("#desk .channel-tag") == ["🔒office", "#help", "#help"]
    assert page.texts("#desk .wait") == ["2 days", "48 h", "48 h"]
    assert page.texts("#channels span") == ["7", "2", "3", "1", "0", "0"]
    assert page.texts(".figures b")[:3] == ["5", "40%", "20%"]
    assert page.texts("#left-out") == ["Private channels and direct messages left out: 2."]
    assert page.value("document.querySelectorAll('img').length") == 0
    assert worst_contrast(page)[0] >= 4.5


def test_a_question_opens_beside_the_queue_and_then_in_its_channel(show, workspace):
    page = show(workspace)
    click_row(page, "desk", "Who")
    page.reload()
    assert page.texts("#untangled .text") == [PRINTER]
    assert len(page.texts("#desk .title")) == 3
    page.click("#in-context")
    assert page.texts("#channel [aria-selected=true] .text") == [PRINTER]
    assert page.texts(".totals b") == ["3", "2", "2", "1"]
    page.go(-1)
    assert page.texts("h2")[0] == "What mattered"


def test_each_channel_is_there_whole_and_narrows_the_help_desk(show, workspace):
    page = show(workspace)
    page.click("#channels-0")
    assert len(page.texts("#channel .text")) == 7
    page.click("#open-desk")
    assert page.texts("#desk .title") == [INVOICE, LOGS]
    page.focus("#picker")
    page.press("ArrowDown")
    assert page.texts("#desk .title") == [PRINTER]
    page.press("ArrowDown")
    assert page.texts(".empty") == ["No open questions.", "No questions were asked."]


def test_a_search_covers_what_is_shown_unless_it_names_a_channel(show, workspace):
    page = show(workspace, "#view=desk")
    page.search("deploy")
    assert sorted(page.texts("#digest .channel-tag")) == ["#help", "🔒office"]
    page.click("#channels-0")
    assert page.texts("#digest .title") == [KEY]
    page.search("deploy in:#Office")
    assert page.texts("#digest .title") == ["Is the deploy frozen?"]


def test_messages_link_back_where_the_address_is_known(show, workspace):
    page = show(workspace, "#channel=help")
    assert page.of_each("#channel a", "element.href") == [f"{LINK}{key}" for key in range(7)]
    assert set(page.of_each("a", "element.rel + element.target")) == {"noreferrer_blank"}
    page.value("addEventListener('click', (event) => event.preventDefault())")
    page.click("#channel a")
    assert page.texts("#back") == []
    click_row(page, "channel", ANSWER.split()[0])
    assert page.of_each("#original", "element.href") == [f"{LINK}2"]
    assert show(workspace, "#channel=office").texts("a") == []


@pytest.mark.parametrize("screen", [PORTRAIT, LANDSCAPE])
def test_every_part_fits_a_phone(show, workspace, screen):
    page = show(workspace, **screen)
    assert page.texts("nav button") == ["Digest", "Queue", "Stats", "Channels"]
    for tab in ("channels", "stats", "digest", "desk"):
        page.click(f"nav .in-workspace[data-view={tab}], nav [data-view=digest][data-view={tab}]")
        assert_fits(page, screen)
    page.click("#desk-1 .title")
    assert page.texts("#untangled .text") == [PRINTER]
    assert_fits(page, screen)
