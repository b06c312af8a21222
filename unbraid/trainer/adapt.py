"""Adapting a model to an operator's own chats, with labels or without."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from unbraid.core.engine.encoding.mentions import Naming
from unbraid.core.engine.engine import Engine
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message
from unbraid.trainer.bicl import train_bicl
from unbraid.trainer.corpus import LabelledChat
from unbraid.trainer.data import TrainingData
from unbraid.trainer.figures import figures
from unbraid.trainer.fit import FitSettings
from unbraid.trainer.linker.train import LinkerRecipe
from unbraid.trainer.linker.variations import hide_names
from unbraid.trainer.mentions import find_mentions
from unbraid.trainer.recipe import fit_linker
from unbraid.trainer.run import Run

_FEWEST_MESSAGES = 100
_DEV_FROM, _HELD_OUT_FROM = 0.7, 0.8
_SURE = 0.8
_RECIPE = LinkerRecipe(
    first=FitSettings(epochs=2, learning_rate=3e-4, schedule="cosine"),
    second=FitSettings(epochs=4, learning_rate=4e-4, schedule="cosine", patience=2),
    scout=None,
    batch_rows=64,
)


@dataclass(frozen=True)
class Adaptation:
    """The adapted engine, and the figures on each chat's last fifth, which training never read."""

    engine: Engine
    before: dict[str, float]
    after: dict[str, float]


def adapt(
    engine: Engine, chats: Sequence[LabelledChat], run: Run, *, unsupervised_bicl: bool = False
) -> Adaptation:
    """Go on training on these chats.

    One with no labels is labelled by its own replies, threads and mentions.
    """
    splits = [_split(engine, chat.spoken()) for chat in chats]
    train, dev, held_out = (tuple(each[part] for each in splits) for part in range(3))
    if (count := sum(len(each.parents or each.conversation) for each in train)) < _FEWEST_MESSAGES:
        raise UnbraidError(
            f"Only {count} messages can be learned from, of the {_FEWEST_MESSAGES} needed. "
            "Give more."
        )

    encoder, bicl = engine.encoder, engine.bicl
    if unsupervised_bicl or any(chat.conversation or chat.parents for chat in chats):
        bicl = train_bicl(
            train,
            dev,
            encoder.vocabulary,
            supervised=not unsupervised_bicl,
            start=engine.bicl,
            seed=run.seed,
            device=run.device,
            checkpoints=run.checkpoints,
            quiet=run.quiet,
        )
    linker, _ = fit_linker(
        TrainingData(train, dev), encoder, run, start=engine.linker, recipe=_RECIPE
    )
    adapted = Engine(encoder, bicl, linker, engine.look)
    before, after = (
        figures([(chat, each.untangle(chat.messages)) for chat in held_out])
        for each in (engine, adapted)
    )
    return Adaptation(adapted, before, after)


def _split(engine: Engine, chat: LabelledChat) -> tuple[LabelledChat, LabelledChat, LabelledChat]:
    """The chat's first 70% to train on, the next 10% to stop by, and the rest to report on."""
    taught = tested = chat
    if not chat.conversation and not chat.parents:
        taught, tested = _self_labelled(engine, chat)
    span = [
        at
        for at, each in enumerate(chat.messages)
        if each.id in (chat.parents or chat.conversation)
    ]
    first, length = (span[0], span[-1] + 1 - span[0]) if span else (0, len(chat.messages))
    dev_from, held_out_from = (first + int(share * length) for share in (_DEV_FROM, _HELD_OUT_FROM))
    return (
        _part(taught, 0, dev_from),
        _part(taught, dev_from, held_out_from),
        _part(tested, held_out_from, len(chat.messages)),
    )


def _part(chat: LabelledChat, start: int, stop: int) -> LabelledChat:
    """The chat up to `stop`, with only the messages from `start` on to be learned or scored."""
    own = {each.id for each in chat.messages[start:stop]}
    parents = {key: each for key, each in chat.parents.items() if key in own}
    labelled = {each.id for each in chat.messages[:stop]} if parents else own
    conversation = {key: each for key, each in chat.conversation.items() if key in labelled}
    messages = tuple(replace(each, reply_to=None, thread=None) for each in chat.messages[:stop])
    return LabelledChat(chat.name, messages, conversation, parents)


def _self_labelled(engine: Engine, chat: LabelledChat) -> tuple[LabelledChat, LabelledChat]:
    """Two labellings of the chat by an engine that sees its replies, threads and mentions.

    The first, to train on, has every placement that the engine is sure of. The second, to report
    on, has only the parents that authors made plain, with the names hidden: it asks how many are
    found without them.
    """
    placements = engine.untangle(chat.messages)
    by_id = {each.id: each for each in chat.messages}
    sure = {each.id: (each.parent or each.id,) for each in placements if each.confidence >= _SURE}
    plain = {
        each.id: (each.parent,)
        for each in placements
        if each.parent and _points_at(by_id[each.id], by_id[each.parent])
    }
    taught = replace(
        chat, conversation={each.id: each.conversation for each in placements}, parents=sure
    )
    return taught, replace(hide_names(chat, 1, np.random.default_rng(0)), parents=plain)


def _points_at(message: Message, parent: Message) -> bool:
    mentions = find_mentions([parent, message])
    named = mentions.levels[1, mentions.speaker[0]] == Naming.ADDRESSED
    return bool(named) or parent.id in (message.reply_to, message.thread)
