"""Score statuses and titles against the model-labelled conversations in summary_labels.tsv.

    python benchmarks/summaries.py CHATS              # on the reference conversations
    python benchmarks/summaries.py CHATS --engine     # on the engine's own
    python benchmarks/summaries.py CHATS --draw 4     # the ids drawn for a round, to label them

CHATS holds a folder of labelled chats for each set in `QUOTAS`, and ubuntu-test.
docs/summaries.md defines the labels.
"""

import argparse
import csv
import hashlib
import time
from collections import Counter
from collections.abc import Container, Iterator
from pathlib import Path

from reference_chats import ReferenceChat, read_set

from unbraid.core.engine.grouping import conversations
from unbraid.core.items import Summary, summarize
from unbraid.core.message import Conversation

LABELS = Path(__file__).with_name("summary_labels.tsv")
QUOTAS = {
    "ubuntu-dev": 40,
    "irc-other": 12,
    "slack-help": 20,
    "slack-threads": 14,
    "slack-japanese": 14,
    "zulip-topics": 20,
    "discord-replies": 20,
    "forum-replies": 10,
}


def digest(text: str) -> int:
    return int(hashlib.sha256(text.encode()).hexdigest(), 16)


def draw(
    chats: list[ReferenceChat], quota: int, thirds: set[int], spent: Container[tuple[str, str]] = ()
) -> Iterator[tuple[ReferenceChat, Conversation]]:
    """A hash puts each conversation in a third; the rules were tuned on third 0.

    Up to half of a quota goes to conversations of one author and 40 characters or more, since unanswered questions are
    mostly there. The rest have several authors.
    """
    hashed = [
        (digest(f"{chat.name}/{each.id}"), chat, each)
        for chat in chats
        for each in chat.conversations()
    ]
    alone, several = [], []
    for value, chat, each in sorted(hashed, key=lambda row: row[0]):
        if value % 3 not in thirds or (chat.name, each.id) in spent:
            continue
        if len({message.author for message in each.messages}) > 1:
            several.append((chat, each))
        elif sum(len(message.text) for message in each.messages) >= 40:
            alone.append((chat, each))
    yield from [*alone[: quota // 2], *several][:quota]


def drawn(
    sets: dict[str, list[ReferenceChat]], round_: int
) -> Iterator[tuple[ReferenceChat, Conversation]]:
    """Rounds 1 and 2 draw on those thirds. Later rounds take what is left of both, and ubuntu-test for ubuntu-dev."""
    spent = {
        (chat.name, each.id) for earlier in range(1, round_) for chat, each in drawn(sets, earlier)
    }
    count = 0
    for name, quota in QUOTAS.items():
        if round_ <= 2:
            found = list(draw(sets[name], quota, {round_}, spent))
        elif name == "ubuntu-dev":
            found = list(draw(sets["ubuntu-test"], quota, {0, 1, 2}, spent))
        else:
            found = list(draw(sets[name], quota, {1, 2}, spent))
        spent |= {(chat.name, each.id) for chat, each in found}
        count += len(found)
        yield from found
    # A set that has run out is made up from the one that has most left.
    yield from draw(sets["ubuntu-test"], sum(QUOTAS.values()) - count, {0, 1, 2}, spent)


def summaries_by_message(
    chats: list[ReferenceChat], *, engine: bool
) -> dict[tuple[str, str], Summary]:
    if engine:
        from unbraid.core.engine.engine import Engine

        untangle = Engine.load(device="cpu").untangle
        grouped = [conversations(chat.messages, untangle(chat.messages)) for chat in chats]
    else:
        grouped = [chat.conversations() for chat in chats]
    started = time.process_time()
    summaries = [summarize(each) for each in grouped]
    count = sum(len(each.messages) for channel in grouped for each in channel)
    print(f"summarized {count} messages at {count / (time.process_time() - started):.0f} a second")
    return {
        (chat.name, message.id): summary
        for chat, channel, found in zip(chats, grouped, summaries, strict=True)
        for conversation, summary in zip(channel, found, strict=True)
        for message in conversation.messages
    }


def title_key(title: str) -> str:
    """A title is someone's words, so the labels hold a hash of the one that was judged."""
    return f"{digest(title):064x}"[:8]


def report(
    rows: list[dict[str, str]], found: dict[tuple[str, str], Summary], *, titles: bool
) -> None:
    pairs = [(row, found[row["chat"], row["message"]]) for row in rows]
    counts = Counter(
        (row["label"] == "unanswered", summary.status == "unanswered") for row, summary in pairs
    )
    hits = counts[True, True]
    print(f"{len(rows)} conversations: {dict(Counter(row['label'] for row in rows))}")
    print(f"unanswered precision {share(hits, hits + counts[False, True])}")
    print(f"unanswered recall    {share(hits, hits + counts[True, False])}")
    for name, is_noise in (("noise not listed    ", True), ("the rest listed     ", False)):
        agreed = [
            summary.noise == is_noise
            for row, summary in pairs
            if (row["label"] == "noise") == is_noise
        ]
        print(name, share(sum(agreed), len(agreed)))
    if titles:
        listed = [(row, summary) for row, summary in pairs if not summary.noise]
        judged = [
            row["title_ok"] for row, summary in listed if row["title"] == title_key(summary.title)
        ]
        print(
            f"titles on the subject {share(judged.count('yes'), len(listed))}, {len(listed) - len(judged)} unjudged"
        )


def share(part: int, whole: int) -> str:
    return f"{100 * part / max(whole, 1):.1f}% ({part}/{whole})"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("chats", type=Path)
    parser.add_argument("--engine", action="store_true")
    parser.add_argument("--draw", type=int, choices=(1, 2, 3, 4))
    options = parser.parse_args()
    sets = {name: list(read_set(options.chats / name)) for name in (*QUOTAS, "ubuntu-test")}
    if missing := [name for name, chats in sets.items() if not chats]:
        parser.error(f"{options.chats} has no chats in: {', '.join(missing)}")
    if options.draw:
        for chat, conversation in drawn(sets, options.draw):
            print(chat.name, conversation.id, sep="\t")
        return
    with LABELS.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    found = summaries_by_message(
        [chat for chats in sets.values() for chat in chats], engine=options.engine
    )
    last = max(row["round"] for row in rows)
    for round_ in sorted({row["round"] for row in rows}):
        print(
            f"\nround {round_}, model-labelled,",
            "held out" if round_ == last else "no longer held out",
        )
        report(
            [row for row in rows if row["round"] == round_],
            found,
            titles=round_ == last and not options.engine,
        )


if __name__ == "__main__":
    main()
