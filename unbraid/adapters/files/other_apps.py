"""Exports that Unbraid does not read. They are not damaged, and their errors say so."""

import re

from unbraid.adapters.content.fields import Record
from unbraid.core.errors import UnbraidError

FORMATS = (
    "Unbraid reads exports of Slack and Discord, IRC logs, "
    "and tables or JSON Lines with id, time, author and text"
)
# A field that only this app's records, or the object around them, have.
_FIELDS = {
    "Matrix": {"origin_server_ts", "room_name"},
    "Mattermost": {"post", "direct_post", "create_at"},
    "Telegram": {"date_unixtime", "text_entities", "from_id", "personal_information"},
}
_WHATSAPP_LINE = re.compile(
    r"\u200e?\[?\d{1,4}[./-]\d\d?[./-]\d{1,4},? \d\d?[:.]\d\d(?:[:.]\d\d)?"
    r"(?:\s[AaPp]\.?\s?[Mm]\.?)?(?:\]| -) "
)


def unknown_json(records: list[Record]) -> UnbraidError:
    """The error for JSON that is in none of the formats."""
    for app, fields in _FIELDS.items():
        if any(fields & each.keys() for each in records):
            return _not_read(app)
    return UnbraidError(f"this JSON is in no format that is known; {FORMATS}")


def refuse_whatsapp(first_line: str) -> None:
    """Its lines would pass for a table without a header."""
    if _WHATSAPP_LINE.match(first_line):
        raise _not_read("WhatsApp")


def _not_read(app: str) -> UnbraidError:
    return UnbraidError(f"this looks like an export of {app}, which is not read; {FORMATS}")
