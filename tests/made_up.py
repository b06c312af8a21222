"""Made-up chats of any length, with their true links."""

import json
import random
from datetime import UTC, datetime, timedelta

from unbraid.core.engine.grouping import place
from unbraid.core.message import Message

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
SUBJECTS = [
    "printer toner paper tray jam driver",
    "wifi router signal password channel antenna",
    "postgres index query vacuum replica schema",
    "bread flour yeast oven dough crust",
    "bicycle chain brake tyre saddle pedal",
    "invoice tax receipt refund payment ledger",
]


def say(number, seconds, author, text, **rest):
    return Message(str(number), START + timedelta(seconds=seconds), author, text, **rest)


def place_all(messages, rankings):
    """Place a whole channel, given oldest first, from a mapping of ids to rankings."""
    conversation_of, placements = {}, []
    for message in messages:
        placements.append(place(message, rankings.get(message.id), conversation_of))
        conversation_of[message.id] = placements[-1].conversation
    return placements


def tangle(count, seed=0):
    """Three conversations at a time, of two people each.

    Gives the messages and the id of each one's parent.
    """
    rng = random.Random(seed)
    messages, parents, running, seconds = [], {}, {}, 0
    for number in range(count):
        seconds += rng.randint(4, 70)
        slot = rng.randrange(3)
        if slot not in running or rng.random() < 0.12:
            people = [
                f"{rng.choice('bdfgklmnprstvz')}{rng.choice('aeiou')}rin{rng.randrange(40)}x"
                for _ in "ab"
            ]
            subject = rng.choice(SUBJECTS).split()
            text, parents[str(number)] = (
                f"hi, does anyone know about {' '.join(rng.sample(subject, 3))}?",
                str(number),
            )
        else:
            people, subject, parents[str(number)] = running[slot]
            address = f"{people[1]}: " if rng.random() < 0.6 else ""
            text = (
                f"{address}try the {' '.join(rng.sample(subject, 2))} number {rng.randrange(999)}"
            )
        messages.append(say(number, seconds, people[0], text))
        running[slot] = (people[::-1], subject, str(number))
    return messages, parents


def write_tangle(path, count, seed=0, *, labels=("conversation", "parents")):
    messages, parents = tangle(count, seed)
    rows = [
        {"id": m.id, "time": m.time.isoformat(), "author": m.author, "text": m.text}
        for m in messages
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    opener, gold = {}, []
    for key, parent in parents.items():
        opener[key] = opener.get(parent, key)
        known = {"conversation": opener[key], "parents": [parent]}
        gold.append({"id": key} | {name: known[name] for name in labels})
    if labels:
        path.with_suffix(".gold").write_text("".join(json.dumps(row) + "\n" for row in gold))
    return path
