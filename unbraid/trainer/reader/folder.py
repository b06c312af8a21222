"""Putting a reader into a model folder."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from torch import Tensor

from unbraid.core.engine.encoding.multilingual import FILE_NAME, Base, save_top
from unbraid.core.engine.engine import Engine
from unbraid.core.errors import UnbraidError
from unbraid.core.items import Reader
from unbraid.core.items.attention import Network
from unbraid.core.items.judge import as_tensors
from unbraid.trainer.fit import FitSettings
from unbraid.trainer.reader.encoder import tune_encoder
from unbraid.trainer.reader.labels import ItemChat
from unbraid.trainer.reader.lessons import Lesson
from unbraid.trainer.reader.network import fit_network
from unbraid.trainer.reader.recombining import (
    Layout,
    in_a_quiet_channel,
    in_plain_chains,
    recombined,
)
from unbraid.trainer.reader.train import ReaderRecipe, adapt_reader, train_reader
from unbraid.trainer.reader.variations import as_fragments
from unbraid.trainer.run import Run

_LAYOUTS: tuple[Layout, ...] = ("threads", "unnamed", "as_written", "replies", "flat")


NETWORK = FitSettings(epochs=6, learning_rate=2e-3, schedule="cosine", weight_decay=0.1, clip=1.0)
# How many recombinations of each made-up channel the trees see, and the network.
_FOR_TREES, _FOR_NETWORK = 1, 7
# How many more of them show it as a quiet channel, and how many times as many do for a drill.
_QUIET_FOR_TREES, _QUIET_FOR_NETWORK = 4, 9
_DRILL_WEIGHT = 2


def write_encoder(
    chats: Sequence[ItemChat], engine: Engine, base: Base, output: Path, run: Run
) -> None:
    """Tune the multilingual encoder, and write it with the network that it was tuned with."""
    complete = [chat for chat in chats if chat.complete]
    lessons = [Lesson(chat) for chat in with_variations(complete, engine, _FOR_NETWORK, run.seed)]
    top, network = tune_encoder(base, lessons, run)
    save_top(top, base, output / FILE_NAME)
    network.save(output)


def write_trees(
    chats: Sequence[ItemChat],
    drills: list[ItemChat],
    engine: Engine,
    output: Path,
    seed: int,
    report: Callable[[str], None],
) -> None:
    """Train the reader's trees from nothing. Drills are made-up chats that are shown more often."""
    report("Untangling the chats")
    varied = with_variations([*chats, *drills], engine, _FOR_TREES, seed)
    varied += _when_quiet([*chats, *drills * _DRILL_WEIGHT], _QUIET_FOR_TREES, seed)
    train_reader(varied, ReaderRecipe(seed=seed), report).save(output)


def write_network(
    chats: Sequence[ItemChat],
    drills: list[ItemChat],
    engine: Engine,
    network: Network,
    output: Path,
    run: Run,
) -> None:
    """Go on training a network, on the vectors as they are stored, and on this grouping."""
    encoder = engine.multilingual
    if encoder is None:
        raise UnbraidError(f"The reader's network cannot be trained. {engine.fallback}")
    varied = with_variations([*chats, *drills], engine, _FOR_NETWORK, run.seed + 1)
    varied += _when_quiet([*chats, *drills * _DRILL_WEIGHT], _QUIET_FOR_NETWORK, run.seed)

    def vectors_of(lesson: Lesson) -> tuple[Tensor, Tensor]:
        return as_tensors(encoder.embed([each.titled_text for each in lesson.chat.messages]))

    lessons = [Lesson(chat) for chat in varied]
    fit_network(network, lessons, vectors_of, replace(NETWORK, seed=run.seed), run)
    network.save(output)


def _when_quiet(chats: Sequence[ItemChat], times: int, seed: int) -> list[ItemChat]:
    """The made-up chats as a new or a quiet channel would have them."""
    chance = Random(seed)
    made_up = [chat for chat in chats if chat.conversation_of] * times
    return [in_a_quiet_channel(recombined(chat, "unnamed", chance), chance) for chat in made_up]


def with_variations(
    chats: Sequence[ItemChat], engine: Engine, recombinations: int, seed: int
) -> list[ItemChat]:
    """The chats untangled, and then the other ways in which each could have looked."""
    untangled = _untangled(chats, engine)
    originals = {chat.name: chat for chat in reversed(untangled) if chat.complete}
    varied = []
    for number, (name, chat) in enumerate(sorted(originals.items())):
        chance = Random(f"{seed} {name}")
        if not chat.conversation_of:
            varied.append(as_fragments(chat))
            continue
        varied.append(in_plain_chains(recombined(chat, "flat", chance), chance))
        for turn in range(number, number + recombinations):
            varied += _untangled([recombined(chat, _LAYOUTS[turn % len(_LAYOUTS)], chance)], engine)
    return [chat for chat in (*untangled, *varied) if chat.messages]


def write_adapted_reader(
    start: Reader, chats: Sequence[ItemChat], engine: Engine, output: Path, seed: int
) -> None:
    """Adapt a reader to chats whose items are labelled. With no chats, it is copied."""
    model = start.model
    if chats:
        model = adapt_reader(model, _untangled(chats, engine), seed)
    model.save(output)


def _untangled(chats: Sequence[ItemChat], engine: Engine) -> list[ItemChat]:
    return [replace(chat, placements=tuple(engine.untangle(chat.messages))) for chat in chats]
