"""No regular expression may cost more than linear time, or one message could freeze the bot."""

import re

import pytest

from tests.patterns import Use, find_uses, grows_too_fast, hostile_texts
from unbraid.core import masking


def slow_text(run, pattern):
    """A description of a text on which `run` is slower than linear, or None."""
    for start, unit in hostile_texts(pattern):
        if grows_too_fast(run, start, unit):
            return f"{start!r} + {unit!r} * n"
    return None


@pytest.fixture(scope="module")
def found():
    return find_uses()


def test_every_pattern_of_the_package_is_found(found):
    uses, unknown = found
    assert not unknown, "Compile these patterns in a constant, or in a cached function."
    assert "unbraid.core.words._WORD" in {use.place for use in uses}


def test_no_pattern_costs_more_than_linear_time(found):
    slow = []
    for use in found[0]:
        if (
            use.pattern in masking.formats._LIBRARY_FORMATS
        ):  # see the next test: windows bound these
            continue
        if text := slow_text(use.run, use.pattern):
            slow.append(f"{use.place}: {use.method} of {use.pattern.pattern[:200]!r} on {text}")
    assert not slow, "\n".join(slow)


@pytest.mark.parametrize(
    "unit",
    [
        *(" ", "eyJ", "xoxb-1-", "password=", "pwd:$", "://a:", "BEGIN PRIVATE KEY", "sk-A"),
        *("password ", "key ", "mysql -", "q7Lm2Xv9Rt.", "q7Lm2Xv9Rt ", "a.example/hook/", "0x1"),
    ],
)
def test_masking_as_a_whole_costs_linear_time(unit):
    assert not grows_too_fast(masking.mask_secrets, "", unit)


@pytest.mark.parametrize(
    ("pattern", "method"), [(r" *\n *", "sub"), (r"<@[^>]+>", "search"), (r"id=(\d+)+$", "match")]
)
def test_a_pattern_that_backtracks_is_caught(pattern, method):
    use = Use("here", re.compile(pattern), method)
    assert slow_text(use.run, use.pattern)
