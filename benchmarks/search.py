"""Score search and suggestions on the labelled items' queries.

    python -m benchmarks.search LABELLED/SET... [--encoder static]

A set's chats are searched together. For suggestions, each query is put as a new question twice:
once as the chats are, and once with its item left out of the hits. Some queries on subjects that
no chat has should find nothing.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import unbraid
from unbraid.core.engine.engine import Engine
from unbraid.core.items.ordering import in_channel_order
from unbraid.core.search import Group, SearchQuery, sure_repeat
from unbraid.core.search.memory import MemorySearch
from unbraid.core.search.repeats import may_answer
from unbraid.trainer.reader.labels import find_item_files

ELSEWHERE = (
    "sourdough recipe",
    "who won the world cup final",
    "how do I train my puppy to sit",
    "best hiking trails in norway",
    "symptoms of the flu in children",
    "mortgage interest rates",
    "wedding dress alterations",
    "growing tomatoes on a balcony",
    "guitar chords for beginners",
    "history of the roman empire",
    "car makes noise when braking",
    "Wie backe ich einen Apfelkuchen",
    "vuelos baratos a Lima en verano",
    "как научиться плавать",
    "猫の餌 おすすめ",
    "xylophone",
    "giraffe",
    "volcano",
    "asdfgh",
    "qwxzzy",
)


def read_set(folder: Path, encoder: str) -> tuple[dict, list[tuple[str, str, set[str]]]]:
    """Each chat as a search takes it, and each query with its chat and its labelled messages."""
    chats, queries = {}, []
    for file in find_item_files([folder]):
        conversations = unbraid.untangle(unbraid.read_chat(file).messages, encoder=encoder)
        items = unbraid.find_items(conversations, encoder=encoder)
        chats[file.stem] = (*in_channel_order(conversations), items)
        for label in map(json.loads, file.with_suffix(".items").read_text().splitlines()):
            if label.get("query"):
                queries.append((label["query"], file.stem, {*label["opening"], *label["outcome"]}))
    return chats, queries


def is_right(group: Group, chat: str, labelled: set[str]) -> bool:
    item = group.best.item
    ids = {group.best.message.id, item.opening.message if item else None}
    return group.channel == chat and bool(ids & labelled)


def without_item(groups: list[Group], chat: str, labelled: set[str]) -> list[Group]:
    """As the bot leaves out the question that it is asked about, with all of its item."""
    others = []
    for group in groups:
        item = group.best.item
        held = {*item.messages, *item.quoted} if item else {group.best.message.id}
        if group.channel != chat or not held & labelled:
            others.append(group)
    return others


def score(folder: Path, engine: Engine, encoder: str) -> Counter:
    chats, queries = read_set(folder, encoder)
    search, counts = MemorySearch(chats, engine), Counter()
    for text, chat, labelled in queries:
        query = SearchQuery.of_words(text)
        groups = search.groups(query, limit=20)
        right = [is_right(group, chat, labelled) for group in groups[:5]]
        counts.update(queries=1, top1=any(right[:1]), top5=any(right))
        if suggested := sure_repeat(query, groups):
            counts.update(present=1, right=is_right(suggested, chat, labelled))
        counts["absent"] += sure_repeat(query, without_item(groups, chat, labelled)) is not None
        earlier = list(filter(may_answer, groups))[:3]
        counts["earlier"] += any(is_right(group, chat, labelled) for group in earlier)
    for text in ELSEWHERE:
        counts.update(elsewhere=1, nothing=not search.find(text))
    return counts


def describe(counts: Counter) -> str:
    made, queries = counts["present"] + counts["absent"], max(1, counts["queries"])
    return (
        f"{queries} queries, top1 {counts['top1'] / queries:.1%}, "
        f"top5 {counts['top5'] / queries:.1%}; {counts['right']} of {made} suggestions are right "
        f"({counts['right'] / max(1, made):.1%}; {counts['absent']} were made without the item), "
        f"and {counts['present'] / queries:.1%} of the queries get one; "
        f"'Asked before?' shows the item for {counts['earlier'] / queries:.1%}; "
        f"{counts['nothing'] / counts['elsewhere']:.1%} of those on other subjects find nothing"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--encoder", default="multilingual")
    options = parser.parse_args()
    engine, total = Engine.load(encoder=options.encoder), Counter()
    for folder in options.sets:
        counts = score(folder, engine, options.encoder)
        print(f"{folder.name}: {describe(counts)}", flush=True)
        total += counts
    print(f"all: {describe(total)}")


if __name__ == "__main__":
    main()
