"""How often a late answer rejoins its conversation.

python -m benchmarks.late_answers SET... [--encoder static]

Each conversation's first answer is held back until 100 messages of other conversations and two more
hours have passed. It is then placed as it was written, and again with a mention of the asker.
"""

import argparse
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from unbraid.core.engine.engine import Engine
from unbraid.core.message import Message
from unbraid.trainer.corpus import LabelledChat, read_labelled

BEFORE, BETWEEN, PAUSE = 150, 100, timedelta(hours=2)


@dataclass(frozen=True)
class Case:
    history: list[Message]
    answer: Message
    asker: str
    conversation: frozenset[str]


def cases(chat: LabelledChat) -> Iterator[Case]:
    messages, askers, answered = chat.spoken().messages, {}, set()
    for at, message in enumerate(messages):
        label = chat.conversation.get(message.id)
        if (
            label is None
            or label in answered
            or askers.setdefault(label, message.author) == message.author
        ):
            continue
        answered.add(label)
        own = frozenset(id_ for id_, each in chat.conversation.items() if each == label)
        between = [each for each in messages[at:] if each.id not in own][:BETWEEN]
        if len(between) == BETWEEN:
            late = replace(message, time=between[-1].time + PAUSE)
            yield Case([*messages[max(0, at - BEFORE) : at], *between], late, askers[label], own)


def rejoins(engine: Engine, case: Case) -> list[bool]:
    """Whether the answer rejoins its conversation: as written, and with a mention."""
    found = []
    for answer in (case.answer, replace(case.answer, mentions=(case.asker,))):
        found.append(engine.untangle([*case.history, answer])[-1].parent in case.conversation)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--encoder", default="multilingual")
    parser.add_argument("--cases", type=int, default=200, help="the most to draw")
    options = parser.parse_args()
    engine = Engine.load(encoder=options.encoder)
    if engine.encoder.multilingual:
        engine.encoder.multilingual.remember_texts()
    found = [
        case for folder in options.sets for chat in read_labelled(folder) for case in cases(chat)
    ]
    drawn = random.Random(0).sample(found, min(options.cases, len(found)))
    as_written, named = map(sum, zip(*(rejoins(engine, case) for case in drawn), strict=True))
    print(
        f"Of {len(drawn)} late answers, {as_written} rejoin as written, "
        f"and {named} with a mention of the asker"
    )


if __name__ == "__main__":
    main()
