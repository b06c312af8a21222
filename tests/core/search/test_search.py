"""`unbraid.Search`, on a made-up chat."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import unbraid

START = datetime(2024, 3, 25, 9, tzinfo=UTC)
# Each is an author, a text, and the line that it replies to. A day lies between two questions.
HELP = [
    ("ada", "How do I rotate the deploy key on staging?", None),
    ("bo", "Run `deployctl rotate --env staging` and restart the agent", 0),
    ("ada", "thanks, that worked", 1),
    ("cy", "The build stops with ERR_PNPM_NO_SCRIPT, what does that mean?", None),
    ("dee", "pnpm has no script for that err, is the script missing?", None),
    ("Zoë Quist", "I don’t like the Café upstairs", None),
    ("eli", "ＡＰＩのデプロイがｴﾗｰになります。どうすればいいですか？", None),
    ("fay", "Why does getUserById return null for guests?", None),
    ("gus", "to be or not to be", None),
    ("hal", "Which key does the staging deploy use?", None),
]
OPS = [
    ("ivy", "Why does the nightly backup of staging time out?", None),
    ("jo", "型が合いません", None),
]


def conversations(lines):
    messages = []
    for number, (author, text, parent) in enumerate(lines):
        is_reply = parent is not None
        time = messages[-1].time + timedelta(minutes=1) if is_reply else START + timedelta(number)
        reply_to = str(parent) if is_reply else None
        messages.append(unbraid.Message(str(number), time, author, text, reply_to=reply_to))
    return unbraid.untangle(messages)


@pytest.fixture(scope="module")
def search():
    return unbraid.Search({"help": conversations(HELP), "ops": conversations(OPS)})


def found(search, query):
    return [f"{hit.channel} {hit.message}" for hit in search.find(query)]


def test_a_hit_is_the_question_with_its_answer(search):
    best, *rest = search.find("rotating keys for deployments")
    assert (best.channel, best.item.id, best.item.status) == ("help", "0", "solved")
    assert "deployctl" in best.item.outcome.text
    assert all(hit.score < best.score and hit.item != best.item for hit in rest)
    assert len(search.find("staging", limit=2)) == 2


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("err_pnpm_no_script", "help 3"),
        ("CAFE", "help 5"),
        ('"don\'t like"', "help 5"),
        ("api エラー", "help 6"),
        ("型", "ops 1"),
        ("getuserbyid", "help 7"),
        ("user by id", "help 7"),
        ("“staging deploy”", "help 9"),
        ('"to be or not"', "help 8"),
    ],
)
def test_the_obvious_hit_comes_first(search, query, first):
    assert found(search, query)[0] == first


@pytest.mark.parametrize(
    ("query", "hits"),
    [
        ('"deploy key"', ["help 0"]),
        ('"key deploy"', []),
        ("staging in:ops", ["ops 0"]),
        ("staging in: #OPS", ["ops 0"]),
        ("staging from:hal", ["help 9"]),
        ("from:@zoe", ["help 5"]),
        ("which is:solved", []),
        ("key is:solved", ["help 0"]),
        ("key since:2024-03-30", ["help 9"]),
        ("key before:2024-03-30", ["help 0"]),
        ("xylophone", []),
        ("", []),
    ],
)
def test_phrases_and_filters_leave_out_all_else(search, query, hits):
    assert found(search, query) == hits


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ("a is:nice", "solved"),
        ("a in:x", "help, ops"),
        ("a since:soon", "2024"),
        ("a" * 4001, "4,000"),
    ],
)
def test_a_query_that_cannot_be_meant_is_refused_with_the_way_out(search, query, advice):
    with pytest.raises(unbraid.UnbraidError, match=advice):
        search.find(query)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(['"', "key", "from:", "<", "\ud800", " ", "型", "_", "@"])))
def test_any_text_is_a_query(search, parts):
    scores = [hit.score for hit in search.find("".join(parts))]
    assert scores == sorted(scores, reverse=True)


def test_no_channels_have_no_hits():
    assert unbraid.Search({}).find("key") == unbraid.Search({"quiet": []}).find("key") == []
