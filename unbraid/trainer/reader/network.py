"""Training the reader's network on vectors that stay as they are."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import torch
from numpy.random import Generator
from torch import Tensor

from unbraid.core.items.attention import Network
from unbraid.core.items.forest import Indices
from unbraid.trainer.fit import FitSettings, fit
from unbraid.trainer.reader.lessons import Lesson
from unbraid.trainer.run import Run

_BATCH_ROWS = 24
_BATCHES_A_STEP = 3
# An epoch shows one variation of a real chat, and one in so many of a made-up channel's.
_MADE_UP_STEP = 3

_Batch = tuple[Lesson, Indices]


def draw_lessons(lessons: Sequence[Lesson], random: Generator) -> Iterator[Lesson]:
    """One epoch's lessons."""
    variations = defaultdict(list)
    for lesson in lessons:
        variations[lesson.chat.name].append(lesson)
    for own in variations.values():
        showings = -(-len(own) // _MADE_UP_STEP) if own[0].chat.conversation_of else 1
        for number in random.permutation(len(own))[:showings]:
            yield own[number]


def fit_network(
    network: Network,
    lessons: Sequence[Lesson],
    vectors_of: Callable[[Lesson], tuple[Tensor, Tensor]],
    settings: FitSettings,
    run: Run,
) -> None:
    """Train in place, given each lesson's meanings and roles."""
    vectors = {lesson: vectors_of(lesson) for lesson in lessons}

    def steps(random: Generator) -> list[list[_Batch]]:
        batches = []
        for lesson in draw_lessons(lessons, random):
            for foci in lesson.by_length(lesson.choose_foci(random), _BATCH_ROWS):
                batches.append((lesson, foci))
        order = random.permutation(len(batches))
        count = -(-len(batches) // _BATCHES_A_STEP)
        return [[batches[at] for at in order[step::count]] for step in range(count)]

    def loss(step: list[_Batch]) -> Tensor:
        with run.reduced_precision():
            losses = [lesson.loss(network, foci, *vectors[lesson]) for lesson, foci in step]
        return torch.stack(losses).sum() / (_BATCHES_A_STEP * _BATCH_ROWS)

    fit(network, settings, batches=steps, loss=loss, title="The network", quiet=run.quiet)
