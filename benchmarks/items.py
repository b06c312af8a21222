"""Score the reader against labelled items, and time it beside the engine.

    python -m benchmarks.items LABELLED/SET... [--encoder static] [--proposals TRAINING_DATA]

docs/summaries.md defines the figures.
"""

import argparse
import re
import time
from collections import Counter
from pathlib import Path

import unbraid
from benchmarks.calibration import mean_gap
from unbraid.trainer.reader.labels import ItemChat, ItemLabel, find_item_files, read_item_chat
from unbraid.trainer.reader.proposals import read_proposals

_TITLE_TERM = re.compile(r"([a-z0-9]{3,5})[a-z0-9]*|(?=([\u3040-\u9fff]{2}))")


class Score:
    """The counts over some chats."""

    def __init__(self) -> None:
        self.counts = Counter()
        self.confidences: list[float] = []
        self.truths: list[bool] = []

    def add(self, chat: ItemChat, items: list[unbraid.Item]) -> None:
        """The most important of the items that open in a label is that label's."""
        counts = self.counts
        counts.update(items=len(items), labels=len(chat.labels))
        counts.update(f"given {item.status}" for item in items)
        counts.update(f"labelled {label.status}" for label in chat.labels)
        counts["musts"] += sum(label.importance == 3 for label in chat.labels)
        free = list(chat.labels)
        for rank, item in enumerate(sorted(items, key=lambda item: -item.importance)):
            label = next((each for each in free if item.opening.message in each.opening), None)
            self.confidences.append(item.confidence)
            self.truths.append(label is not None and item.status == (label.status or "discussion"))
            if label:
                free.remove(label)
                counts["musts first"] += label.importance == 3 and rank < len(chat.labels) / 4
                self._add_pair(item, label)

    def _add_pair(self, item: unbraid.Item, label: ItemLabel) -> None:
        counts = self.counts
        counts["found"] += 1
        counts[f"agreed {item.status}"] += item.status == label.status
        given, wanted = _title_terms(item.title), _title_terms(label.title)
        counts["title"] += 2 * len(given & wanted) / max(1, len(given) + len(wanted))
        if not label.settled:
            counts["right"] += (item.status == "unanswered") == (label.kind == "ask")
        elif item.status in ("answered", "solved"):
            is_answer = bool(item.outcome) and item.outcome.message in label.outcome
            counts.update({"quotes": 1, "right quotes": is_answer, "right": is_answer})

    def figures(self) -> str:
        counts = self.counts

        def f1(status: str) -> tuple[float, float]:
            both = counts[f"given {status}"] + counts[f"labelled {status}"]
            return 2 * counts[f"agreed {status}"], both

        shares = {
            "entry_f1": (2 * counts["right"], counts["items"] + counts["labels"]),
            "found": (counts["found"], counts["labels"]),
            "open_precision": (counts["agreed unanswered"], counts["given unanswered"]),
            "open_f1": f1("unanswered"),
            "solved_f1": f1("solved"),
            "quote": (counts["right quotes"], counts["quotes"]),
            "title": (counts["title"], counts["found"]),
            "must_see": (counts["musts first"], counts["musts"]),
        }
        words = [
            f"{name} {100 * part / max(1, whole):.1f}" for name, (part, whole) in shares.items()
        ]
        error = mean_gap(self.confidences, self.truths)
        return f"{counts['labels']} labels, {', '.join(words)}, calibration error {error:.3f}"


def _title_terms(title: str) -> set[str]:
    return {stem or pair for stem, pair in _TITLE_TERM.findall(title.lower())}


def _read(chat: ItemChat, encoder: str, seconds: Counter) -> list[unbraid.Item]:
    start = time.process_time()
    conversations = unbraid.untangle(chat.messages, encoder=encoder)
    middle = time.process_time()
    items = unbraid.find_items(conversations, encoder=encoder)
    seconds.update(untangling=middle - start, reading=time.process_time() - middle)
    return items


def _report_proposals(folder: Path, encoder: str) -> None:
    counts = Counter()
    for chat in read_proposals(folder, "test"):
        [label] = chat.labels
        items = _read(chat, encoder, Counter())
        item = next((each for each in items if each.opening.message in label.opening), None)
        quote = "not listed" if item is None else "nothing" if item.outcome is None else "another"
        if item and item.outcome and item.outcome.message in label.outcome:
            quote = "the decision"
        counts["decided" if label.outcome else "undecided", quote] += 1
    for (kind, quote), number in sorted(counts.items()):
        print(f"proposals, {kind}: {quote}: {number}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--encoder", default="multilingual")
    parser.add_argument("--proposals", type=Path, help="the folder that holds train/")
    options = parser.parse_args()
    total, seconds = Score(), Counter()
    _read(read_item_chat(find_item_files(options.sets)[0]), options.encoder, Counter())  # Loads.
    for folder in options.sets:
        score = Score()
        for chat in map(read_item_chat, find_item_files([folder])):
            items = _read(chat, options.encoder, seconds)
            score.add(chat, items)
            total.add(chat, items)
        print(f"{folder.name}: {score.figures()}")
    print(f"all: {total.figures()}")
    print(", ".join(f"{step} {spent:.1f} s" for step, spent in seconds.items()))
    if options.proposals:
        _report_proposals(options.proposals, options.encoder)


if __name__ == "__main__":
    main()
