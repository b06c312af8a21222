"""What a conversation wants from one person."""

from datetime import datetime

from unbraid.core.message import Conversation
from unbraid.core.summary.excerpts import excerpt
from unbraid.core.summary.values import Need, Summary


def need(conversation: Conversation, summary: Summary, person: str, since: datetime | None = None) -> Need | None:
    """The most pressing thing for `person`, an `author`, among the messages after `since`."""
    spoke = max((at for at, each in enumerate(conversation.messages) if each.author == person), default=-1)
    unseen = [each for each in conversation.messages[spoke + 1 :] if since is None or each.time > since]
    named = [each for each in unseen if person in each.mentions]
    if asked := [each for each in named if "?" in each.text]:
        return Need("waiting", excerpt(asked[-1]))
    if unseen and summary.opening.author == person and summary.status in ("answered", "solved"):
        return Need("answer", excerpt(unseen[0]))
    return Need("mention", excerpt(named[0])) if named else None
