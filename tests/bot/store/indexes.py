"""What a channel's search indexes hold."""

import json

from unbraid.bot.store.index_terms import pack_terms
from unbraid.bot.store.keys import key
from unbraid.bot.store.records import unpack_message

STATUS_TERMS = (b"unan", b"answ", b"solv")


async def entries_of(store, name, width):
    joined = b"".join(await store.call("ZRANGE", name, 0, -1))
    return [joined[at : at + width] for at in range(0, len(joined), width)]


async def check_index(store, channel):
    """Each holds just what its stored messages give, in order, so no trace of any other."""
    for shelf in ("", "kept_"):
        expected, postings = set(), set()
        for record in await store.call("HVALS", key(channel, f"{shelf}messages")):
            terms = pack_terms(unpack_message(json.loads(record)))
            postings.add(terms[:12])
            expected.update(terms[at : at + 4] + terms[:12] for at in range(12, len(terms), 4))
        entries = await entries_of(store, key(channel, f"{shelf}index"), 16)
        assert [each for each in entries if each[:4] not in STATUS_TERMS] == sorted(expected)
        sketches = await entries_of(store, key(channel, f"{shelf}sketches"), 40)
        assert {entry[4:16] for entry in [*entries, *sketches]} <= postings
