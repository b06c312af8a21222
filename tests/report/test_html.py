import shutil
from dataclasses import replace

import pytest

from tests.report.browser import TWO_FRAMES, launch
from tests.report.chats import (
    ANSWER,
    HOSTILE,
    INVOICE,
    KEY,
    hostile_report,
    messages_of,
    report_of,
    small_report,
)
from unbraid.core.engine.grouping import place_all
from unbraid.report.contents import harmless
from unbraid.report.html import render_html


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if chromium is None:
        pytest.skip("the HTML report is tested in Chromium, and there is no chromium on PATH")
    with launch(chromium, tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture
def show(browser, tmp_path):
    """Open a report. Afterwards, the page must have had no fault and asked for nothing beyond itself."""
    page = tmp_path / "report.html"

    def open_report(report, **screen):
        page.write_text(render_html(report), encoding="utf-8")
        browser.open(page, **screen)
        return browser

    yield open_report
    assert browser.faults() == []
    assert {each["request"]["url"] for each in browser.seen("Network.requestWillBeSent")} <= {
        page.as_uri(),
        "data:,",
    }


def test_every_panel_shows_the_chat_and_a_click_isolates_a_conversation(show):
    page = show(small_report())
    assert page.texts("#tangled .text") == [KEY, INVOICE, ANSWER, "thanks, that worked", "hi all"]
    assert page.texts("#untangled .text") == [KEY, ANSWER, "thanks, that worked", INVOICE, "hi all"]
    assert page.texts("#timeline .label") == [KEY, INVOICE]
    assert page.texts("#questions .text") == [INVOICE]
    assert sorted(page.texts("#graph text")) == ["ana", "bo"]
    assert len(page.texts(".arcs path")) == 2

    page.click("#tangled-2 .body")
    assert page.texts("#untangled .text") == [KEY, ANSWER, "thanks, that worked"]
    assert page.texts("#tangled .faded .text") == [INVOICE, "hi all"]
    page.click("#all")
    page.click("#brief")
    assert sorted(page.texts("#untangled .status")) == ["Open question", "Solved"]
    assert ANSWER in page.texts("#untangled .quote .text")
    page.click("#graph .person circle")
    assert len(set(page.texts("#tangled .name"))) == 1


def test_the_keyboard_searches_moves_and_isolates(show):
    page = show(small_report())
    page.press("/", *"DEPLOY")
    assert (page.texts("#tangled .text"), page.texts("#tangled mark")) == (
        [KEY, ANSWER],
        ["deploy", "deploy"],
    )
    page.press("(")
    assert page.texts("#tangled .empty") == ["No messages match."]
    page.press("Escape", "Tab", "Tab", "Tab", "ArrowDown", "ArrowDown", "Enter")
    assert page.texts("#untangled .text") == [INVOICE]
    page.press("Escape")
    assert len(page.texts("#untangled .text")) == 5


def test_chat_text_stays_text(show):
    page = show(hostile_report())
    assert page.texts("#tangled .text")[1] == harmless(HOSTILE)
    assert page.value("document.querySelectorAll('img, a, main b, main script').length") == 0


def test_the_theme_follows_the_system_until_it_is_switched(show):
    brightness = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
    page = show(small_report(), scheme="dark")
    assert page.value(brightness) < 50
    page.click("#theme")
    assert page.value(brightness) > 200


def test_a_phone_shows_one_panel_at_a_time_within_its_width(show):
    page = show(
        report_of([("ana" * 30, f"{KEY} {'x' * 300}", None), ("cy", INVOICE, None)]),
        width=340,
        height=640,
    )
    for view in ("people", "questions", "timeline", "untangled", "tangled"):
        page.click(f"nav [data-view={view}]")
        assert len(page.texts("h2")) == 1
        assert page.value(
            "[...document.querySelectorAll('html, .list')].every(e => e.scrollWidth <= e.clientWidth)"
        )
    page.click("nav [data-view=questions]")
    page.click("#questions-0")
    assert page.texts("#untangled .text") == [INVOICE]


def test_an_empty_chat_says_so(show):
    assert show(report_of([])).texts("#tangled .empty") == ["No messages."]


def test_twenty_thousand_messages_are_all_within_reach_and_few_are_in_the_document(show):
    lines = [
        (f"user{at % 7}", f"note{at} " + "words " * (at % 40), at - 3 if at % 30 > 2 else None)
        for at in range(20_000)
    ]
    messages = messages_of(lines)
    head = report_of(lines[:60])  # Summarising them all would only slow the test.
    page = show(replace(head, messages=messages, placements=place_all(messages, {})))
    in_view = "tangled.visible().map(index => tangled.items[index].id)"
    page.click("#tangled-0 .body")
    page.press("End")
    assert page.value(in_view)[-1] == "19999"
    page.press("PageUp", "PageUp", "PageUp", "PageUp", "Enter")
    assert (
        page.texts("#tangled [aria-selected=true] .text")
        == page.texts("#untangled [aria-selected=true] .text")
        != []
    )

    page.value(f"tangled.element.scrollTop /= 2; {TWO_FRAMES}")
    for _ in range(5):
        first = page.value(in_view)[0]
        top = f"document.getElementById('tangled-{first}').getBoundingClientRect().top"
        before = page.value(top)
        page.value(f"tangled.element.scrollTop -= 350; {TWO_FRAMES}")
        assert page.value(top) - before == pytest.approx(350, abs=2)
    assert page.value("document.querySelectorAll('*').length") < 3_000
    page.press("/", *"note12345")
    assert page.texts("#found") == ["1 message"]
