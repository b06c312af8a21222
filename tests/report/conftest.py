import pytest

from tests.report.browser import find_chromium, launch
from tests.report.chats import long_report, page_of


@pytest.fixture(scope="session")
def chromium():
    if (found := find_chromium()) is None:
        pytest.skip("the HTML report is tested in a browser: install Chromium or Chrome")
    return found


@pytest.fixture(scope="session")
def browser(chromium, tmp_path_factory):
    with launch(chromium, tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture(scope="session")
def long_page():
    return page_of(long_report(3_000))


@pytest.fixture
def show(browser, tmp_path):
    """Open a report or a page. It must have no fault, and ask for nothing beyond itself."""
    file = tmp_path / "report.html"

    def open_report(report, fragment="", **screen):
        page = report if isinstance(report, str) else page_of(report)
        file.write_text(page, encoding="utf-8")
        browser.open(file.as_uri() + fragment, **screen)
        return browser

    browser.events.clear()
    yield open_report
    assert browser.faults() == []
    urls = {sent["request"]["url"] for sent in browser.seen("Network.requestWillBeSent")}
    assert {url for url in urls if not url.startswith("data:")} == {file.as_uri()}
