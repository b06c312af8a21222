"""What the rest of a channel tells about one of its conversations."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import takewhile

from unbraid.core.items.answers import is_answer
from unbraid.core.items.cues import lexicon, substance
from unbraid.core.items.parsing import ParsedMessage, names_of, parse
from unbraid.core.items.status import Verdict
from unbraid.core.message import Conversation

_MID_CHAT = timedelta(minutes=5)
_REPLY_TIME = timedelta(minutes=15)
_PAUSE = timedelta(minutes=30)
_NEARBY_MESSAGES = 20
_FEED_MESSAGES = 5
_HOST = re.compile(r"://([^/\s]+)")


class Channel:
    """Every message of some conversations, read once and put back in order of time."""

    def __init__(self, conversations: Sequence[Conversation]) -> None:
        names = names_of(message for each in conversations for message in each.messages)
        self.readings = [
            [parse(message, names) for message in each.messages] for each in conversations
        ]
        self._home = {reading: readings for readings in self.readings for reading in readings}
        self._timeline = sorted(
            (each for each in self._home if each.human), key=lambda each: each.message.time
        )
        self._times = [each.message.time for each in self._timeline]
        self._place = {reading: at for at, reading in enumerate(self._timeline)}
        self.feeds = _feeds(self._timeline)

    def mid_chat(self, first: ParsedMessage) -> bool:
        """Whether a conversation's opener had just been writing in another."""
        at = self._place.get(first, 0)
        start = max(at - _NEARBY_MESSAGES, bisect_left(self._times, first.message.time - _MID_CHAT))
        return any(each.author == first.author and each.terms for each in self._timeline[start:at])

    def after_pause(self, first: ParsedMessage) -> bool:
        """Whether a message broke a silence, and so cannot be a remark on something just said."""
        at = self._place.get(first, 0)
        return at == 0 or first.message.time - self._times[at - 1] >= _PAUSE

    def answered_elsewhere(self, verdict: Verdict) -> bool:
        """Whether a question's answer was filed under another conversation, soon after it."""
        question, asker, others = verdict.opening, verdict.opening.author, 0
        for reply in self._after(question):
            if self._home[reply] is self._home[question] or reply.asks:
                continue
            # The first of its conversation answers nothing there.
            loose = self._home[reply][0] is reply and not reply.addressees - {asker}
            if reply.author == asker:
                if (
                    loose
                    and others < 4
                    and ("solved" in reply.cues or (others and "thanks" in reply.cues))
                ):
                    return True
                continue
            others += 1
            shared = substance((reply.terms & verdict.terms) - lexicon().vague)
            if asker in reply.addressees:
                meant = loose or shared >= 1
            else:
                prompt = reply.message.time - question.message.time <= _MID_CHAT
                meant = loose and others <= 3 and prompt and shared + ("advice" in reply.cues) >= 2
            if meant and is_answer(reply, asker, verdict.terms):
                return True
        return False

    def _after(self, reading: ParsedMessage) -> Iterator[ParsedMessage]:
        start = self._place[reading] + 1
        nearby = self._timeline[start : start + _NEARBY_MESSAGES]
        return takewhile(
            lambda each: each.message.time - reading.message.time <= _REPLY_TIME, nearby
        )


def repeats(verdicts: Sequence[Verdict]) -> set[ParsedMessage]:
    """The openings of unanswered questions that their asker also put elsewhere: earlier, or with more luck."""
    by_asker: defaultdict[str, list[Verdict]] = defaultdict(list)
    for verdict in sorted(verdicts, key=lambda each: each.opening.message.time):
        if verdict.status != "discussion":
            by_asker[verdict.opening.author].append(verdict)
    found = set()
    for asked in by_asker.values():
        for at, verdict in enumerate(asked):
            earlier = [each for each in asked[max(0, at - 5) : at] if each.status == "unanswered"]
            luckier = [each for each in asked[at + 1 : at + 6] if each.status != "unanswered"]
            if verdict.status == "unanswered" and any(
                _alike(verdict, each) for each in (*earlier, *luckier)
            ):
                found.add(verdict.opening)
    return found


def _alike(one: Verdict, other: Verdict) -> bool:
    """Nearly word for word: two questions that differ in one version or name are two questions."""
    first, second = one.opening.terms, other.opening.terms
    return len(first & second) >= 2 and (first <= second or second <= first)


def _feeds(readings: Sequence[ParsedMessage]) -> frozenset[str]:
    """Programs that are not marked as bots: authors nearly all of whose many messages link to one host."""
    written = Counter(each.author for each in readings)
    hosts = Counter(
        (each.author, host) for each in readings for host in set(_HOST.findall(each.message.text))
    )
    return frozenset(
        author
        for (author, _), count in hosts.items()
        if count >= max(_FEED_MESSAGES, 0.8 * written[author])
    )
