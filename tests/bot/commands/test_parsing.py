import inspect
import re
from collections import Counter
from datetime import UTC, datetime, time, timedelta

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from tests.bot.memory import text_of
from unbraid.bot.commands import parsing
from unbraid.bot.commands.catalogue import CATALOGUE
from unbraid.bot.commands.declarations import ParsingContext
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.view import MAX_ACTION

A_TUESDAY = datetime(2026, 3, 10, 12, tzinfo=UTC)


def understand(text):
    command, given = parsing.split_line(text, CATALOGUE.commands)
    return parsing.parse_values(command, given, ParsingContext(A_TUESDAY, "Asia/Tokyo", 30))


def refusal(text):
    with pytest.raises(DeclinedError) as declined:
        understand(text)
    return text_of(declined.value.view)


@pytest.mark.parametrize(
    ("text", "since"),
    [
        ("", None),
        ("2h", A_TUESDAY - timedelta(hours=2)),
        ("List 90 minutes", A_TUESDAY - timedelta(minutes=90)),
        ("since 3 days ago", A_TUESDAY - timedelta(days=3)),
        ("last week", A_TUESDAY - timedelta(days=7)),
        ("catchup for the past 2 weeks", A_TUESDAY - timedelta(days=14)),
        ("200", 200),
        ("unanswered 200 messages", 200),
        ("yesterday", datetime(2026, 3, 8, 15, tzinfo=UTC)),
        ("since monday", datetime(2026, 3, 8, 15, tzinfo=UTC)),
        ("catchup since last Tues", datetime(2026, 3, 2, 15, tzinfo=UTC)),
        ("this week", datetime(2026, 3, 8, 15, tzinfo=UTC)),
        ("since 2026-03-05", datetime(2026, 3, 4, 15, tzinfo=UTC)),
        ("999999w", A_TUESDAY - timedelta(days=3660)),
    ],
)
def test_periods_are_read_as_people_type_them(text, since):
    assert understand(text).get("since") == since


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("daily 09:00 europe/berlin", {"time": time(9), "zone": "Europe/Berlin"}),
        ("daily 9am", {"time": time(9)}),
        ("daily at\u00a09.30 in new york", {"time": time(9, 30), "zone": "America/New_York"}),
        ("daily 9am Berlin <#C1>", {"time": time(9), "zone": "Europe/Berlin", "channel": "C1"}),
        ("daily midnight", {"time": time(0)}),
        ("weekdays 5:30 pm to <#C1|a b>", {"time": time(17, 30), "channel": "C1"}),
        ("weekly Sunday 12am UTC", {"day": "sun", "time": time(0), "zone": "UTC"}),
        ("weekly mon,thu 9am", {"day": "mon,thu", "time": time(9)}),
        ("weekly on Thursdays and Mondays at noon", {"day": "mon,thu", "time": time(12)}),
        ("weekly mon-fri 9am", {"day": "mon-fri", "time": time(9)}),
        ("weekly sat to mon 9am", {"day": "mon,sat,sun", "time": time(9)}),
        ("every 6 hours", {"hours": 6}),
    ],
)
def test_schedules_are_read_as_people_type_them(text, values):
    assert understand(f"digest {text}") == values


@pytest.mark.parametrize(
    ("typed", "zone"),
    [
        ("GMT+2", "Etc/GMT-2"),
        ("UTC +02:00", "Etc/GMT-2"),
        ("utc-5", "Etc/GMT+5"),
        ("UTC+5:30", "+05:30"),
        ("gmt +0545", "+05:45"),
        ("UTC−3.5", "-03:30"),
        ("EST", "America/New_York"),
        ("PST", "America/Los_Angeles"),
        ("Tokyo", "Asia/Tokyo"),
    ],
)
def test_a_zone_is_the_one_that_is_meant(typed, zone):
    assert understand(f"digest daily 9am {typed}")["zone"] == zone


