"""The features of a message and a candidate parent, from the chat's structure and words."""

import math

import torch
from torch import Tensor

from unbraid.core.engine.encoding.cues import typing_seconds
from unbraid.core.engine.encoding.mentions import Naming
from unbraid.core.engine.linker.joins import POSITION_BITS, POSITION_MASK
from unbraid.core.engine.linker.lookback import LOOKBACK, Lookback
from unbraid.core.engine.linker.messages import LENGTH
from unbraid.core.engine.linker.scales import Features, scaled_count, scaled_seconds
from unbraid.core.engine.table import NOBODY, Table

_NEAR = math.log1p(10) / 3
_ADDRESSEE_MEMORY = 16
_PAIR_OF_PEOPLE = 2**38


def pair_features(
    table: Table, lookback: Lookback, columns: Tensor, has_seconds: Tensor
) -> Features:
    """Each `[rows, candidates]`. "My" is the message's author, and "their" the candidate's."""
    encoded, gap = table.encoded, table.traits.gap
    rows, earlier = lookback.rows[:, None], lookback.earlier.gather(1, columns)
    names, named_by = lookback.names.gather(1, columns), lookback.named_by.gather(1, columns)
    standout, overlap = lookback.standout.gather(1, columns), lookback.overlap.gather(1, columns)
    seconds = (encoded.seconds[rows] - encoded.seconds.take(earlier)).clamp_min(0).float()
    pace = (seconds / typing_seconds(encoded.cues[rows, LENGTH]) + 0.05).log()
    gaps_after = gap.take(torch.minimum(lookback.earlier + 1, rows))
    rare_terms = 2 * scaled_count(lookback.rare_terms.gather(1, columns))
    distance, turns = scaled_count(columns), _turns(table, lookback, columns, earlier)
    addresses_them = names == Naming.ADDRESSED
    # Distance says little against a message that is named or quoted, and small networks are slow to
    # learn a product.
    afar = 2 * (distance - _NEAR).clamp_min(0)
    return {
        "distance": distance,
        "adjacent": columns == 0,
        "waited": scaled_seconds(seconds),
        "too_soon": (0.25 - pace / 2).clamp_min(0) * has_seconds[:, None],
        "longest_pause": gaps_after.cummax(1).values.gather(1, columns),
        "pause_after": gaps_after.gather(1, columns),
        "same_author": lookback.same_author.gather(1, columns),
        "i_address_them": addresses_them,
        "i_name_them": names >= Naming.NEAR,
        "i_may_name_them": names == Naming.GUESSED,
        "they_address_me": named_by == Naming.ADDRESSED,
        "they_name_me": named_by >= Naming.NEAR,
        "they_may_name_me": named_by == Naming.GUESSED,
        "similarity": 2 * lookback.similarity.gather(1, columns),
        "standout": standout / 3,
        "below_most_similar": (standout.amax(1, keepdim=True) - standout) / 4,
        "overlap": overlap.sqrt(),
        "share_of_overlap": overlap / (overlap.amax(1, keepdim=True) + 0.05),
        "rare_terms": rare_terms,
        "rare_terms_from_afar": afar * rare_terms,
        "named_from_afar": afar * (addresses_them & turns["their_latest"]),
        "same_text": encoded.text[rows] == encoded.text.take(earlier),
        **turns,
        **_addressing(table, lookback, columns, earlier),
    }


def _turns(table: Table, lookback: Lookback, columns: Tensor, earlier: Tensor) -> Features:
    """Who has spoken since the candidate. Sorting by author puts each one's posts side by side."""
    author, rows = table.encoded.author, lookback.rows[:, None]
    me, them = author[rows], author.take(earlier)
    mine_since = lookback.same_author.cumsum(1, dtype=torch.int16).gather(1, columns)
    mine_since = mine_since - (me == them).to(torch.int16)
    posts, order = (author << POSITION_BITS | table.position).sort()
    their_last = torch.searchsorted(posts, them << POSITION_BITS | rows) - 1
    theirs_since = their_last - order.argsort().take(earlier)
    since_own = table.traits.since_own[rows]
    back = rows - earlier
    return {
        "my_posts_since": 2 * scaled_count(mine_since.clamp_min(0)),
        "i_was_silent": mine_since <= 0,
        "their_posts_since": 2 * scaled_count(theirs_since.clamp_min(0)),
        "their_latest": theirs_since == 0,
        "since_they_spoke": scaled_count((rows - order.take(their_last)).clamp(0, LOOKBACK)),
        "follows_my_previous": back == since_own - 1,
        "precedes_my_previous": (since_own > 0) & (back == since_own + 1),
        "followed_me": (earlier > table.first[rows]) & (author.take(earlier - 1) == me),
        "they_went_on": author.take(torch.minimum(earlier + 1, rows)) == them,
    }


def _addressing(table: Table, lookback: Lookback, columns: Tensor, earlier: Tensor) -> Features:
    """Who has been talking to whom."""
    author, traits, rows = table.encoded.author, table.traits, lookback.rows[:, None]
    me, them = author[rows], author.take(earlier)
    mine, theirs = traits.addressee[rows], traits.addressee.take(earlier)
    last_addressee = _last_addressees(table)
    since_own, their_step = traits.since_own[rows], traits.since_own.take(earlier)
    my_last = torch.where(since_own > 0, last_addressee[rows - since_own], NOBODY)
    their_last = last_addressee.take(earlier)
    previous = columns + their_step
    previous_named_me = lookback.named_by.gather(1, previous.clamp_max(LOOKBACK - 1)) >= Naming.NEAR
    they_address, i_address = theirs != NOBODY, mine != NOBODY

    events = (_pair(author, traits.addressee) | table.position).sort().values
    wanted = torch.stack([_pair(me, them), _pair(them, me)]) | rows  # [2, rows, candidates]
    ago = wanted - events.take(torch.searchsorted(events, wanted) - 1)
    is_lately = (ago > 0) & (ago <= (rows - table.first[rows]).clamp_max(LOOKBACK))
    lately = is_lately * (2 - scaled_count(ago.clamp(0, POSITION_MASK)))
    since = is_lately & (ago <= columns)
    return {
        "same_addressee": i_address & (mine == theirs),
        "they_address_another": they_address & (theirs != me) & (theirs != mine),
        "i_last_addressed_them": my_last == them,
        "i_last_addressed_theirs": they_address & (my_last == theirs),
        "they_had_addressed_me": their_last == me,
        "they_had_addressed_mine": i_address & (their_last == mine),
        "their_previous_named_me": (their_step > 0) & (previous < LOOKBACK) & previous_named_me,
        "i_to_them_lately": lately[0],
        "i_to_them_since": since[0],
        "they_to_me_lately": lately[1],
        "they_to_me_since": since[1],
    }


def _last_addressees(table: Table) -> Tensor:
    """Whom each message names or, failing that, one of its author's last two did."""
    addressee, since_own = table.traits.addressee, table.traits.since_own
    previous = torch.maximum(
        table.position - since_own * (since_own <= _ADDRESSEE_MEMORY), table.first
    )
    last = addressee
    for _ in range(2):
        last = torch.where(addressee != NOBODY, addressee, last[previous])
    return last


def _pair(speaker: Tensor, hearer: Tensor) -> Tensor:
    return (speaker * 1_000_003 + hearer) % _PAIR_OF_PEOPLE << POSITION_BITS
