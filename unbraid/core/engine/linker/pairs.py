"""The features of a message and a candidate parent, from the chat's structure and words."""

import numpy as np

from unbraid.core.engine.encoding.cues import Cues, typing_seconds
from unbraid.core.engine.encoding.mentions import Naming
from unbraid.core.engine.linker.candidates import LOOKBACK, Lookback
from unbraid.core.engine.linker.history import (
    Features,
    History,
    Indices,
    scaled_count,
    scaled_seconds,
)

_NEAR = scaled_count(np.array(10))


def pair_features(history: History, lookback: Lookback, columns: Indices) -> Features:
    """Each `[rows, candidates]`. "My" is the message's author, and "their" the candidate's."""
    cells = columns + LOOKBACK * np.arange(len(columns))[:, None]
    rows, earlier = lookback.rows[:, None], lookback.earlier.take(cells)
    names, named_by, standout = (
        each.take(cells) for each in (lookback.names, lookback.named_by, lookback.standout)
    )
    seconds = history.seconds[rows] - history.seconds[earlier]
    pace = np.log(
        seconds.clip(0) / typing_seconds(np.asarray(Cues(*history.encoded.cues.T).length))[rows]
        + 0.05
    )
    gaps_since = np.maximum.accumulate(history.gap[(lookback.earlier + 1).clip(max=rows)], axis=1)
    overlap, rare_terms = (
        lookback.overlap.take(cells),
        2 * scaled_count(lookback.rare_terms.take(cells)),
    )
    distance, turns = scaled_count(columns), _turns(history, rows, earlier)
    # Distance says little against a message that is named or quoted, and small networks are slow to
    # learn a product.
    afar = (distance - _NEAR).clip(0)
    return {
        "distance": distance,
        "adjacent": columns == 0,
        "waited": scaled_seconds(seconds),
        "too_soon": -(pace.clip(max=0.5) - 0.5) * history.has_seconds[rows] / 2,
        "longest_pause": gaps_since.take(cells),
        "pause_after": history.gap[(earlier + 1).clip(max=rows)],
        "same_author": lookback.same_author.take(cells),
        "i_address_them": names == Naming.ADDRESSED,
        "i_name_them": names >= Naming.NEAR,
        "i_may_name_them": names == Naming.GUESSED,
        "they_address_me": named_by == Naming.ADDRESSED,
        "they_name_me": named_by >= Naming.NEAR,
        "they_may_name_me": named_by == Naming.GUESSED,
        "similarity": 2 * lookback.similarity.take(cells),
        "standout": standout / 3,
        "below_most_similar": (standout.max(1, keepdims=True) - standout) / 4,
        "overlap": np.sqrt(overlap),
        "share_of_overlap": overlap / (overlap.max(1, keepdims=True) + 0.05),
        "rare_terms": rare_terms,
        "rare_terms_from_afar": 2 * afar * rare_terms,
        "named_from_afar": 2 * afar * ((names == Naming.ADDRESSED) & (turns["their_latest"] != 0)),
        "same_text": history.encoded.text_hash[rows] == history.encoded.text_hash[earlier],
        **turns,
        **_addressing(history, rows, earlier),
    }


def _turns(history: History, rows: Indices, earlier: Indices) -> Features:
    """Who has spoken since the candidate."""
    me, them = history.author[rows], history.author[earlier]
    mine_since = history.posts_so_far[rows, me] - history.posts_so_far[earlier, me] - 1
    theirs_since = (
        history.posts_so_far[(rows - 1).clip(0), them] - history.posts_so_far[earlier, them]
    )
    their_latest = history.last_post[rows, them].clip(0)
    my_previous = history.previous_own[rows]
    return {
        "my_posts_since": 2 * scaled_count(mine_since.clip(0)),
        "i_was_silent": mine_since <= 0,
        "their_posts_since": 2 * scaled_count(theirs_since.clip(0)),
        "their_latest": theirs_since == 0,
        "since_they_spoke": scaled_count((rows - their_latest).clip(0, LOOKBACK)),
        "follows_my_previous": (my_previous >= 0) & (earlier == my_previous + 1),
        "precedes_my_previous": earlier == my_previous - 1,
        "followed_me": (earlier > 0) & (history.author[earlier - 1] == me),
        "they_went_on": history.author[(earlier + 1).clip(max=rows)] == them,
    }


def _addressing(history: History, rows: Indices, earlier: Indices) -> Features:
    """Who has been talking to whom."""
    me, them = history.author[rows], history.author[earlier]
    mine, theirs = history.addressee[rows], history.addressee[earlier]
    my_previous, their_previous = history.previous_own[rows], history.previous_own[earlier]
    my_last_addressee = np.where(my_previous >= 0, history.last_addressee[my_previous], -1)
    features: Features = {
        "same_addressee": (mine >= 0) & (mine == theirs),
        "they_address_another": (theirs >= 0) & (theirs != me) & (theirs != mine),
        "i_last_addressed_them": my_last_addressee == them,
        "i_last_addressed_theirs": (theirs >= 0) & (my_last_addressee == theirs),
        "they_had_addressed_me": history.last_addressee[earlier] == me,
        "they_had_addressed_mine": (mine >= 0) & (history.last_addressee[earlier] == mine),
        "their_previous_named_me": (their_previous >= 0)
        & (history.names(their_previous, rows) >= Naming.NEAR),
    }
    for name, speaker, hearer in (("i_to_them", me, them), ("they_to_me", them, me)):
        last = history.last_addressed(speaker, hearer, rows)
        lately = (last >= 0) & (rows - last <= LOOKBACK)
        features[f"{name}_lately"] = lately * (2 - scaled_count((rows - last).clip(0)))
        features[f"{name}_since"] = lately & (last > earlier)
    return features
