"""What the first pass's soft conversations say of each candidate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from unbraid.core.engine.encoding.cues import Cues
from unbraid.core.engine.encoding.mentions import Naming
from unbraid.core.engine.linker.candidates import Lookback
from unbraid.core.engine.linker.history import (
    Features,
    Floats,
    History,
    Indices,
    product,
    scaled_count,
)
from unbraid.core.engine.windows import Block

MEMORY = 64  # how many messages before a block its soft conversations cover


@dataclass(frozen=True)
class FirstPass:
    """The first pass over the rows of a lookback."""

    opens: Floats  # [rows]
    parents: Floats  # [rows, LOOKBACK], by distance as in `Lookback`


def same_conversation(parents: Floats) -> Floats:
    """The exact probability that two messages share a conversation, if parents are independent.

    `parents[i, j]` is the probability that i answers j. With A = (I - parents)^-1 the probability
    of being an ancestor, the result is A diag(d) A^T, where d makes the diagonal one.
    """
    identity = torch.eye(
        len(parents), dtype=torch.float64
    )  # in float32, long chains give slow subnormal numbers
    ancestors = torch.linalg.solve_triangular(
        identity - torch.from_numpy(parents), identity, upper=False
    )
    scale = torch.linalg.solve_triangular(
        ancestors.square(), identity.sum(1, keepdim=True), upper=False
    )
    together: Floats = ((ancestors * scale.T) @ ancestors.T + 1e-9).float().numpy()
    return together


def conversation_features(
    history: History,
    lookback: Lookback,
    first: FirstPass,
    blocks: Sequence[Block],
    finalists: Indices,
) -> tuple[Features, Floats]:
    """Features of the blocks' `[rows, finalists]` positions, and `same_conversation` among them."""
    mine = slice(blocks[0].start - lookback.rows[0], None)
    with_recent, replies, together = _soft_links(history, lookback, first, blocks, finalists)
    signals = _signals(history, lookback, first, mine)
    stacked = np.stack(list(signals.values()), 2, dtype=np.float32)  # [rows, MEMORY, signals]
    total = dict(zip(signals, product(with_recent, stacked).transpose(2, 0, 1), strict=True))
    later = lookback.earlier[mine, None, :MEMORY] > finalists[..., None]
    counted = stacked[..., [list(signals).index(name) for name in ("size", "my_posts")]]
    after, my_after = product(with_recent * later, counted).transpose(2, 0, 1)
    answers, my_answers = product(replies, counted).transpose(2, 0, 1)

    size = total["size"] + 0.5
    remembered = finalists >= lookback.rows[mine, None] - MEMORY
    features: Features = {
        f"conversation_{name}": 2 * scaled_count(each.clip(0)) for name, each in total.items()
    }
    features |= {
        f"conversation_mean_{name}": total[name] / size
        for name in ("similarity", "overlap", "my_posts")
    }
    features |= {
        "remembered": remembered,
        "candidate_opens": first.opens[(finalists - lookback.rows[0]).clip(0)] * remembered,
        "conversation_went_on": 2 * scaled_count(after.clip(0)),
        "i_went_on": 2 * scaled_count(my_after.clip(0)),
        "answers": 2 * scaled_count(answers),
        "my_answers": 2 * scaled_count(my_answers),
    }
    return features, together


def _soft_links(
    history: History,
    lookback: Lookback,
    first: FirstPass,
    blocks: Sequence[Block],
    finalists: Indices,
) -> tuple[Floats, Floats, Floats]:
    """How the finalists relate to the recent messages, and to each other.

    That is, whether they share a conversation, and whether a recent message answers a finalist.
    """
    with_recent, replies, together = [], [], []
    for block in blocks:
        start = max(0, block.start - MEMORY)
        count = block.stop - start
        # One more row and column, left empty, stands for everything before the start.
        local = np.arange(count + 1)
        distance = local[:count, None] - local[:count] - 1
        parents, same = np.zeros((2, count + 1, count + 1), np.float32)
        rows = local[:count, None] + start - lookback.rows[0]
        parents[:count, :count] = first.parents[rows, distance.clip(0)] * (distance >= 0)
        native = history.native_parent[start : block.stop] - start
        (obeyed,) = np.nonzero((native >= 0) & (native < local[:count]))
        parents[obeyed] = local == native[obeyed, None]
        same[:count, :count] = same_conversation(parents[:count, :count])

        theirs = (
            finalists[block.start - blocks[0].start : block.stop - blocks[0].start] - start
        ).clip(-1)
        recent = (local[block.start - start : count, None] - np.arange(1, MEMORY + 1)).clip(-1)
        cells = theirs[..., None] % (count + 1) * (count + 1) + recent[:, None] % (count + 1)
        with_recent.append(same.take(cells))
        replies.append(np.ascontiguousarray(parents.T).take(cells))
        together.append(
            np.maximum(
                same[theirs[..., None], theirs[:, None]], np.eye(theirs.shape[1], dtype=np.float32)
            )
        )
    return np.concatenate(with_recent), np.concatenate(replies), np.concatenate(together)


def _signals(history: History, lookback: Lookback, first: FirstPass, mine: slice) -> Features:
    """Ties of each row to its recent messages, `[rows, MEMORY]`, to sum over a conversation."""
    near = (mine, slice(MEMORY))
    rows, earlier, same_author = (
        lookback.rows[mine, None],
        lookback.earlier[near],
        lookback.same_author[near],
    )
    waited = (history.seconds[rows] - history.seconds[earlier]).clip(0).astype(np.float32)
    steps = np.broadcast_to(np.arange(MEMORY, dtype=np.float32), earlier.shape)
    opens = first.opens[(earlier - lookback.rows[0]).clip(0)]
    standout = lookback.standout[near]
    latest = history.last_post[rows, history.author[earlier]] == earlier
    named = lookback.names[near] >= Naming.NEAR
    return {
        "size": np.ones_like(waited),
        "my_posts": same_author,
        "my_latest": same_author & latest,
        "people": latest,
        "adjacent": steps == 0,
        "recency": np.exp(-steps / 6),
        "minutes": 1 / (1 + waited / 120) ** 2,
        "hours": 1 / (1 + waited / 10_800) ** 2,
        "similarity": 3 * lookback.similarity[near].clip(0),
        "standout": np.exp(standout.clip(max=6) - 2),
        "overlap": 3 * lookback.overlap[near],
        "rare_terms": lookback.rare_terms[near],
        "i_name": named,
        "i_name_latest": named & latest,
        "names_me": lookback.named_by[near] >= Naming.NEAR,
        "probability": 3 * first.parents[near],
        "opened": opens,
        "opened_by_me": opens * same_author,
        "opened_by_named": opens * named,
        "opened_alike": opens * standout.clip(0),
        "opened_asking": opens * np.asarray(Cues(*history.encoded.cues.T).question)[earlier],
    }
