"""How often a reply link joins a labelled question to a labelled answer, and how many it reaches.

    python -m benchmarks.reply_links LABELLED/SET... [--encoder static]

Native replies are hidden. Each message is placed and read as the bot does when it arrives: with
none after it. No rate limit is applied.
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import unbraid
from unbraid.core.engine.engine import Engine
from unbraid.core.items import Reader, deserves_reply_link
from unbraid.core.items.links import MIN_DISTANCE
from unbraid.trainer.reader.labels import ItemChat, find_item_files, read_item_chat

_MESSAGES_READ = 400


def links_made(messages: list[unbraid.Message], encoder: str, reader: Reader) -> dict[str, str]:
    """The answer that each question is linked to."""
    stream = unbraid.Stream(encoder=encoder)
    placed, links = {}, {}
    for count, message in enumerate(messages, 1):
        placed.update((placement.id, placement) for placement in stream.add(message))
        if placed[message.id].parent is None:
            continue
        recent = messages[max(0, count - _MESSAGES_READ) : count]
        placements = [placed[each.id] for each in recent]
        for record in reader.read(recent, placements, only={placements[-1].conversation}):
            is_new = record.outcome and record.outcome.message == message.id
            if is_new and deserves_reply_link(record, recent, placements):
                links.setdefault(record.opening.message, message.id)
    return links


def score(chat: ItemChat, encoder: str, reader: Reader) -> Counter:
    messages = [replace(each, reply_to=None) for each in chat.messages if not each.system]
    positions = {message.id: position for position, message in enumerate(messages)}
    links = links_made(messages, encoder, reader)
    counts = Counter(links=len(links))
    for label in chat.labels:
        if label.kind != "ask":
            continue
        asked = [positions[opening] for opening in label.opening]
        far = []
        for answer in label.outcome:
            answered = positions[answer]
            distance = min((answered - at for at in asked if at < answered), default=0)
            if messages[answered].author != messages[asked[0]].author and distance >= MIN_DISTANCE:
                far.append(answer)
        linked = [links[opening] for opening in label.opening if opening in links]
        counts["to a question"] += len(linked)
        counts["right"] += sum(answer in label.outcome for answer in linked)
        counts["far answers"] += len(far)
        counts["far questions"] += bool(far)
        counts["covered"] += any(answer in far for answer in linked)
    return counts


def describe(counts: Counter) -> str:
    def share(part: str, whole: str) -> str:
        return f"{counts[part] / max(1, counts[whole]):.1%} of {counts[whole]}"

    return (
        f"right {share('right', 'links')} links ({share('to a question', 'links')} from a labelled "
        f"question); covers {share('covered', 'far answers')} far answers, and "
        f"{share('covered', 'far questions')} questions that have one"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--encoder", default="multilingual")
    options = parser.parse_args()
    tuned = Engine.load(encoder=options.encoder).multilingual
    if tuned:
        tuned.remember_texts()
    reader = Reader.load(encoder=tuned)
    total = Counter()
    for folder in options.sets:
        chats = map(read_item_chat, find_item_files([folder]))
        counts = sum((score(chat, options.encoder, reader) for chat in chats), Counter())
        print(f"{folder.name}: {describe(counts)}", flush=True)
        total += counts
    print(f"all: {describe(total)}")


if __name__ == "__main__":
    main()
