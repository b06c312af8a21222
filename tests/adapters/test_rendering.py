"""People's words stay inert and exact, and any view is within the platform's limits."""

import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.standins.discord import messages
from tests.standins.model import RefusedError
from tests.standins.slack import blocks
from unbraid.adapters.discord import render as discord_render
from unbraid.adapters.slack import render as slack_render
from unbraid.bot.contract.view import (
    Button,
    Code,
    Link,
    Menu,
    Quote,
    Section,
    View,
    When,
    line,
    notice,
)

HOME = "https://example.slack.com/archives/C1/p1"
TRAPS = [
    *(
        "@everyone",
        "@here",
        "<!channel>",
        "<@U1>",
        "<@123>",
        "<@&123>",
        "<#123>",
        "<t:0:R>",
        "<!date^0^{time}|x>",
    ),
    *(
        "[a](https://evil.example)",
        "<https://evil.example|a>",
        "https://evil.example/a_b",
        "discord.gg/evil",
    ),
    *(
        "*",
        "**",
        "_",
        "__init__",
        "~",
        "~~",
        "||",
        "`",
        "```",
        "\\",
        "> ",
        "# ",
        "-# ",
        "- ",
        "1. ",
        "[",
        "]",
        "(",
    ),
    *("&", "&lt;", " ", "\n", "a", "rm -rf *", "語", "😀"),
]
words = st.lists(st.sampled_from(TRAPS), max_size=8).map("".join)


async def on_slack(view):
    return blocks.show(slack_render.message(view, "0" * 20))


async def on_discord(view):
    embeds, components = discord_render.message(view)
    return messages.show(
        {"embeds": [e.to_dict() for e in embeds], "components": components.to_components()}, {}
    )


both = pytest.mark.parametrize("show", [on_slack, on_discord])


def letters(text):
    return re.sub(r"[\s`\u02cb\u200b]", "", text)


@both
@settings(derandomize=True, max_examples=250, deadline=None, database=None)
@given(name=words, text=words, bold=st.booleans())
async def test_peoples_words_show_as_typed_and_do_nothing(show, name, text, bold):
    screen = await show(
        notice(Quote(name, bold), " said ", Quote(text), " ", Link("open", HOME), Quote(name))
    )
    assert (screen.pings, screen.links, screen.unfurls) == ([], [("open", HOME)], False)
    assert letters(screen.text) == letters(f"{name} said {text} open{name}")


@both
async def test_a_command_can_be_copied_exactly(show):
    command = "find ~/src -name '*_test.py' | xargs grep -c __all__ && echo <done>"
    for typed in (command, f"`{command}`", f"```{command}```"):
        assert (await show(notice(Quote(typed)))).text == command
    assert (
        await show(
            notice(Code("/untangle digest daily"), " ", When(datetime(2026, 1, 2, tzinfo=UTC)))
        )
    ).text == ("/untangle digest daily 02 Jan 00:00")


@both
@settings(derandomize=True, max_examples=8, deadline=None, database=None)
@given(
    word=st.sampled_from(["&", "*a", "😀", "\ud800", " "]),
    size=st.sampled_from([0, 1, 4000]),
    count=st.integers(0, 60),
)
async def test_any_view_is_within_the_limits(show, word, size, count):
    text = word * size
    sections = (Section((line(Quote(text), Link("open", HOME)),) * 2),) * count
    menus = tuple(
        Menu(text, tuple(Button(text, f"{m}{n}".ljust(100, "x")) for n in range(25)))
        for m in "abcd"
    )
    screen = await show(
        View(text, sections, menus, tuple(Button(text, f"button{n}") for n in range(5)))
    )
    assert len(screen.controls) >= 30


def test_the_stand_ins_would_notice_live_markup_and_oversized_messages():
    trap = "@here <!channel> <https://evil.example|a> [a](https://evil.example) *b*"
    slack = blocks.show({"blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": trap}}]})
    discord = messages.show({"content": trap}, {})
    for screen in (slack, discord):
        assert "here" in screen.pings
        assert ("a", "https://evil.example") in screen.links
        assert screen.unfurls
        assert "*b*" not in screen.text
    with pytest.raises(RefusedError):
        blocks.show(
            {"blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": "x" * 3001}}]}
        )
    with pytest.raises(RefusedError):
        messages.show({"embeds": [{"description": "x" * 4000}] * 2}, {})
