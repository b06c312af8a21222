"""How often a reply link would point into the right conversation, at each threshold.

    python -m benchmarks.reply_links CHATS/ubuntu-dev CHATS/irc-other

Each message is placed as the bot places it when it arrives: from the messages before it, with none
after. With --hindsight the whole chat is untangled at once, which is far quicker. No rate limit is
applied.
"""

import argparse
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.reference_chats import ReferenceChat, read_set
from tests.made_up import place_all
from unbraid.core.engine.engine import Engine
from unbraid.core.engine.ranking import Span
from unbraid.core.items import deserves_reply_link
from unbraid.core.items.links import MIN_CONFIDENCE
from unbraid.core.message import Message, Placement

THRESHOLDS = sorted({0.5, 0.7, 0.8, 0.9, 0.95, 0.98, MIN_CONFIDENCE})


@dataclass(frozen=True)
class Link:
    confidence: float
    right_conversation: bool
    right_parent: bool | None


def on_arrival(engine: Engine, spoken: list[Message], first: int) -> list[Placement]:
    """From `first` on, each message is ranked as the channel's latest."""
    encodings = engine.encode(spoken)
    bounds = [(0, first), *((at, at + 1) for at in range(first, len(spoken)))]
    spans = [Span(spoken[:stop], encodings[:stop], start, stop) for start, stop in bounds]
    rankings = [ranking for found in engine.rank(spans) for ranking in found]
    return place_all(
        spoken, {message.id: ranking for message, ranking in zip(spoken, rankings, strict=True)}
    )


def links(chat: ReferenceChat, engine: Engine, *, hindsight: bool) -> Iterator[Link]:
    """Every link that a threshold of zero would post."""
    spoken = [each for each in chat.messages if not each.system]
    position = {each.id: at for at, each in enumerate(spoken)}

    def linked(message: Message, placement: Placement) -> bool:
        if placement.parent not in position:
            return False
        at = position[placement.parent]
        return deserves_reply_link(
            message, placement, spoken[at], position[message.id] - at, threshold=0
        )

    knows_parents = any(chat.parents_of.values())
    first = next(at for at, each in enumerate(spoken) if each.id in chat.conversation_of)
    placements = engine.untangle(spoken) if hindsight else on_arrival(engine, spoken, first)
    for message, placement in zip(spoken, placements, strict=True):
        if message.id in chat.conversation_of and linked(message, placement):
            right_parent = placement.parent in chat.parents_of[message.id]
            # A parent from before the labels begin has no conversation; it counts only if it is the
            # labelled parent.
            same = chat.conversation_of.get(placement.parent) == chat.conversation_of[message.id]
            yield Link(
                placement.confidence, same or right_parent, right_parent if knows_parents else None
            )


def lower_bound(right: int, total: int, z: float = 1.645) -> float:
    """Wilson's, one-sided at 95%."""
    share = right / total
    spread = z * math.sqrt(share * (1 - share) / total + z**2 / (4 * total**2))
    return (share + z**2 / (2 * total) - spread) / (1 + z**2 / total)


def report(name: str, found: list[Link], messages: int) -> None:
    print(
        f"\n{name}: {messages} messages\n"
        "threshold  links  right conversation  at least  right parent"
    )
    for threshold in THRESHOLDS:
        kept = [each for each in found if each.confidence >= threshold]
        row = f"{'*' if threshold == MIN_CONFIDENCE else ' '}{threshold:8.2f}  {len(kept):5}"
        if kept:
            right = sum(each.right_conversation for each in kept)
            row += f"  {right / len(kept):18.1%}  {lower_bound(right, len(kept)):8.1%}"
        if parents := [each.right_parent for each in kept if each.right_parent is not None]:
            row += f"  {sum(parents) / len(parents):12.1%}"
        print(row)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--hindsight", action="store_true")
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    engine = Engine.load(device="cpu", model=options.model)
    pooled: list[Link] = []
    total = 0
    for folder in options.sets:
        chats = list(read_set(folder))
        if not chats:
            parser.error(f"{folder} has no chats")
        found = [
            link for chat in chats for link in links(chat, engine, hindsight=options.hindsight)
        ]
        messages = sum(len(chat.conversation_of) for chat in chats)
        report(folder.name, found, messages)
        pooled, total = pooled + found, total + messages
    report("together", pooled, total)


if __name__ == "__main__":
    main()
