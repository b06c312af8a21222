import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.items.chats import chat, summary
from unbraid.core.items import summarize


@pytest.mark.parametrize(
    ("lines", "title"),
    [
        (
            ["ana: hi all", "ana: Why does the nightly backup skip Postgres?"],
            "Why does the nightly backup skip Postgres?",
        ),
        (
            ["ana: Hey everyone! Quick question: is Redis 8 supported on ARM?"],
            "is Redis 8 supported on ARM?",
        ),
        (
            ["ana: hi", "bo: hi", "cy: The Berlin office VPN drops every hour."],
            "The Berlin office VPN drops every hour",
        ),
        (
            ["ana: こんにちは。GHCのビルドが失敗する原因は何ですか？"],
            "GHCのビルドが失敗する原因は何ですか？",
        ),
        (
            ["ana: Hej alle! Hvorfor fejler min backup af databasen?"],
            "Hvorfor fejler min backup af databasen?",
        ),
        (["ana: Hello Elmers: can ports carry Bytes?"], "can ports carry Bytes?"),
        (
            ["ana: Sorry for my English. Does Elm 0.19 drop native modules?"],
            "Does Elm 0.19 drop native modules?",
        ),
        (
            ["ana: So far the Postgres replica lags by an hour"],
            "So far the Postgres replica lags by an hour",
        ),
        (
            ["ana: Quick question about Redis eviction on ARM"],
            "Quick question about Redis eviction on ARM",
        ),
        (["ana: Hi all, for Redis 8 is ARM supported?"], "for Redis 8 is ARM supported?"),
        (["ana: hi , my fail2ban jail never bans"], "my fail2ban jail never bans"),
        (
            ["ana: Haskell初心者で、Slackも初めてで、すみません。行列の成分を更新したいです。"],
            "行列の成分を更新したいです",
        ),
        (
            ["ana: hi-res icons look blurry on Wayland, any ideas?"],
            "hi-res icons look blurry on Wayland, any ideas?",
        ),
        (
            ["ana: Is https://example.org/docs/tail-calls?x=1 outdated for Elm?"],
            "Is …/tail-calls outdated for Elm?",
        ),
        (
            ["ana: Why is the image huge after docker build ."],
            "Why is the image huge after docker build .",
        ),
    ],
)
def test_the_title_is_the_subject_and_never_the_greeting(lines, title):
    assert summary(*lines).title == title


@pytest.mark.parametrize(
    "lines",
    [
        ["ana: hi all", "bo: good morning!", "cy: hey, how are you?", "ana: great thanks"],
        ["ana: おはようございます", "bo: おはよう"],
        ["ana: hahaha nice"],
        ["ana: :tada: :tada:"],
        ["ana: "],
        ["ana: anyone here?"],
        ["bot: Build 4812 passed on main in 4 minutes."],
    ],
)
def test_greetings_chatter_and_bots_are_noise(lines):
    found = summary(*lines)
    assert (found.noise, found.status, found.importance) == (True, "discussion", 0)


def test_a_one_line_announcement_is_listed():
    assert not summary("ana: Heads up: deploy freeze starts Friday 17:00").noise


def test_people_discussing_an_alert_are_listed_under_it():
    found = summary(
        "bot: Disk usage on db-2 is critical",
        "ana: the WAL archive on db-2 filled the disk after the replica fell behind",
        "bo: We decided to double the volume and page on replica lag",
    )
    assert (found.noise, found.title) == (False, "Disk usage on db-2 is critical")


def test_participants_start_with_the_asker():
    found = summary(
        "ana: Is Redis 8 supported on ARM?",
        "bo: yes",
        "cy: since March",
        "cy: with the Debian build",
    )
    assert [(each.name, each.messages) for each in found.participants] == [
        ("ana", 1),
        ("cy", 2),
        ("bo", 1),
    ]


PIECES = [
    *[
        "hi",
        "all",
        "how do I",
        "thanks",
        "that worked",
        "error",
        "v1.2.3",
        "deploy key",
        "@bo",
        "bo:",
        "?",
        ".",
        ",",
    ],
    *[
        "\n",
        "> ",
        "`",
        "```",
        "`ls -l`",
        "https://example.org/a-b?c",
        "(",
        ")",
        ":tada:",
        "。",
        "質問です",
        "ビルド",
        "e\u0301",
    ],
    *["x" * 130, "word " * 30, "\ud83d", "\x00", "\u3000", "…"],
]
TEXTS = st.builds(
    str.join,
    st.sampled_from([" ", ""]),
    st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=14),
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(
        st.lists(st.tuples(st.sampled_from(["ana", "bo", "bot"]), TEXTS), min_size=1, max_size=5),
        max_size=3,
    )
)
def test_every_line_is_its_authors_own_words_and_fits(channel):
    conversations = [
        chat(*map(": ".join, lines), minute=5 * at) for at, lines in enumerate(channel)
    ]
    for conversation, found in zip(conversations, summarize(conversations), strict=True):
        messages = {each.id: each for one in conversations for each in one.messages}
        assert found.id == conversation.id
        for each in filter(None, [found.opening, found.outcome]):
            assert len(each.text) <= 240
            assert each.author == messages[each.message].author
            assert each.text.strip("… ") in messages[each.message].text
        assert len(found.title) <= 100
        assert "\n" not in found.title
        assert found.title or found.noise
        source = " ".join(messages[found.title_message].text.split())
        if "://" not in source:
            assert all(piece.strip() in source for piece in re.split("…", found.title))


def test_a_notice_is_noise_whatever_it_says():
    conversation = chat("ana: set the topic: how do I rotate the deploy key?")
    notice = replace(conversation, messages=(replace(conversation.messages[0], system=True),))
    assert summarize([notice])[0].noise


def test_a_sprawling_conversation_is_known_by_its_main_question_and_not_its_opener():
    chatter = [f"user{n % 9}: remark number{n} about topic{n}" for n in range(50)]
    found = summary(
        "di: is the mascot contest open?",
        *chatter,
        "ana: How do I stop the Twitter client posting twice?",
        "bo: You need to disable the Twitter client's retry",
        *chatter,
    )
    assert (found.title, found.outcome.author) == (
        "How do I stop the Twitter client posting twice?",
        "bo",
    )
    assert found.size == 103
