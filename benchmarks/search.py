"""Score search and suggestions on the labelled items' queries.

    python -m benchmarks.search LABELLED/SET... [--encoder minilm]

A set's chats are searched together. For suggestions, each query is put as a new question twice:
once as the chats are, and once with its item's messages taken out.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import unbraid
from unbraid.core.engine.engine import Engine
from unbraid.core.search import Group, SearchQuery, sure_repeat
from unbraid.core.search.memory import MemorySearch
from unbraid.trainer.reader.labels import find_item_files


def read_set(folder: Path, encoder: str) -> tuple[dict, list[tuple[str, str, set[str]]]]:
    """Each chat's messages and items, and each query with its chat and its labelled messages."""
    chats, queries = {}, []
    for file in find_item_files([folder]):
        messages = unbraid.read_chat(file).messages
        chats[file.stem] = (
            messages,
            unbraid.find_items(unbraid.untangle(messages, encoder=encoder)),
        )
        for label in map(json.loads, file.with_suffix(".items").read_text().splitlines()):
            if label.get("query"):
                queries.append((label["query"], file.stem, {*label["opening"], *label["outcome"]}))
    return chats, queries


def is_right(group: Group, chat: str, labelled: set[str]) -> bool:
    item = group.best.item
    ids = {group.best.message.id, item.opening.message if item else None}
    return group.channel == chat and bool(ids & labelled)


def without_item(chats: dict, chat: str, labelled: set[str]) -> dict:
    messages, items = chats[chat]
    gone = [item for item in items if item.quoted & labelled]
    ids = labelled.union(*(item.messages for item in gone))
    kept = [item for item in items if item not in gone and not item.quoted & ids]
    return {**chats, chat: ([message for message in messages if message.id not in ids], kept)}


class Remembering:
    """The engine, encoding each message once however many searches are built."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self.similarities, self.known = engine, engine.similarities, {}

    def encode(self, messages: list[unbraid.Message]) -> list[bytes]:
        new = [message for message in messages if message not in self.known]
        self.known.update(zip(new, self.engine.encode(new), strict=True))
        return [self.known[message] for message in messages]


def score(folder: Path, engine: Remembering, encoder: str) -> Counter:
    chats, queries = read_set(folder, encoder)
    search, counts = MemorySearch(chats, engine), Counter()
    for text, chat, labelled in queries:
        query = SearchQuery.of_words(text)
        groups = search.groups(query)
        right = [is_right(group, chat, labelled) for group in groups[:5]]
        counts.update(queries=1, top1=any(right[:1]), top5=any(right))
        if suggested := sure_repeat(query, groups):
            counts.update(present=1, right=is_right(suggested, chat, labelled))
        emptied = MemorySearch(without_item(chats, chat, labelled), engine)
        counts["absent"] += sure_repeat(query, emptied.groups(query)) is not None
    return counts


def describe(counts: Counter) -> str:
    made, queries = counts["present"] + counts["absent"], max(1, counts["queries"])
    return (
        f"{queries} queries, top1 {counts['top1'] / queries:.1%}, "
        f"top5 {counts['top5'] / queries:.1%}; {counts['right']} of {made} suggestions are right "
        f"({counts['right'] / max(1, made):.1%}; {counts['absent']} were made without the item), "
        f"and {counts['present'] / queries:.1%} of the queries get one"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--encoder", default="static")
    options = parser.parse_args()
    engine, total = Remembering(Engine.load(encoder=options.encoder)), Counter()
    for folder in options.sets:
        counts = score(folder, engine, options.encoder)
        print(f"{folder.name}: {describe(counts)}", flush=True)
        total += counts
    print(f"all: {describe(total)}")


if __name__ == "__main__":
    main()
