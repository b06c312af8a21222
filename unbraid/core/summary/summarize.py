"""From conversations to their summaries."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from unbraid.core.message import Conversation
from unbraid.core.summary.excerpts import clip, excerpt
from unbraid.core.summary.values import Participant, Status, Summary
from unbraid.core.words import words


def summarize(
    conversations: Sequence[Conversation],
    *,
    since: datetime | None = None,
    solved: Collection[str] = (),
    titles: Mapping[str, str] | None = None,
) -> list[Summary]:
    """One summary for each conversation, in the same order.

    Args:
        conversations: Whole conversations of one channel.
        since: The start of the period that the reader asked about. Importance counts what came from then on.
        solved: The ids of the conversations that a person marked as solved.
        titles: The titles that people gave, by conversation id.
    """
    return [_summary(each, since, each.id in solved, (titles or {}).get(each.id)) for each in conversations]


def _summary(conversation: Conversation, since: datetime | None, solved: bool, title: str | None) -> Summary:
    messages = conversation.messages
    spoken = [each for each in messages if len(words(each.text)) > 3 and not each.bot and not each.system]
    opening = spoken[0] if spoken else messages[0]
    replies = [each for each in spoken if each.author != opening.author]
    status: Status = ("answered" if replies else "unanswered") if spoken and "?" in opening.text else "discussion"
    noise = not (title or solved) and (not spoken or (len(messages) == 1 and status == "discussion"))
    names = {each.author: each.name for each in messages}
    counts = Counter(each.author for each in messages)
    authors = sorted(counts, key=lambda author: (author != opening.author, -counts[author]))
    return Summary(
        id=conversation.id,
        title=title or clip(" ".join(opening.text.split()), 80),
        title_message=None if title else opening.id,
        opening=excerpt(opening),
        outcome=excerpt(max(replies, key=lambda each: len(each.text))) if replies else None,
        status="solved" if solved else status,
        participants=tuple(Participant(author, names[author], counts[author]) for author in authors),
        size=len(messages),
        started=messages[0].time,
        ended=messages[-1].time,
        continues=since is not None and messages[0].time < since,
        noise=noise,
        importance=0.0 if noise else math.log1p(len(messages) * len(authors)),
    )
