"""What the first pass's soft conversations say of each candidate."""

import torch
from torch import Tensor

from unbraid.core.engine.encoding.mentions import Naming
from unbraid.core.engine.linker.lookback import Lookback
from unbraid.core.engine.linker.messages import QUESTION
from unbraid.core.engine.linker.scales import Features, scaled_count
from unbraid.core.engine.table import MEMORY, Table
from unbraid.core.engine.windows import Blocks

_AVERAGED = ("similarity", "overlap", "my_posts")


def same_conversation(parents: Tensor) -> Tensor:
    """The exact probability that two messages share a conversation, if parents are independent.

    `parents[..., i, j]` is the probability that i answers j. With A = (I - parents)^-1 the
    probability of being an ancestor, the result is A diag(d) A^T, where d makes the diagonal one.
    No entry depends on a later message.
    """
    # In float32, long chains give slow subnormal numbers.
    identity = torch.eye(parents.shape[-1], dtype=torch.float64, device=parents.device)
    ancestors = torch.linalg.solve_triangular(identity - parents, identity, upper=False)
    ones = identity.sum(1, keepdim=True)
    scale = torch.linalg.solve_triangular(ancestors.square(), ones, upper=False)
    together: Tensor = (ancestors * scale.mT) @ ancestors.mT + 1e-9
    return together.float()


def conversation_features(
    table: Table, lookback: Lookback, finalists: Tensor
) -> tuple[Features, Tensor]:
    """Features of the `[rows, finalists]` positions, and `same_conversation` among them.

    A block's slots are the `MEMORY` messages before its anchor, and those from there on. One more
    slot, left empty, stands for everything earlier.
    """
    rows, blocks = lookback.rows, Blocks.of(lookback.rows, lookback.anchors)
    own_slot = blocks.offset[:, None] + MEMORY
    count = int(own_slot.max())
    slots = torch.arange(count, device=rows.device)
    parents = _parents(table, blocks.anchor, slots)  # [blocks, slots, slots]
    theirs = (finalists - rows[:, None] + own_slot).clamp(-1, count - 1)  # [rows, finalists]

    def of_finalists(matrices: Tensor) -> Tensor:
        padded = torch.nn.functional.pad(matrices, (0, 0, 1, 0)).flatten(0, 1)
        wanted = blocks.block[:, None] * (count + 1) + theirs + 1
        return padded.index_select(0, wanted.flatten()).view(*theirs.shape, count)

    with_slots = of_finalists(same_conversation(parents))  # [rows, finalists, slots]
    signals = _signals(table, lookback, own_slot - 1 - slots)
    names = list(signals)
    stacked = torch.stack(list(signals.values()), 1) * signals["size"][:, None]  # [rows, .., slots]
    totals = (stacked @ with_slots.mT).transpose(0, 1)  # [signals, rows, finalists]
    counted = stacked[:, [names.index("size"), names.index("my_posts")]]
    later = counted @ (with_slots * (slots > theirs[..., None])).mT
    answers = counted @ of_finalists(parents.mT).mT
    went_on, i_went_on, answered, i_answered = _scaled(torch.cat([later, answers], 1)).unbind(1)

    features = {
        f"conversation_{name}": each for name, each in zip(names, _scaled(totals), strict=True)
    }
    size = totals[names.index("size")] + 0.5
    for name in _AVERAGED:
        features[f"conversation_mean_{name}"] = totals[names.index(name)] / size
    remembered = finalists >= rows[:, None] - MEMORY
    features |= {
        "remembered": remembered,
        "candidate_opens": table.traits.first_pass[finalists, 0] * remembered,
        "conversation_went_on": went_on,
        "i_went_on": i_went_on,
        "answers": answered,
        "my_answers": i_answered,
    }
    among = theirs.clamp_min(0)[:, None].expand(-1, theirs.shape[1], -1)
    together = with_slots.gather(2, among) * (theirs >= 0)[:, None]
    return features, torch.maximum(together, torch.eye(theirs.shape[1], device=rows.device))


def _scaled(totals: Tensor) -> Tensor:
    return 2 * scaled_count(totals.clamp_min(0))


def _parents(table: Table, anchors: Tensor, slots: Tensor) -> Tensor:
    """`[blocks, slots, slots]`: the first pass's probability that one slot answers another."""
    positions = anchors[:, None] - MEMORY + slots
    exists = positions >= table.first[anchors, None]
    first_pass = table.traits.first_pass[positions.clamp(0, len(table) - 1)] * exists[..., None]
    distance = (slots[:, None] - slots).clamp_min(0).expand(len(anchors), -1, -1)
    return first_pass.gather(2, distance).tril(-1)


def _signals(table: Table, lookback: Lookback, steps: Tensor) -> Features:
    """Each row's ties to its block's slots, to sum over a conversation: `[rows, slots]`.

    `steps` has each slot's column in the lookback. Only where `size` is true do they count.
    """
    encoded, traits, rows = table.encoded, table.traits, lookback.rows[:, None]
    is_recent = (steps >= 0) & (steps < (rows - table.first[rows]).clamp_max(MEMORY))
    columns = steps.clamp_min(0)
    earlier, same_author = (
        lookback.earlier.gather(1, columns),
        lookback.same_author.gather(1, columns),
    )
    waited = (encoded.seconds[rows] - encoded.seconds.take(earlier)).clamp_min(0).float()
    opens = traits.first_pass[earlier, 0]
    standout = lookback.standout.gather(1, columns)
    named = lookback.names.gather(1, columns) >= Naming.NEAR
    # A slot is its author's latest unless a later one before the row points back at it.
    step = traits.since_own.take(earlier) * is_recent
    followed = torch.where(step > 0, steps[:, :1] - steps - step, -1).clamp_min(-1) + 1
    is_followed = torch.zeros_like(is_recent[:, :1]).repeat(1, steps.shape[1] + 1)
    latest = ~is_followed.scatter_(1, followed, True)[:, 1:]
    return {
        "size": is_recent,
        "my_posts": same_author,
        "my_latest": same_author & latest,
        "people": latest,
        "adjacent": steps == 0,
        "recency": (columns / -6).exp(),
        "minutes": (1 + waited / 120).pow(-2),
        "hours": (1 + waited / 10_800).pow(-2),
        "similarity": 3 * lookback.similarity.gather(1, columns).clamp_min(0),
        "standout": (standout.clamp_max(6) - 2).exp(),
        "overlap": 3 * lookback.overlap.gather(1, columns),
        "rare_terms": lookback.rare_terms.gather(1, columns),
        "i_name": named,
        "i_name_latest": named & latest,
        "names_me": lookback.named_by.gather(1, columns) >= Naming.NEAR,
        "probability": 3 * traits.first_pass[lookback.rows].gather(1, columns + 1),
        "opened": opens,
        "opened_by_me": opens * same_author,
        "opened_by_named": opens * named,
        "opened_alike": opens * standout.clamp_min(0),
        "opened_asking": opens * encoded.cues[earlier, QUESTION],
    }
