"""What the page shows, and how it looks on each screen and on paper."""

import re
import zlib

import pytest

from tests.report.chats import (
    ANSWER,
    HOSTILE,
    INVOICE,
    KEY,
    LOGS,
    RELEASE,
    THANKS,
    hostile_report,
    long_report,
    report_of,
    small_report,
    unquoted_report,
)
from tests.report.screen import LANDSCAPE, PORTRAIT, TABS, assert_fits, worst_contrast
from unbraid.report.wording import harmless

BRIGHTNESS = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"


def test_the_page_leads_with_news_then_open_questions_then_the_rest(show):
    page = show(small_report())
    assert page.texts("h2")[0] == "Digest"
    assert page.texts("#digest h3") == ["News1", "Open questions2", "The rest1"]
    assert page.texts("#digest .title") == [RELEASE, INVOICE, LOGS, KEY]
    assert page.texts("#digest .status") == ["News", "Open question", "Maybe open", "Solved"]
    assert page.texts("#digest .quote") == [f"Answer frombo{ANSWER}"]
    assert page.texts(".totals li")[-1] == "2 open questions"

    assert page.texts("#channel .text") == [KEY, INVOICE, ANSWER, THANKS, "hi all", LOGS, RELEASE]
    assert page.texts("#untangled .text") == [KEY, ANSWER, THANKS, LOGS, INVOICE, RELEASE, "hi all"]
    assert page.texts("#timeline .label") == [KEY, INVOICE, RELEASE]
    assert len(page.texts(".arcs path")) == 3


def test_an_answer_that_is_in_doubt_is_not_quoted_and_the_replies_are_counted(show):
    page = show(unquoted_report())
    assert page.texts("#digest .quote") == []
    assert page.texts("#digest .byline") == ["Answeredana2 replies · 25 Mar 2024, 09:00"]


def test_an_item_opens_its_conversation_where_each_message_shows_the_one_it_answers(show):
    page = show(small_report())
    page.click("#digest-4")
    assert page.texts("#untangled .text") == [KEY, ANSWER, THANKS, LOGS]
    assert page.texts("#untangled [aria-selected=true] .text") == [LOGS]
    assert page.texts("#untangled .parent") == [f"ana {KEY}", f"bo {ANSWER}", f"bo {ANSWER}"]
    assert page.texts("#channel .dimmed .text") == [INVOICE, "hi all", RELEASE]
    page.click("#untangled-4 .parent")
    assert page.texts("#untangled [aria-selected=true] .text") == [ANSWER]
    page.press("ArrowLeft")
    assert page.texts("#untangled [aria-selected=true] .text") == [KEY]


def test_people_are_counted_and_ranked_and_one_can_be_chosen(show):
    page = show(small_report())
    page.click("main [data-view=people]")
    ranking = page.of_each("#people .ranked", "[...element.children].map(c => c.textContent)")
    assert ranking[:2] == [["1", "ana", "2", "1", "3"], ["2", "bo", "1", "2", "1"]]
    assert page.texts("#graph .count") == ["2", "1"]
    assert page.texts("#graph .person text") == ["\u2068ana\u2069 (2)", "\u2068bo\u2069 (1)"]
    page.click("#graph .person circle")
    assert page.texts("#channel .text") == [KEY, THANKS, LOGS]


def test_chat_text_stays_text_in_every_panel_and_in_the_address(show):
    page = show(hostile_report(), "#search=<img src=x>&person=<b>&view=<i>&at.channel=9e99_x")
    page.click("#clear")
    page.click("#channel-1 .name")
    page.click("main [data-view=people]")
    page.value("dispatchEvent(new Event('beforeprint'))")
    assert page.texts("#channel .text")[1] == harmless(HOSTILE)
    assert page.value("document.querySelectorAll('img, a[href], :is(.list, #paper) b').length") == 0
    assert page.value("document.scripts.length") == 2


def test_the_theme_follows_the_system_until_it_is_switched(show):
    page = show(small_report(), scheme="dark")
    assert page.value(BRIGHTNESS) < 50
    page.click("#theme")
    page.reload()
    assert page.value(BRIGHTNESS) > 200


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_enough_contrast_even_when_it_is_dimmed(show, scheme):
    page = show(small_report(), "#view=people&message=2&open=digest", scheme=scheme)
    assert page.texts(".dimmed .text")
    for colour in range(10):
        recoloured = f"element.classList.value.replace(/c[0-9]/, 'c{colour}')"
        page.of_each("main [class]", f"element.setAttribute('class', {recoloured})")
        contrast, text = worst_contrast(page)
        assert contrast >= 4.5, (colour, text)


@pytest.mark.parametrize("screen", [PORTRAIT, LANDSCAPE])
def test_on_a_phone_a_filter_stays_in_sight_on_every_tab_and_buttons_are_large(show, screen):
    lines = [("ana" * 30, f"{KEY} {'x' * 300}", None), ("bo", ANSWER, 0), ("cy", INVOICE, None)]
    page = show(report_of(lines), "#view=people", **screen)
    page.click("#people-0")
    for tab in TABS:
        page.click(f"nav [data-view={tab}]")
        assert page.texts("#filter button") == ["1 message from bo", "Clear"]
        assert_fits(page, screen)
    page.click("#clear")
    assert (page.texts("#filter"), len(page.texts("#digest .title"))) == ([], 2)


def test_a_right_to_left_name_leaves_its_line_in_order(show):
    page = show(report_of([("דוד", KEY, None), ("مريم", ANSWER, 0)]))
    # Where the first number after the names is drawn.
    number_left = """(() => {
      const range = new Range();
      range.setStart(element.childNodes[3], 3);
      range.setEnd(element.childNodes[3], 4);
      return range.getBoundingClientRect().left;
    })()"""
    first, second = page.boxes("#untangled .byline bdi")
    [number] = page.of_each("#untangled .byline", number_left)
    assert first["right"] < second["left"] < second["right"] < number


def test_paper_holds_the_whole_digest_and_no_blank_page(show):
    page = show(long_report(600), scheme="dark")
    page.value(
        "addEventListener('beforeprint', () => "
        "{ window.printed = document.querySelectorAll('#paper .item').length })"
    )
    pdf = page.pdf()
    pages = re.findall(rb"/Type /Page\b", pdf)
    streams = re.findall(rb"/FlateDecode[^>]*>> stream\n(.*?)\nendstream", pdf, re.DOTALL)
    pages_with_text = [stream for stream in streams if b"\nBT\n" in zlib.decompress(stream)]
    assert page.value("printed") == 60
    assert len(pages_with_text) == len(pages) > 2

    page.call("Emulation.setEmulatedMedia", media="print")
    page.value("dispatchEvent(new Event('beforeprint'))")
    assert (len(page.texts(".item")), page.texts(".panel")) == (60, [])
    assert worst_contrast(page)[0] >= 4.5


def test_an_empty_chat_says_so(show):
    page = show(report_of([]))
    page.press("/", "a", "Enter", "ArrowDown", "Escape")
    assert page.texts("#channel .empty") == ["No messages."]
