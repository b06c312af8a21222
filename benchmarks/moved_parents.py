"""Which message a moved piece answers: by LDS, or by simpler rules.

python -m benchmarks.moved_parents SET... [--encoder static]

It counts the replies whose true parent is in the conversation that the engine gave them. `moved`
are those that the second look took from the linker's choice. LDS is fitted to the conversation's
last messages and the reply.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from torch.nn.utils.rnn import pad_sequence

from unbraid.core.engine.engine import Engine
from unbraid.core.engine.grouping import place
from unbraid.core.engine.lds import infer_windows
from unbraid.core.engine.ranking import Span
from unbraid.core.engine.windows import WINDOW
from unbraid.trainer.corpus import LabelledChat, read_labelled

RULES = ("engine", "last message", "LDS, weight", "LDS, topics")


def by_lds(engine: Engine, encodings: Sequence[bytes]) -> tuple[int, int]:
    """The positions that the last message has most weight on, and the nearest topics to."""
    encoded = engine.encoder.decode(encodings)
    terms = pad_sequence(encoded.terms.split(encoded.term_count.tolist()), batch_first=True)
    found = infer_windows(terms[None], torch.ones(1, len(terms), dtype=torch.bool))
    scores = torch.stack([found.weights[0, -1, :-1], found.topic_similarity[0, -1, :-1]])
    # A tie goes to the later message.
    by_weight, by_topics = (len(terms) - 2 - scores.flip(1).argmax(1)).tolist()
    return by_weight, by_topics


def outcomes(engine: Engine, chat: LabelledChat) -> Iterator[tuple[bool, list[bool]]]:
    """For each reply, whether it was moved, and whether each of the `RULES` finds its parent."""
    messages = chat.spoken().messages
    ids, encodings = [each.id for each in messages], engine.encode(messages)
    (rankings,) = engine.rank([Span(ids, encodings, 0, len(ids))])
    conversation_of, members = {}, defaultdict(list)
    for at, placement in enumerate(engine.untangle(messages)):
        first = place(messages[at], rankings[at], conversation_of)
        earlier = members[placement.conversation][1 - WINDOW :]
        parents = chat.parents.get(placement.id, ())
        if any(ids[each] in parents for each in earlier):
            chosen = by_lds(engine, [encodings[each] for each in (*earlier, at)])
            guesses = [placement.parent, *(ids[earlier[each]] for each in (-1, *chosen))]
            is_moved = first.conversation != placement.conversation
            yield is_moved, [guess in parents for guess in guesses]
        conversation_of[placement.id] = placement.conversation
        members[placement.conversation].append(at)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--encoder", default="multilingual")
    options = parser.parse_args()
    engine = Engine.load(encoder=options.encoder, device="cpu")
    counts, right = Counter(), Counter()
    for chat in (chat for folder in options.sets for chat in read_labelled(folder)):
        for is_moved, found in outcomes(engine, chat):
            for group in ("all", "moved") if is_moved else ("all",):
                counts[group] += 1
                right.update({(group, rule): hit for rule, hit in zip(RULES, found, strict=True)})
    for group, count in counts.items():
        shares = (f"{rule} {100 * right[group, rule] / count:.1f}" for rule in RULES)
        print(f"{group}, {count:,} replies: {'; '.join(shares)}")


if __name__ == "__main__":
    main()
