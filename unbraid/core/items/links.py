"""When a reply is far enough from its parent, and surely enough placed, to be worth a link back."""

from unbraid.core.items.parsing import names_of, parse
from unbraid.core.message import Message, Placement

MIN_DISTANCE = 10
# benchmarks/reply_links.py measures it; 0.9 is enough on Ubuntu's IRC, but leaves no margin on
# other channels.
MIN_CONFIDENCE = 0.98


def deserves_reply_link(
    message: Message,
    placement: Placement,
    parent: Message,
    distance: int,
    *,
    threshold: float = MIN_CONFIDENCE,
) -> bool:
    """Whether to post a link from a message back to its parent.

    Args:
        message: The reply.
        placement: The reply's placement.
        parent: The message that `placement.parent` names.
        distance: How many spoken messages above the reply the parent is: 1 for the one just before
            it.
        threshold: The least confidence.
    """
    if distance < MIN_DISTANCE or placement.confidence < threshold or placement.parent != parent.id:
        return False
    # The platform already shows what a native reply answers.
    if (
        message.reply_to
        or message.thread
        or message.bot
        or message.system
        or message.author == parent.author
    ):
        return False
    reading = parse(message, names_of([parent]))
    if reading.directed and parent.author not in reading.addressees:
        return False
    # "ok, thanks" is not worth a post.
    return reading.substance >= 2 or reading.has_link or reading.has_code
