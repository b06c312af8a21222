import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unbraid.adapters.slack_markup import (
    escape,
    is_spoken,
    mentioned_users,
    plain_text,
    unnamed_channels,
)

NAMES = {"U1": "Ada L", "C1": "general"}


@pytest.mark.parametrize(
    ("markup", "plain"),
    [
        ("<@U1> try it", "@Ada L try it"),
        ("<@U2|old> and <@U3>", "@old and @U3"),
        ("see <#C1> <#C1|> <#C2|ops> <#C3>", "see #general #general #ops #channel"),
        (
            "<!here> <!channel|@channel> <!subteam^S1|@ops> <!subteam^S2>",
            "@here @channel @ops @group",
        ),
        ("<!date^1392734382^{date}|February 18th>", "February 18th"),
        ("<https://a.example/?x=1&amp;y=2>", "https://a.example/?x=1&y=2"),
        ("edit <http://setup.py|setup.py>", "edit setup.py"),
        ("<mailto:a@b.example|a@b.example>", "a@b.example"),
        ("<https://a.example|the docs>", "the docs (https://a.example)"),
        ("`a &amp;&amp; b &gt; c` &amp;lt; &lt;@U1&gt;", "`a && b > c` &lt; <@U1>"),
    ],
)
def test_markup_becomes_what_its_author_saw(markup, plain):
    assert plain_text(markup, NAMES) == plain


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(alphabet="<>&@U1|;amplt# 語"))
def test_escaped_text_comes_back_exactly_and_mentions_nobody(text):
    assert plain_text(escape(text), NAMES) == text
    assert mentioned_users(escape(text)) == ()


def test_mentions_are_listed_once_in_order():
    assert mentioned_users("<@U2> <@W1|x> <@U2> <!here>") == ("U2", "W1")
    assert unnamed_channels("<#C1> <#C2|ops> <#C3|>") == ("C1", "C3")


def test_notices_are_not_spoken():
    assert is_spoken({})
    assert is_spoken({"subtype": "file_share"})
    assert not is_spoken({"subtype": "channel_join"})
