"""Which words find which."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.search.chats import Chat, texts_found
from unbraid.core.search import SearchQuery
from unbraid.core.search.terms import RELATIVE, VERY_WORD, query_words, text_terms, words_of


def finds(query, text):
    asked = SearchQuery.parse(query)
    return asked.words_in(text) == asked.words.keys() and asked.has_phrases_in(text)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("policy", "policies"),
        ("index", "indexes"),
        ("crash", "crashed"),
        ("tags", "tagging"),
        ("stop", "stopping"),
        ("ошибка", "ошибки"),
        ("Köln", "Koeln"),
        ("מקלדת", "והמקלדת"),
        ("طابعة", "الطابعة"),
    ],
)
def test_a_word_and_its_relative_find_each_other(one, other):
    assert finds(one, other)
    assert finds(other, one)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("parser", "XMLParserFactory throws"),
        ("xml", "XMLParserFactory throws"),
        ("client", "a new S3Client each time"),
        ("error", "we see an OSError"),
        ("urls", "the URLs differ"),
        ("4.2.1", "since v4.2.1 it hangs"),
        ("v4.2.1", "since 4.2.1-rc2 it hangs"),
        ('"4.2.1"', "since v4.2.1 it hangs"),
        ("3.12", "on python3.12.1 only"),
        ("ubuntu", "on ubuntu22 only"),
        ("Go", "Does it build with Go?"),
        ("down", "the site is down"),
        ("IT", "Who runs IT here?"),
        ("c++", "the C++ bindings"),
        ("Drucker", "Der Farbdrucker im Flur ist aus"),
        ("Rechnungen", "Wo ist die Rechnung für März?"),
        ("wachtwoord", "Ik kan mijn wachtwoordbeheer niet openen"),
        ("impressions", "Où est la dernière impression ?"),
        ("usine", "L'usine est fermée"),
        ("facturas", "¿Dónde está la factura de marzo?"),
        ("폰", "폰이 안 켜져요"),
    ],
)
def test_a_word_is_found_inside_what_people_write(query, text):
    assert finds(query, text)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("4.2.1", "4.2.10, 2.1.4 and the host 10.4.2.1"),
        ("constant", "construction of the constellation"),
        ("university", "the universe"),
        ("docker", "the dock is in the port"),
        ("c++", "the C bindings"),
        ("IT", "with a little"),
        ('"go"', "google it"),
    ],
)
def test_the_same_first_letters_are_not_enough(query, text):
    assert not finds(query, text)


def test_the_very_word_is_above_its_relatives_however_many_and_short_they_are(engine):
    chat = Chat("Since Monday the nightly job takes an hour to migrate the customers, why?")
    for number in range(300):
        chat.say(f"person {number}", f"migrations {number}")
    assert "nightly" in texts_found(chat, chat.search(engine), "migrate")[0]


def test_a_search_does_not_confirm_a_secret(engine):
    chat = Chat("Why is DB_PASSWORD=Zk4rTq9wPm2x refused?")
    search = chat.search(engine)
    assert search.find("refused")
    assert search.find("Zk4rTq9wPm2x") == search.find('"PASSWORD=Zk4"') == []


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(st.one_of(st.sampled_from("aEs1._' ü"), st.characters()), max_size=30))
def test_any_text_is_found_by_each_of_its_words(text):
    terms, looked_up = set(text_terms(text)), query_words(text)
    assert list(looked_up) == words_of(text)
    for lookups in looked_up.values():
        assert max(lookups[term] for term in terms & lookups.keys()) == VERY_WORD > RELATIVE
