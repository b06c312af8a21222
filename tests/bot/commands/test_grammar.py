from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from tests.bot.memory import text_of
from unbraid.bot.commands import grammar
from unbraid.bot.commands.grammar import DeclinedError
from unbraid.bot.contract.catalogue import SUBCOMMANDS
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.schedule import Recurrence
from unbraid.bot.contract.view import MAX_ACTION

NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)


def understand(text):
    command = grammar.parse(text)
    if command.form.name.startswith("digest") and command.form.parameters[1:]:
        return grammar.rhythm(command)
    return grammar.period(command, NOW, "Asia/Tokyo")


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("", None),
        ("2h", NOW - timedelta(hours=2)),
        ("List 90 minutes", NOW - timedelta(minutes=90)),
        ("since 3 days ago", NOW - timedelta(days=3)),
        ("last week", NOW - timedelta(days=7)),
        ("200", 200),
        ("unanswered 200 messages", 200),
        ("yesterday", datetime(2026, 3, 8, 15, tzinfo=UTC)),
        ("999999w", NOW - timedelta(days=3660)),
        ("digest daily 09:00 Europe/Berlin", Recurrence("Europe/Berlin", hour=9)),
        (
            "digest weekdays 5:30 pm america/new_york <#C1|a b>",
            Recurrence("America/New_York", "mon-fri", 17, 30),
        ),
        ("digest weekly Sunday 12am UTC", Recurrence("UTC", "sun")),
        ("digest every 6 hours", Recurrence("UTC", hours=6)),
    ],
)
def test_commands_are_read_as_people_type_them(text, meaning):
    assert understand(text) == meaning


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("cachup", "/untangle catchup [SINCE]"),
        ("digest", "/untangle digest weekly"),
        ("digest dayly 09:00 UTC", "/untangle digest daily TIME ZONE [#channel]"),
        ("digest daily 09:00", "Missing: zone"),
        ("digest daily 25:00 UTC", "00:00 to 23:59"),
        ("digest daily 09:00 Tokyo", "Asia/Tokyo"),
        ("digest daily 09:00 ../etc", "not a time zone"),
        ("digest daily 09:00 UTC #news", "Pick the channel"),
        ("digest every 30m", "hours from 1 to 168"),
        ("digest weekly someday 09:00 UTC", "day of the week"),
        ("0", "not a period"),
        ("off now", "more than this command takes"),
        ("zzzzzz", "/untangle help"),
    ],
)
def test_a_mistyped_command_gets_the_right_form_back(text, hint):
    with pytest.raises(DeclinedError) as declined:
        understand(text)
    assert hint in text_of(declined.value.view)


@hypothesis_settings(derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(["", *(each.name for each in SUBCOMMANDS)]),
    st.lists(st.text(max_size=6), max_size=3),
)
def test_any_text_is_understood_or_declined(name, words):
    try:
        meaning = understand(" ".join([name, *words]))
    except DeclinedError as declined:
        meaning = declined.view
    assert meaning is None or meaning


def test_the_longest_action_fits_a_button_and_reads_back():
    longest = Action(
        "merge",
        "9" * 20,
        "9" * 20,
        "9" * 20,
        Query("catchup", NOW, NOW + timedelta(microseconds=1), 9999),
    )
    assert len(str(longest)) <= MAX_ACTION
    assert Action.parse(str(longest)) == longest
