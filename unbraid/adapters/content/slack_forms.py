"""Who filled in a Slack workflow's form. Only the message's wording tells."""

import re

from unbraid.adapters.content.fields import Record, record

_MENTION = r"<@([UW][A-Z0-9]+)(?:\|[^<>]{0,80})?>"
_GAP = r"[\s*_:：]{0,8}"
_SENT = "submitted|asked|requested|reported|sent|posted|raised|opened|created|filed"
_SENDER = "from|by|requester|requestor|submitter|reporter|author|asker|sender|name|投稿者|質問者"
_FORM = "question|request|submission|report|ticket|issue|message|feedback|response|frage|pregunta"
_ASKS = "asks|says|writes|wrote|needs|wants|would like|is asking|has a|fragt|demande|pregunta"

# The plainest first. A workflow that greets, reminds or assigns someone matches none of them.
_WORDINGS = (
    rf"\b(?:{_SENT}) by{_GAP}{_MENTION}",
    rf"^[*_ ]{{0,4}}(?:{_SENDER}){_GAP}{_MENTION}",
    rf"\b(?:{_FORM})[*_]? (?:from|by|von|de){_GAP}{_MENTION}",
    rf"\A[^\n<]{{0,60}}\bfrom{_GAP}{_MENTION}[*_:.! ]{{0,4}}$",
    rf"^(?::[\w+-]{{1,40}}: ?)?[*_]?{_MENTION}[*_]? (?:has |just )?(?:{_SENT}|{_ASKS})\b",
    rf"{_MENTION} ?(?:さん)?(?:から|より)",
)
_SENDER_PATTERNS = [re.compile(wording, re.IGNORECASE | re.MULTILINE) for wording in _WORDINGS]


def form_sender(message: Record, markup: str) -> str | None:
    """The id of the member whose words a workflow posted, if it names one as their sender."""
    is_workflow = message.get("workflow_id") or record(message.get("bot_profile")).get(
        "is_workflow_bot"
    )
    if not is_workflow:
        return None
    for pattern in _SENDER_PATTERNS:
        if found := pattern.search(markup):
            return found[1]
    return None