@pytest.mark.parametrize(
    "typed", ["IST", "CST", "MST", "BST", "UTC+5:17", "UTC+14:30", "GMT+25", "../etc"]
)
def test_a_doubtful_zone_is_refused_and_no_other_is_offered(typed):
    text = refusal(f"digest daily 9am {typed}")
    assert "not a time zone" in text
    assert not re.search("Did you mean|Europe|Etc/", text)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("cachup", "/untangle catchup [SINCE]"),
        ("digest", "/untangle digest weekly"),
        ("digest dayly 09:00 UTC", "/untangle digest daily TIME [ZONE] [#channel]"),
        ("digest daily", "Missing: time"),
        ("digest daily 25:00 UTC", "00:00 to 23:59"),
        ("digest daily 09:00 Europe/Berln", "Did you mean Europe/Berlin?"),
        ("digest daily 09:00 UTC #news", "Pick the channel"),
        ("digest every 30m", "hours from 1 to 168"),
        ("digest weekly someday 09:00 UTC", "day of the week"),
        ("digest weekly monthly 09:00 UTC", "day of the week"),
        ("digest weekly mon,thx 09:00 UTC", "day of the week"),
        ("0", "not a period"),
        ("catchup 200", "give a time"),
        ("links maybe", "Choose on or off"),
        ("off now", "more than this command takes"),
        ("forget password", "start with /untangle search"),
        ("3 dais", "not a period"),
        ("since mondy", "not a period"),
        ("remnd 4h", "/untangle remind HOURS"),
        ("settings staff bob", "Pick people"),
    ],
)
def test_a_mistyped_command_gets_the_right_form_back(text, hint):
    assert hint in refusal(text)


@pytest.mark.parametrize(
    "text",
    [
        "zzzzzz",
        "how do I get an access token?",
        "404 on the login page",
        "last row missing from export",
        "off by one in the export?",
        "status page is down?",
        "404 error",
        "2fa",
        "last invoice",
        "link expired",
        "setting up sso",
    ],
)
def test_words_that_are_no_command_are_a_search(text):
    command, given = parsing.split_line(text, CATALOGUE.commands)
    assert (command.name, list(given.values())) == ("search", [text])


def test_the_commands_fit_in_discords_places():
    """Put a new command in a group, or behind a control."""
    places = Counter(name.split()[0] for name in CATALOGUE.commands)
    assert len(places) <= 25
    assert max(places.values()) <= 25


def test_a_message_has_no_more_menu_entries_than_slack_allows():
    assert len(CATALOGUE.message_menus) <= 5


@pytest.mark.parametrize("channel", ["help-desk", "a.b_c", "@U1"])
def test_every_legal_channel_id_reads_back_from_a_button(channel):
    action = Action("page", channel, origin=Query("unanswered"))
    assert Action.parse(str(action)) == action
    assert understand(f"queue <#{channel}|x>") == {"channel": channel}


@hypothesis_settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["", *CATALOGUE.commands]), st.lists(st.text(max_size=6), max_size=3))
def test_any_text_is_understood_or_declined_with_a_form(name, words):
    try:
        understand(" ".join([name, *words]))
    except DeclinedError as declined:
        shown = text_of(declined.view)
    else:
        return
    assert "/untangle" in shown


@pytest.mark.parametrize("command", CATALOGUE.commands.values(), ids=CATALOGUE.commands)
def test_a_handler_takes_exactly_the_arguments_that_it_declares(command):
    _, *parameters = inspect.signature(command.handler).parameters.values()
    taken = {parameter.name: parameter.default is parameter.empty for parameter in parameters}
    assert taken == {argument.name: argument.required for argument in command.arguments}


def test_the_longest_action_fits_a_button_and_reads_back():
    origin = Query("catchup", A_TUESDAY, A_TUESDAY + timedelta(microseconds=1), 9999)
    longest = Action("merge", "9" * 20, "9" * 20, "9" * 20, origin)
    assert len(str(longest)) <= MAX_ACTION
    assert Action.parse(str(longest)) == longest
