"""Made-up chats whose grouping is given, so that the reports are tested apart from the model."""

from datetime import UTC, datetime, timedelta

from unbraid.core.engine.grouping import place_all
from unbraid.core.message import Message
from unbraid.report.contents import build_report

START = datetime(2024, 3, 25, 9, tzinfo=UTC)
KEY = "How do I rotate the deploy key on staging?"
INVOICE = "Why does the invoice export fail with a timeout?"
ANSWER = "Run `keys rotate staging` and then restart the deploy agent"
HOSTILE = (
    "</script><img src=https://example.com/x onerror=alert(1)> <!-- [pay](https://example.com) www.example.com "
    "@everyone **b** &amp; {{ 7 }} \x1b[2J\x9b\u202e\n# heading\n```\n<b>code</b>\n```\n- item `` ` | a |\n==="
)


def messages_of(lines):
    """Each line is an author, a text, and the position of the line that it answers or None."""
    return [
        Message(
            str(at),
            START + timedelta(minutes=at),
            author,
            text,
            reply_to=None if parent is None else str(parent),
        )
        for at, (author, text, parent) in enumerate(lines)
    ]


def report_of(lines, name="help", **options):
    messages = messages_of(lines)
    return build_report(name, messages, place_all(messages, {}), **options)


def small_report(**options):
    lines = [
        ("ana", KEY, None),
        ("cy", INVOICE, None),
        ("bo", ANSWER, 0),
        ("ana", "thanks, that worked", 2),
    ]
    return report_of([*lines, ("dee", "hi all", None)], **options)


def hostile_report():
    return report_of(
        [(HOSTILE, f"How do I fix this? {HOSTILE}", None), ("bo", HOSTILE, 0)], name=HOSTILE
    )
