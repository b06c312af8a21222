"""A message's terms as the search index is given them."""

import zlib

from unbraid.bot.contract.times import stamp
from unbraid.core.message import Message
from unbraid.core.search.retrieval import posting
from unbraid.core.search.terms import STATUS_MARK, index_terms

TERM_BYTES = 4


def hash_term(term: str, *, by_bot: bool) -> bytes:
    """Of so few terms, hardly two share a hash.

    A search reads only so much of a term, so programs have terms of their own: no flood of alerts
    can hide what people said. The scripts file a status under the first letters of its name.
    """
    if term.startswith(STATUS_MARK):
        return term.removeprefix(STATUS_MARK).encode()[:TERM_BYTES]
    return zlib.crc32(term.encode(errors="replace"), by_bot).to_bytes(TERM_BYTES)


def pack_terms(message: Message) -> bytes:
    """The message's posting, which names it by its time, and then the hash of each of its terms."""
    terms, word_count = index_terms(message)
    hashes = dict.fromkeys(hash_term(term, by_bot=message.bot) for term in terms)
    return b"".join([posting(max(0, stamp(message.time)), message, word_count), *hashes])
