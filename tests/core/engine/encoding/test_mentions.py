import pytest

from tests.made_up import say
from unbraid.core.engine.encoding.mentions import Naming, without_addresses
from unbraid.core.words import words
from unbraid.trainer.mentions import find_mentions


@pytest.mark.parametrize(
    ("name", "text", "level"),
    [
        ("Quillon", "quillon: try again", Naming.ADDRESSED),
        ("dr_quill`", "ask @DrQuill about it", Naming.ADDRESSED),
        ("Quill Marrow", "@Quill Marrow look", Naming.ADDRESSED),
        ("quillon", "!paste | quillon", Naming.ADDRESSED),
        ("quillon", "I think quillon is right", Naming.INSIDE),
        ("quillon", "qulilon, try again", Naming.NEAR),
        ("quillon", "quil: try again", Naming.NEAR),
        ("quillon", "thanks quill", Naming.GUESSED),
        ("あおい", "@あおい ありがとう", Naming.ADDRESSED),
        ("theodora", "the printer is broken", Naming.NONE),
    ],
)
def test_names_are_found_however_people_write_them(name, text, level):
    found = find_mentions([say(0, 0, "U1", "hello", author_name=name), say(1, 1, "U2", text)])
    assert found.levels[1, found.speaker[0]] == level


def test_the_platforms_own_mention_needs_no_name_in_the_text():
    found = find_mentions(
        [say(0, 0, "U1", "hello", author_name="q"), say(1, 1, "U2", "look", mentions=("U1",))]
    )
    assert found.levels[1, found.speaker[0]] == Naming.ADDRESSED


def test_addresses_leave_the_text_but_links_and_mail_stay():
    assert without_addresses("quillon: ask @marrow or a@example.org").split() == [
        "ask",
        "or",
        "a@example.org",
    ]
    assert without_addresses("https://example.org") == "https://example.org"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Straße ＡＢ", ["strasse", "ab"]),
        ("GHCの型推論", ["ghc", "の型", "型推", "推論"]),
        ("नमस्ते दुनिया", ["नमस्ते", "दुनिया"]),
    ],
)
def test_words_are_found_in_any_script(text, expected):
    assert words(text) == expected
