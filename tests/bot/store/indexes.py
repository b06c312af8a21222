"""What a channel's search indexes hold."""

import json

from unbraid.bot.store.index_terms import pack_terms
from unbraid.bot.store.keys import key
from unbraid.bot.store.records import unpack_message

STATUS_TERMS = (b"unan", b"answ", b"solv")


def _split(blocks, width):
    joined = b"".join(blocks)
    return [joined[at : at + width] for at in range(0, len(joined), width)]


async def check_index(store, channel):
    """Each holds just what its stored messages give, in order, so no trace of any other."""
    for shelf in ("", "kept_"):
        async with store.client.pipeline() as at_once:  # The service may be changing them.
            at_once.hvals(key(channel, f"{shelf}messages"))
            at_once.zrange(key(channel, f"{shelf}index"), 0, -1)
            at_once.zrange(key(channel, f"{shelf}sketches"), 0, -1)
            records, index, sketches = await at_once.execute()
        expected, postings = set(), set()
        for record in records:
            message = unpack_message(json.loads(record))
            if shelf and not (message.text or message.title):
                continue  # A backup named it, and it is yet to be fetched.
            terms = pack_terms(message)
            postings.add(terms[:12])
            expected.update(terms[at : at + 4] + terms[:12] for at in range(12, len(terms), 4))
        entries = _split(index, 16)
        assert [each for each in entries if each[:4] not in STATUS_TERMS] == sorted(expected)
        assert {entry[4:16] for entry in [*entries, *_split(sketches, 40)]} <= postings
