"""The features of a message by itself, and of its channel as it was posted."""

import math

import torch
from torch import Tensor

from unbraid.core.engine.encoding.cues import Cues
from unbraid.core.engine.encoding.mentions import Naming
from unbraid.core.engine.linker.lookback import RECENT, Lookback
from unbraid.core.engine.linker.scales import Features, scaled_count, scaled_seconds
from unbraid.core.engine.table import NOBODY, OWN_FEATURES, Table

MESSAGE_FEATURES = (*Cues._fields, *OWN_FEATURES)
LENGTH, QUESTION = Cues._fields.index("length"), Cues._fields.index("question")
_AN_HOUR = math.log1p(3600 / 45) / 4


def describe_messages(table: Table, lookback: Lookback) -> None:
    """Note in the table what the linker knows of each new message, as a reply or a candidate."""
    encoded, traits, rows = table.encoded, table.traits, table.rows
    seconds = encoded.seconds[rows]
    gap = scaled_seconds(seconds - encoded.seconds[lookback.earlier[:, 0]])
    own_posts = lookback.same_author[:, :RECENT]
    known, column = own_posts.max(1)
    since_own = (column + 1) * known
    naming, column = lookback.names[:, :RECENT].max(1)
    named = encoded.author[lookback.earlier.gather(1, column[:, None])[:, 0]]
    features = {
        "pause_before": gap,
        "newcomer": ~known,
        "since_own": scaled_count(since_own),
        "time_since_own": scaled_seconds(seconds - encoded.seconds[rows - since_own]),
        "follows_own": since_own == 1,
        "recent_posts": scaled_count(own_posts.sum(1) + 1),
        "addresses": naming == Naming.ADDRESSED,
        "names": naming >= Naming.NEAR,
        "in_thread": ~table.top_level[rows],
        "may_name": naming == Naming.GUESSED,
        "replies_natively": encoded.reply_to[rows] != 0,
    }
    traits.gap[rows] = gap
    traits.since_own[rows] = since_own
    traits.naming[rows] = naming
    traits.addressee[rows] = torch.where(naming > Naming.NONE, named, NOBODY)
    traits.own[rows] = torch.stack([features[name] for name in OWN_FEATURES], 1)


def message_features(table: Table) -> Tensor:
    """`[messages, MESSAGE_FEATURES]`."""
    return torch.cat([table.encoded.cues, table.traits.own], 1)


def channel_features(table: Table, rows: Tensor) -> Features:
    """The channel's habits just now, each `[rows]`, so that one model serves any pace."""
    traits, seconds = table.traits, table.encoded.seconds
    pause = seconds - seconds[torch.maximum(table.position - 1, table.first)]
    is_stranger = (traits.since_own == 0) | (traits.since_own > 12)
    habits = {
        "tempo": traits.gap,
        "long_pauses": traits.gap > _AN_HOUR,
        "mention_rate": traits.naming >= Naming.NEAR,
        "usual_length": table.encoded.cues[:, LENGTH],
        "monologue_rate": traits.since_own == 1,
        "crowd": is_stranger,
        "thread_rate": ~table.top_level,
        "native_reply_rate": table.encoded.reply_to != 0,
    }
    means = table.trailing_means(torch.stack(list(habits.values()), 1), rows, RECENT, 0)

    def lately(values: Tensor, length: int) -> Tensor:
        recent = rows[:, None] - torch.arange(length, device=rows.device)
        exists = recent >= table.first[rows, None]
        return (values.take(recent.clamp_min(0)) * exists).sum(1) / exists.sum(1)

    return {
        **dict(zip(habits, means.unbind(1), strict=True)),
        "tempo_now": lately(traits.gap, 8),
        "crowd_now": lately(is_stranger, 12),
        # Many IRC logs are stamped only by the minute.
        "has_seconds": lately(((pause + 30) % 60 - 30).abs() > 2.5, 32) > 0.5,
        "history": (rows - table.first[rows]).clamp_max(32) / 32,
    }
