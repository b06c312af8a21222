from dataclasses import replace
from datetime import timedelta

import pytest

from tests.core.items.chats import chat, summary
from unbraid.core.items import Reader, summarize

QUESTION = "ana: How do I rotate the deploy key on staging?"
ANSWER = "bo: Run `deployctl keys rotate --env staging` and restart the agent."


@pytest.mark.parametrize(
    "text",
    [
        "How do I rotate the deploy key on staging?",
        "does anyone know how to rotate the deploy key",
        "I can't log in to the staging cluster since the certificate rotation",
        "Er der nogen der ved hvordan man skifter nøglen på serveren",
        "ステージングのデプロイキーを更新する方法はありますか。",
        "请问部署密钥怎么更新",
        "Подскажите, как обновить ключ на сервере",
        "Miten vaihdan palvelimen avaimen?",
        "كيف أغير مفتاح النشر على الخادم؟",
        "सर्वर की कुंजी कैसे बदलें?",
    ],
)
def test_a_question_alone_is_unanswered_in_any_language(text):
    found = summary(f"ana: {text}")
    assert (found.status, found.noise, found.outcome) == ("unanswered", False, None)


@pytest.mark.parametrize(
    "reply",
    [
        "bo: which cluster is that?",
        "bo: same problem here",
        "bo: no idea, sorry",
        "bo: +1",
        "bo: lol",
        "bot: Thanks for your question! A maintainer will reply soon.",
        "ana: anyone?",
        "bo: @cy the invoice went out on Monday",
    ],
)
def test_a_reply_that_offers_nothing_leaves_the_question_open(reply):
    assert summary(QUESTION, reply).status == "unanswered"


@pytest.mark.parametrize(
    "reply",
    [
        ANSWER,
        "bo: have you tried deployctl?",
        "bo: https://docs.example.org/keys",
        "bo: 設定画面から更新できます",
    ],
)
def test_advice_or_a_pointer_answers_a_question(reply):
    found = summary(QUESTION, reply)
    assert (found.status, found.outcome.author) == ("answered", "bo")


@pytest.mark.parametrize(
    "words", ["thanks, that worked", "Tak, det virkede!", "動きました、ありがとうございます"]
)
def test_the_askers_word_that_it_works_solves_it(words):
    found = summary(QUESTION, ANSWER, f"ana: {words}")
    assert found.status == "solved"
    assert "`deployctl keys rotate --env staging`" in found.outcome.text


@pytest.mark.parametrize(
    "lines",
    [
        ["ana: thanks, I'll try it"],
        ["ana: I'll tell you if that works"],
        ["ana: is it fixed now?"],
        ["cy: that worked for me"],
    ],
)
def test_thanks_hopes_and_bystanders_do_not_solve_it(lines):
    assert summary(QUESTION, ANSWER, *lines).status == "answered"


def test_an_asker_who_takes_it_back_opens_it_again():
    lines = ("ana: that worked", "ana: spoke too soon, it's failing again")
    assert summary(QUESTION, ANSWER, *lines).status == "unanswered"


def test_an_asker_who_finds_the_fix_is_quoted_for_it():
    found = summary(QUESTION, "ana: figured it out, it is `deployctl keys rotate`")
    assert (found.status, found.outcome.message) == ("solved", "1")


def test_the_answer_that_worked_beats_the_one_that_failed():
    found = summary(
        QUESTION,
        "cy: You can rotate the deploy key under Settings on the staging dashboard.",
        "ana: that didn't work",
        ANSWER,
        "ana: thanks, that worked",
    )
    assert found.outcome.author == "bo"


@pytest.mark.parametrize(
    "text",
    [
        "The runbook moved to https://wiki.example.org/page?id=4 "
        "along with the rota and the escalation list",
        "Use `git log -G 'colou?r'` to search the history of the frontend repository",
    ],
)
def test_a_question_mark_alone_makes_no_open_question(text):
    assert summary(f"ana: {text}").status == "discussion"


@pytest.mark.parametrize(
    ("line", "minute"), [("bo: @ana run deployctl keys rotate", 600), ("bo: lunch is at noon", 1)]
)
def test_a_late_or_unrelated_message_next_door_is_no_answer(line, minute):
    assert summarize([chat(QUESTION), chat(line, minute=minute)])[0].status == "unanswered"


def test_a_repeated_question_is_listed_once_and_a_similar_one_on_its_own():
    asked = [
        chat(QUESTION),
        chat(QUESTION, minute=60),
        chat(QUESTION.replace("staging", "production"), minute=120),
    ]
    assert [each.status for each in summarize(asked)] == ["unanswered", "discussion", "unanswered"]


def test_the_key_answer_is_not_one_to_a_newcomers_other_question():
    found = summary(
        QUESTION,
        "bo: it is in the settings page",
        "cy: Does anyone know why the invoice export drops rows?",
        "di: You need to set `export.limit` higher, see https://docs.example.org/export",
    )
    assert found.outcome.author == "bo"


def test_an_open_question_is_shown_by_the_message_that_asks_it():
    found = summary(
        "ana: PROVIDER=ollama MODEL=llama3 EMBEDDINGS=nomic PORT=11434",
        "ana: why is my Ollama model ignored?",
    )
    assert (found.status, found.opening.message) == ("unanswered", "1")


@pytest.mark.parametrize(
    ("minutes", "text"),
    [
        (1, "The runner is Debian with systemd"),
        (30, "I forgot to mention the runner is Debian with systemd"),
        (30, "Restarted the runner daemon, still no luck"),
    ],
)
def test_an_asker_who_only_adds_details_has_not_answered(minutes, text):
    conversation = chat(QUESTION, f"ana: {text}")
    asked, added = conversation.messages
    late = replace(added, time=asked.time + timedelta(minutes=minutes))
    assert summarize([replace(conversation, messages=(asked, late))])[0].status == "unanswered"


def test_the_askers_decision_is_the_outcome_and_not_an_argument_for_it(tuned_engine):
    conversation = chat(
        "ana: Should the build cache live in Redis or on disk?",
        "bo: Use Redis, the build cache is small",
        "cy: The disk is cheaper for a build cache",
        "ana: We'll go with the disk for now",
    )
    [found] = summarize([conversation], Reader.load(encoder=tuned_engine.multilingual))
    assert found.outcome.text.startswith("We'll go with")
