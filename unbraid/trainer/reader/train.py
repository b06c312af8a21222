"""Training a reader, or adapting one, step by step."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from unbraid.core.items.forest import Flags, Floats, Forest, stack
from unbraid.core.items.model import ReaderModel
from unbraid.core.items.wording import Wording, encode
from unbraid.trainer.reader.examples import ChatExamples, Examples
from unbraid.trainer.reader.labels import ItemChat
from unbraid.trainer.reader.trees import TreeSettings, extend_forest, fit_forest
from unbraid.trainer.reader.wording import fit_wording, novel_examples

_VERDICT = TreeSettings(trees=260, leaves=16, learning_rate=0.05)
_RARE_VERDICT = TreeSettings(trees=120, leaves=6, learning_rate=0.04, depth=4)
_SIZES = {
    "opens": TreeSettings(trees=200, leaves=24, learning_rate=0.08),
    "answers": TreeSettings(trees=200, leaves=24, learning_rate=0.07),
    "is_item": _VERDICT,
    "is_ask": _VERDICT,
    "is_news": _RARE_VERDICT,
    "is_settled": _VERDICT,
    "is_solved": _VERDICT,
    "waits_on_asker": _VERDICT,
    "matters": _RARE_VERDICT,
    "must_see": _RARE_VERDICT,
    "in_title": TreeSettings(trees=80, leaves=20, learning_rate=0.12, depth=5),
}
_ADAPTING = TreeSettings(trees=40, leaves=6, learning_rate=0.04, least_leaf=10, depth=4)

# Learns one forest from the examples of the chats, by their numbers. It returns each chat's
# probabilities, for the next step to learn from.
_Learn = Callable[[str, dict[int, Examples]], dict[int, Floats]]


@dataclass(frozen=True)
class ReaderRecipe:
    """How a new reader is trained.

    A step learns from the probabilities that the step before gives on chats that it has not seen,
    as it will get them in use. So those steps are fitted once for each fold, and once on all.
    """

    folds: int = 3
    seed: int = 0
    sizes: dict[str, TreeSettings] = field(default_factory=lambda: _SIZES)


def train_reader(
    chats: Sequence[ItemChat], recipe: ReaderRecipe, report: Callable[[str], None]
) -> ReaderModel:
    """A new reader, from untangled chats. Those of one name are variations of one chat."""
    names = sorted({chat.name for chat in chats})
    fold_of = {name: number % recipe.folds for number, name in enumerate(names)}
    folds = [fold_of[chat.name] for chat in chats]

    report("Learning the wording")
    novel = list(zip(folds, novel_examples(chats), strict=True))
    wording_models = {}
    for left_out in (*range(recipe.folds), None):
        wording_models[left_out] = fit_wording([each for fold, each in novel if fold != left_out])
    steps = [
        ChatExamples(chat, _encode(chat), wording_models[fold])
        for chat, fold in zip(chats, folds, strict=True)
    ]

    forests: dict[str, Forest] = {}

    def learn(name: str, by_chat: dict[int, Examples]) -> dict[int, Floats]:
        report(f"Learning {name}")
        forests[name] = _fit(name, list(by_chat.values()), recipe)
        chances = {}
        for fold in range(recipe.folds if name in ("opens", "answers") else 0):
            seen = [own for number, own in by_chat.items() if folds[number] != fold]
            forest = _fit(name, seen, recipe)
            for number, own in by_chat.items():
                if folds[number] == fold:
                    chances[number] = forest.probability(own.columns)
        return chances

    _run_steps(steps, learn)
    return ReaderModel(wording_models[None], forests)


def adapt_reader(model: ReaderModel, chats: Sequence[ItemChat], seed: int) -> ReaderModel:
    """The reader with more trees, fitted to its mistakes on these untangled chats.

    The models of wording stay as they are, so nothing is learned of anyone's words.
    """
    forests = dict(model.forests)

    def learn(name: str, by_chat: dict[int, Examples]) -> dict[int, Floats]:
        forest = model.forests[name]
        rows, targets = _gather(list(by_chat.values()), forest.features)
        if len(rows) >= 2 * _ADAPTING.least_leaf:
            forests[name] = extend_forest(forest, rows, targets, _ADAPTING, seed)
        return {number: forest.probability(own.columns) for number, own in by_chat.items()}

    _run_steps([ChatExamples(chat, _encode(chat), model.wording) for chat in chats], learn)
    return ReaderModel(model.wording, forests)


def _run_steps(steps: Sequence[ChatExamples], learn: _Learn) -> None:
    opens = learn("opens", {number: step.openings() for number, step in enumerate(steps)})
    pairs = {}
    for number, step in enumerate(steps):
        if found := step.answers(opens[number]):
            pairs[number] = found
    if not pairs:
        return
    answers = learn("answers", pairs)

    remaining: defaultdict[str, dict[int, Examples]] = defaultdict(dict)
    for number, chances in answers.items():
        for name, examples in steps[number].verdicts(chances).items():
            remaining[name][number] = examples
        if title_words := steps[number].title_words():
            remaining["in_title"][number] = title_words
    for name, by_chat in remaining.items():
        learn(name, by_chat)


def _encode(chat: ItemChat) -> Wording:
    return encode(chat.messages)


def _fit(name: str, examples: Sequence[Examples], recipe: ReaderRecipe) -> Forest:
    features = tuple(examples[0].columns)
    rows, targets = _gather(examples, features)
    return fit_forest(features, rows, targets, recipe.sizes[name], recipe.seed)


def _gather(examples: Sequence[Examples], features: tuple[str, ...]) -> tuple[Floats, Flags]:
    rows = [stack(own.columns, features)[own.usable] for own in examples]
    targets = [own.targets[own.usable] for own in examples]
    return np.concatenate(rows), np.concatenate(targets)
