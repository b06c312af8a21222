"""Filters, repeats, later questions, and meaning."""

import string
from itertools import combinations

import pytest

from tests.core.search.chats import Chat, texts_found

QUESTION = "Why does the disk of the build machine get full every night, and what can I delete?"


@pytest.mark.parametrize("is_bot", [True, False])
def test_a_flood_of_alerts_is_one_hit_and_hides_nothing(engine, is_bot):
    chat = Chat()
    chat.solve(QUESTION, "Prune the old images")
    for number in range(2050):
        chat.say("pager", f"disk full on db-{number}", bot=is_bot)
    search = chat.search(engine)
    hits = search.find("disk full")
    assert sorted((hit.message, hit.repeated) for hit in hits) == [
        ("0", False),
        (hits[0].message, True),
    ]
    for query in ("disk full is:solved", "disk from:ann", '"disk" is:answered'):
        assert texts_found(chat, search, query) == [QUESTION]


def test_a_program_has_a_few_hits_however_it_words_its_alerts(engine):
    chat = Chat()
    chat.solve(QUESTION, "Prune the old images")
    for names in combinations(string.ascii_lowercase[:12], 3):
        chat.say("pager", "disk full: " + " ".join(f"host{name}" for name in names), bot=True)
    search = chat.search(engine)
    assert QUESTION in texts_found(chat, search, "disk full", limit=4)
    assert len(search.find("disk full from:pager")) > 3


def test_a_filter_comes_before_the_cut_however_many_people_match(engine):
    chat = Chat()
    chat.solve(QUESTION, "Prune the old images")
    for number in range(2050):
        chat.say(f"person {number}", "disk full")
    assert texts_found(chat, chat.search(engine), "disk full is:solved") == [QUESTION]


def test_different_people_and_different_answers_are_not_folded(engine):
    chat = Chat("Is the printer broken?", "Is the printer broken?")
    chat.solve("Is the printer broken?", "It is out of paper")
    chat.solve("Is the printer broken?", "Its cable was loose")
    assert len(chat.search(engine).find("printer")) == 4


def test_a_filter_alone_lists_what_passes_it_the_newest_first(engine):
    chat = Chat("Who has the key?", "Where is the van?")
    chat.solve("When do we open?", "At nine")
    search = chat.search(engine)
    assert texts_found(chat, search, "is:open") == ["Where is the van?", "Who has the key?"]
    assert texts_found(chat, search, "is:solved") == ["When do we open?"]
    assert texts_found(chat, search, "from:bob") == ["At nine"]
    assert texts_found(chat, search, "before:2026-03-02T09:01") == ["Who has the key?"]
    assert len(search.find("in:help")) == 3


def test_a_long_list_is_not_cut(engine):
    chat = Chat(*["Who has the key?"] * 500)
    assert len(chat.search(engine).find("is:open", limit=1000)) == 500


def test_a_hit_inside_a_long_item_has_the_answer_to_that_question(engine):
    chat = Chat()
    first = chat.say("ann", "How do I export my invoices?")
    back = chat.say("bob", "Which browser do you use?", to=first)
    told = chat.say("ann", "Firefox", to=back)
    fix = chat.say("bob", "Open Billing and press Download", to=told)
    later = chat.say("cy", "And can I change the currency there?", to=fix)
    reply = chat.say("bob", "That is under Preferences", to=later)
    last = chat.say("dee", "What about refunds?", to=reply)
    chat.item("solved", first, fix, back, told, later, reply, last)
    search = chat.search(engine)
    answers = {"invoices": fix, "browser": fix, "currency": reply, "preferences": reply}
    for query, answer in answers.items():
        assert search.find(query)[0].answer.message == answer.id
    assert search.find("refunds")[0].answer is None


class TestMeaning:
    QUESTIONS = (
        "I forgot my password, how can I get back into my account?",
        "The printer on the second floor keeps jamming",
        "Wann wird das Gehalt überwiesen?",
    )

    @pytest.fixture
    def found(self, tuned_engine):
        chat = Chat(*self.QUESTIONS)
        search = chat.search(tuned_engine)
        return lambda query: texts_found(chat, search, query)

    @pytest.mark.parametrize(
        ("query", "question"),
        [("lost login credentials", 0), ("Drucker hat Papierstau", 1), ("salary payment date", 2)],
    )
    def test_an_item_is_found_with_no_shared_word(self, found, query, question):
        assert found(query) == [self.QUESTIONS[question]]

    @pytest.mark.parametrize("query", ["sourdough recipe", "who won the second world cup final"])
    def test_nothing_is_found_where_nothing_is_close(self, found, query):
        assert found(query) == []

    def test_filters_and_phrases_hold_for_what_is_near(self, found):
        assert found("lost login credentials is:solved") == found('"lost login"') == []
