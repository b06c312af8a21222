"""Engines for the worker's tests, and ways to feed a worker and check what it stored."""

import asyncio
import random
import zlib
from dataclasses import replace
from datetime import timedelta

from tests.bot.memory import GENERAL, made_up_messages, stored_conversations
from unbraid.bot.contract.events import Deleted, Posted, Revision
from unbraid.bot.ingest.intake import Intake
from unbraid.core.engine.following import Follower
from unbraid.core.engine.grouping import conversations
from unbraid.core.engine.ranking import CONTEXT_AFTER, CONTEXT_BEFORE, Ranking, Verdict


class Watched:
    """The engine, with a record of what it is given. It fails on a message that says "poison"."""

    def __init__(self, engine):
        self.engine, self.fingerprint = engine, engine.fingerprint
        self.multilingual, self.fallback = engine.multilingual, engine.fallback
        self.encoded, self.batches = [], []

    def encode(self, messages):
        if bad := [each for each in messages if "poison" in each.text]:
            raise ValueError(f"cannot read {bad[0].text}")
        self.encoded += [each.id for each in messages]
        return self.engine.encode(messages)

    def rank(self, spans):
        self.batches.append([(len(span.ids), span.stop - span.start) for span in spans])
        return self.engine.rank(spans)

    def review(self, span, rankings, conversation_of):
        return self.engine.review(span, rankings, conversation_of)


class ChaoticReview:
    """A second look that depends on all the later messages that it may read."""

    sure = 0.97

    def __init__(self, span, rankings):
        self._span, self._rankings = span, rankings

    def note(self, at, conversation):
        pass

    def last_read(self, at):
        return min(at + CONTEXT_AFTER, self._span.stop - 1)

    def judge(self, at):
        start = self._span.start
        read = self._rankings[at - start : self.last_read(at) + 1 - start]
        return Verdict(None, 0.5) if zlib.crc32(repr(read).encode()) % 5 == 0 else None


class Chaotic:
    """An engine whose placements depend on all their context, so that any stale one shows."""

    fingerprint = "chaotic"
    multilingual = fallback = None

    def encode(self, messages):
        return [each.text.encode() for each in messages]

    def rank(self, spans):
        return [[self._ranking(span, at) for at in range(span.start, span.stop)] for span in spans]

    def _ranking(self, span, at):
        first = max(0, at - CONTEXT_BEFORE)
        value = zlib.crc32(b"".join(span.encodings[first : at + 1]))
        if at == 0 or value % 7 == 0:
            return Ranking(1.0, ())
        return Ranking(0.1, ((span.ids[first + value // 7 % (at - first)], 0.9),))

    def review(self, span, rankings, conversation_of):
        return ChaoticReview(span, rankings)

    def untangle(self, messages):
        return Follower(self, {}).extend(messages)


class Aloof(Chaotic):
    """An engine to which every message opens a conversation."""

    def _ranking(self, span, at):
        return Ranking(1.0, ())


def eventful(seed, count, changes):
    """Posts, edits and deletions, some of them twice, and the messages that they leave."""
    chance, final = random.Random(seed), {each.id: each for each in made_up_messages(seed, count)}
    events = [Posted(GENERAL, Revision(each)) for each in final.values()]
    for at in range(changes):
        message = final[chance.choice(list(final))]
        if chance.random() < 0.5:
            events.append(Deleted(GENERAL, (final.pop(message.id).id,)))
        else:
            final[message.id] = replace(
                message, text=f"second thoughts on the hotel, number {at}", mentions=()
            )
            events.append(
                Posted(
                    GENERAL, Revision(final[message.id], message.time + timedelta(seconds=at + 1))
                )
            )
    return events + chance.sample(events, changes), list(final.values())


async def deliver(store, events):
    intake = Intake(store, 30, lambda channel: None)
    await asyncio.gather(*map(intake.write, events))


async def post(store, messages, channel=GENERAL):
    await deliver(store, [Posted(channel, Revision(each)) for each in messages])


async def work_off(worker):
    while await worker.step():
        pass


async def assert_equals_a_file(store, engine, messages, channel=GENERAL):
    def shape(found):
        return {tuple((each.id, each.parent) for each in one.placements) for one in found}

    stored = await stored_conversations(store, channel)
    assert (
        sorted((each for one in stored for each in one.messages), key=lambda each: each.id)
        == messages
    )
    assert shape(stored) == shape(conversations(messages, engine.untangle(messages)))
