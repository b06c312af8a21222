import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.items.chats import chat
from unbraid.core.items import clip, excerpt


@pytest.mark.parametrize(
    ("text", "limit", "clipped"),
    [
        ("short", 5, "short"),
        ("upgrade to 3.12.4 first", 16, "upgrade to…"),
        ("then run `rm -rf /tmp/build cache` again", 26, "then run…"),
        ("then run ```\nmake clean\nmake\n``` again", 26, "then run…"),
        ("see https://example.org/a/b for more", 24, "see…"),
        ("see https://example.org/a for more", 28, "see https://example.org/a …"),
        ("バージョンは9.10.1です", 10, "バージョンは…"),
        ("x" * 50, 10, "x" * 9 + "…"),
    ],
)
def test_clipping_keeps_versions_commands_and_links_whole(text, limit, clipped):
    assert clip(text, limit) == clipped


@settings(derandomize=True, deadline=None)
@given(st.text("ab /`。語\n", max_size=60), st.integers(0, 40))
def test_clipped_text_fits_and_is_the_start_of_the_original(text, limit):
    clipped = clip(text, limit)
    assert len(clipped) <= limit
    assert text.strip().startswith(clipped.rstrip("… "))


def test_a_long_message_is_quoted_for_its_question():
    preamble = (
        "Sorry to bother you all again, I know it has been a very long week for everyone. " * 5
    )
    message = chat(
        f"ana: Hi all. {preamble}Why does pgbouncer 1.22 drop prepared statements?"
    ).messages[0]
    assert excerpt(message, 100).text == "… Why does pgbouncer 1.22 drop prepared statements?"


def test_a_commands_lines_stay_apart():
    text = "Do this:\n```\ncd build\nmake clean\n```"
    assert excerpt(chat(f"ana: {text}").messages[0]).text == text


def test_a_block_too_long_to_quote_is_left_out_and_marked():
    message = chat(
        "ana: The importer crashes with this:\n```\n" + "at frame.run()\n" * 300 + "```"
    ).messages[0]
    assert excerpt(message).text == "The importer crashes with this: …"
