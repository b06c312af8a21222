"""Labels for a chat that has none: a mention says whom a message answers, and is then hidden."""

from dataclasses import replace

import numpy as np

from unbraid.trainer.corpus import LabelledChat
from unbraid.trainer.linker.variations import hide_names

_REACH = 30  # messages
_LATEST_POSTS = 3


def with_mentions_as_labels(chat: LabelledChat) -> LabelledChat:
    """A message that mentions one person answers one of that person's latest few."""
    parents = {}
    for at, message in enumerate(chat.messages):
        if len(message.mentions) == 1 and message.author not in message.mentions:
            recent = chat.messages[max(0, at - _REACH) : at]
            if theirs := [each.id for each in recent if each.author in message.mentions]:
                parents[message.id] = tuple(theirs[-_LATEST_POSTS:])
    hidden = hide_names(chat, 1, np.random.default_rng(0))
    return replace(hidden, parents=parents, only_answers=True)
