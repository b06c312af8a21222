"""Made-up chats whose grouping and items are given, so that reports are tested without a model."""

from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from tests.made_up import place_all
from unbraid.core.items import Excerpt, Item
from unbraid.core.message import Message
from unbraid.report.contents import build_report
from unbraid.report.html import render_html
from unbraid.report.workspace import Workspace

START = datetime(2024, 3, 25, 9, tzinfo=UTC)
KEY = "How do I rotate the deploy key on staging?"
INVOICE = "Why does the invoice export fail with a timeout?"
ANSWER = "Run `keys rotate staging` and then restart the deploy agent"
THANKS = "thanks, that worked"
LOGS = "And where do the agent's logs go?"
RELEASE = "Version 3.3 is out"
HOSTILE = (
    "</script><img src=https://example.com/x onerror=alert(1)> <!-- [pay](https://example.com) "
    "www.example.com @everyone **b** &amp; {{ 7 }} \x1b[2J\x9b\u202e\n# heading\n"
    "```\n<b>code</b>\n```\n- item `` ` | a |\n==="
)


def messages_of(lines, gap=timedelta(minutes=1)):
    """Each line is an author, a text, and the position of the line that it answers or None."""
    messages = []
    for position, (author, text, parent) in enumerate(lines):
        reply_to = None if parent is None else str(parent)
        time = START + position * gap
        messages.append(Message(str(position), time, author, text, reply_to=reply_to))
    return messages


def excerpt_of(message):
    return Excerpt(message.id, message.author, message.name, message.text)


def item_of(messages, outcome=None, **fields):
    """An ask that its first message opens: answered if there is an outcome, else open."""
    opening = messages[0]
    item = Item(
        id=opening.id,
        conversation=opening.id,
        messages=tuple(message.id for message in messages),
        kind="ask",
        status="answered" if outcome else "unanswered",
        waiting_on=None if outcome else "helpers",
        title=opening.text[:100],
        title_message=opening.id,
        opening=excerpt_of(opening),
        outcome=outcome and excerpt_of(outcome),
        importance=2.0,
        confidence=0.95,
    )
    return replace(item, **fields)


def item_for_each_conversation(messages, placements):
    members = defaultdict(list)
    for message, placement in zip(messages, placements, strict=True):
        members[placement.conversation].append(message)
    return [item_of(group, *group[1:2]) for group in members.values()]


def report_of(lines, name="help", gap=timedelta(minutes=1), **options):
    messages = messages_of(lines, gap)
    placements = place_all(messages, {})
    items = item_for_each_conversation(messages, placements)
    return build_report(name, messages, placements, items, **options)


def page_of(*reports, left_out=0):
    name = reports[0].name if len(reports) == 1 else "acme"
    return render_html(Workspace(name, reports, left_out))


def small_report(**options):
    """Four items. The first conversation holds two, of which the second is doubted."""
    messages = messages_of(
        [
            ("ana", KEY, None),
            ("cy", INVOICE, None),
            ("bo", ANSWER, 0),
            ("ana", THANKS, 2),
            ("dee", "hi all", None),
            ("ana", LOGS, 2),
            ("eli", RELEASE, None),
        ]
    )
    key, invoice, answer, thanks, _, logs, release = messages
    items = [
        item_of([key, answer, thanks], answer, status="solved"),
        item_of([invoice]),
        item_of([logs], conversation=key.id, importance=3.0, confidence=0.05),
        item_of([release], kind="news", status="discussion", waiting_on=None, importance=1.0),
    ]
    return build_report("help", messages, place_all(messages, {}), items, **options)


def unquoted_report():
    """An answered question whose answer is in doubt."""
    lines = [("ana", KEY, None), ("ana", "It is urgent", 0), ("bo", ANSWER, 0), ("cy", "No", 0)]
    messages = messages_of(lines)
    items = [item_of(messages, status="answered", waiting_on=None)]
    return build_report("help", messages, place_all(messages, {}), items)


def long_report(size):
    """Three conversations at a time, of ten messages each. A message comes every half hour."""
    lines = []
    for position in range(size):
        text = f"note{position} " + "words " * (position % 40)
        parent = position - 3 if position % 30 > 2 else None
        lines.append((f"user{position % 7}", text, parent))
    return report_of(lines, gap=timedelta(minutes=30))


def hostile_report():
    lines = [(HOSTILE, f"How do I fix this? {HOSTILE}", None), (f"bo {HOSTILE}", HOSTILE, 0)]
    return report_of(lines, name=HOSTILE)
