"""What the shipped reader makes of made-up chats, in the shapes that members complain of."""

import subprocess
import sys

import pytest

from tests.core.items.chats import chat, items
from unbraid.core.errors import UnbraidError
from unbraid.core.items import Reader
from unbraid.core.items.model import FILE_NAME

QUESTION = "ana: How do I rotate the deploy key on staging?"
ANSWER = "bo: Run `deployctl keys rotate --env staging` and restart the agent."


@pytest.mark.parametrize(
    ("replies", "waiting_on"),
    [
        (["bo: cc @cy"], "helpers"),
        (["bo: looking into it"], "helpers"),
        (["bo: I'll take a look after lunch"], "helpers"),
        (["bo: which cluster is that?"], "asker"),
        (["bo: can you share the logs?"], "asker"),
        ([ANSWER, "ana: tried that, it still fails"], "helpers"),
        ([ANSWER, "ana: that didn't work, same error"], "helpers"),
    ],
)
def test_a_reply_that_settles_nothing_leaves_the_ask_open(replies, waiting_on):
    [item] = items(chat(QUESTION, *replies))
    assert (item.status, item.waiting_on, item.outcome) == ("unanswered", waiting_on, None)


@pytest.mark.parametrize("thanks", ["Thanks, that was it", "that did the trick, cheers!"])
def test_the_askers_thanks_solve_it_and_the_fix_is_quoted(thanks):
    [item] = items(chat(QUESTION, ANSWER, f"ana: {thanks}"))
    assert (item.status, item.outcome.message) == ("solved", "1")


@pytest.mark.parametrize(
    "line",
    [
        "cy: Does anyone know why the invoice export drops rows?",
        "cy: The team lunch moved to the Thai place on Thursday",
    ],
)
def test_an_unrelated_next_message_is_not_the_answer(line):
    first, *_ = items(chat(QUESTION), chat(line, minute=1))
    assert (first.id, first.status, first.outcome) == ("0", "unanswered", None)


def test_a_second_question_in_a_conversation_is_an_item_of_its_own():
    first, second = items(
        chat(
            QUESTION,
            ANSWER,
            "ana: thanks, that worked",
            "cy: Does anyone know why the invoice export drops rows for large accounts?",
        )
    )
    assert (first.status, first.messages) == ("solved", ("0", "1", "2"))
    assert (second.status, second.messages) == ("unanswered", ("3",))


def test_a_proposals_outcome_is_the_decision_and_not_an_objection():
    [item] = items(
        chat(
            "ana: I propose we drop support for Postgres 12 in the next release. Any objections?",
            "bo: That worries me, two of our largest users still run 12",
            "cy: They have had a year of warnings, and it blocks the new query planner work",
            "ana: OK, decided: we'll drop 12 in the March release and announce it this week",
        )
    )
    assert item.outcome.message == "3"


def test_a_persons_release_announcements_are_all_listed():
    posts = [
        chat(
            f"ana: Tern 2.{n} is released, with {change}: https://example.org/tern/releases/2.{n}",
            minute=3000 * n,
        )
        for n, change in enumerate(
            ["faster exports", "dark mode", "ARM builds", "a new importer", "single sign-on"]
        )
    ]
    assert [item.kind for item in items(*posts)] == ["news"] * 5


def test_an_alert_that_nobody_acknowledged_is_open_until_it_recovers():
    alert = chat("bot: Nightly backup of db-2 failed: disk full")
    [item] = items(alert)
    assert item.status == "unanswered"
    assert items(alert, chat("bot: Nightly backup of db-2 recovered", minute=30)) == []


@pytest.mark.parametrize(
    ("text", "wanted", "unwanted"),
    [
        (
            "I'm on version 3 and use the Debian package. "
            "The invoice export times out for large accounts, any idea why?",
            "invoice export times out",
            "Debian",
        ),
        (
            "Got a bike? The racks behind the library are replaced on Monday, so lock yours "
            "at the gym until then.",
            "racks behind the library",
            "Got a bike",
        ),
        ("Why does *the nightly backup* skip Postgres?", "the nightly backup skip", "*"),
    ],
)
def test_a_title_gives_the_problem_without_markup(text, wanted, unwanted):
    [item] = items(chat(f"ana: {text}"))
    assert wanted in item.title
    assert unwanted not in item.title


@pytest.mark.parametrize(
    ("lines", "addressees"),
    [
        (["bo: @ana can you review the billing migration?"], ("ana",)),
        (["bo: @ana can you review the billing migration?", "ana: will look"], ("ana",)),
        (["bo: Can someone review the billing migration?", "cy: cc @ana"], ("ana",)),
        (["bo: Can someone review the billing migration?"], ()),
    ],
)
def test_an_open_ask_knows_who_owes_the_answer(lines, addressees):
    [item] = items(chat(*lines))
    assert item.addressees == addressees


def test_a_model_folder_without_a_reader_uses_the_shipped_one(tmp_path):
    assert Reader.load(tmp_path).fingerprint == Reader.load().fingerprint


def test_a_saved_reader_opens_unchanged_and_a_damaged_one_is_named(tmp_path):
    Reader.load().model.save(tmp_path)
    assert Reader.load(tmp_path).fingerprint == Reader.load().fingerprint
    (tmp_path / FILE_NAME).write_bytes((tmp_path / FILE_NAME).read_bytes()[:999])
    with pytest.raises(UnbraidError, match="damaged"):
        Reader.load(tmp_path)


def test_reading_needs_no_torch():
    program = (
        "import sys; from tests.core.items.chats import summary;"
        f"print(summary({QUESTION!r}).status, 'torch' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.split() == ["unanswered", "False"]
