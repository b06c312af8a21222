"""From conversations to their summaries."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from unbraid.core.items.channel import Channel, repeats
from unbraid.core.items.cues import substance
from unbraid.core.items.excerpts import as_answer, as_opening, quote
from unbraid.core.items.parsing import ParsedMessage
from unbraid.core.items.status import Verdict, judge
from unbraid.core.items.titles import title
from unbraid.core.items.values import Participant, Summary
from unbraid.core.message import Conversation

_SURE_OPENER = 0.6


def summarize(
    conversations: Sequence[Conversation],
    *,
    since: datetime | None = None,
    solved: Collection[str] = (),
    titles: Mapping[str, str] | None = None,
) -> list[Summary]:
    """One summary for each conversation, in the same order. Each quotes its own conversation only.

    Args:
        conversations: Whole conversations of one channel. Give them together: a question is not unanswered if its
            answer was filed next door.
        since: The start of the period that the reader asked about. Importance counts what came from then on.
        solved: The ids of the conversations that a person marked as solved.
        titles: The titles that people gave, by conversation id.
    """
    channel = Channel(conversations)
    verdicts = [
        _verdict(*pair, channel) for pair in zip(conversations, channel.readings, strict=True)
    ]
    repeated = repeats(verdicts)
    summaries = []
    for conversation, readings, verdict in zip(
        conversations, channel.readings, verdicts, strict=True
    ):
        given = (titles or {}).get(conversation.id)
        if conversation.id in solved:
            verdict = replace(verdict, status="solved")
        noise = not given and verdict.status != "solved"
        noise = noise and (verdict.opening in repeated or _is_noise(readings, verdict, channel))
        summaries.append(_summary(conversation.id, readings, verdict, given, since, noise=noise))
    return summaries


def _verdict(
    conversation: Conversation, readings: Sequence[ParsedMessage], channel: Channel
) -> Verdict:
    placements = {each.id: each for each in conversation.placements}
    doubted = conversation.placements[0].confidence < _SURE_OPENER
    verdict = judge(readings, placements, mid_chat=doubted or channel.mid_chat(readings[0]))
    if verdict.status == "unanswered" and verdict.opening.author in channel.feeds:
        return replace(verdict, status="discussion")
    if verdict.status == "unanswered" and channel.answered_elsewhere(verdict):
        return replace(verdict, status="answered")
    return verdict


def _is_noise(readings: Sequence[ParsedMessage], verdict: Verdict, channel: Channel) -> bool:
    people = [each for each in readings if each.human and each.author not in channel.feeds]
    said = substance({term for each in people for term in each.terms})
    shared = any(each.has_link or each.has_code for each in people)
    if verdict.status != "discussion":
        return verdict.status == "answered" and said < 3 and not shared
    if any("news" in each.cues and each.substance >= 2 for each in people):
        return False
    if len({each.author for each in people}) > 1:
        return said + 3 * shared < 6 or (max(each.substance for each in people) < 3 and not shared)
    # Nobody replied: it has to read as an announcement, not as a stray remark.
    first = verdict.opening
    stray = ("follows" in first.cues) + first.directed + channel.mid_chat(readings[0])
    least = 5 if channel.after_pause(readings[0]) else 12
    return said + (least / 2 if first.has_link else 0) < least + 8 * stray


def _summary(
    key: str,
    readings: Sequence[ParsedMessage],
    verdict: Verdict,
    given: str | None,
    since: datetime | None,
    *,
    noise: bool,
) -> Summary:
    rest = (
        []
        if noise
        else [
            each
            for each in readings[readings.index(verdict.first) + 1 :]
            if each is not verdict.outcome
        ]
    )
    text, source = (given, None) if given else title([verdict.first, *rest], verdict.opening)
    started = readings[0].message.time
    return Summary(
        id=key,
        title=text,
        title_message=source.message.id if source else None,
        opening=quote(verdict.opening, as_opening),
        outcome=quote(verdict.outcome, as_answer) if verdict.outcome else None,
        status="discussion" if noise else verdict.status,
        participants=_participants(readings, verdict.opening.author),
        size=len(readings),
        started=started,
        ended=readings[-1].message.time,
        continues=since is not None and started < since,
        noise=noise,
        importance=0.0 if noise else _importance(readings, verdict, since),
    )


def _participants(readings: Sequence[ParsedMessage], opener: str) -> tuple[Participant, ...]:
    names = {each.author: each.message.name for each in readings}
    counts = Counter(each.author for each in readings)
    authors = sorted(counts, key=lambda author: (author != opener, -counts[author]))
    return tuple(Participant(author, names[author], counts[author]) for author in authors)


def _importance(
    readings: Sequence[ParsedMessage], verdict: Verdict, since: datetime | None
) -> float:
    """How much was said and by how many, with more for what is open, settled or announced."""
    recent = [
        each for each in readings if each.human and (since is None or each.message.time >= since)
    ]
    said = sum(min(each.substance, 12) / 6 for each in recent)
    people = len({each.author for each in recent if each.substance})
    standing = {"unanswered": 2.0, "solved": 1.5, "answered": 1.0, "discussion": 0.5}[
        verdict.status
    ]
    return round(
        math.log1p(said) + math.log1p(people) + standing + 1.5 * ("news" in verdict.opening.cues), 4
    )
