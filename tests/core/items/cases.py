"""The cases of `plain_cases.txt`, and which of them a reader gets wrong."""

import re
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from tests.core.items.chats import chat
from unbraid.core.items import find_items

_STOCK = {
    "ASK": "ana: How do I rotate the deploy key on staging?",
    "FIX": "bo: Run `deployctl keys rotate --env staging` and restart the agent.",
}
_LINE = re.compile(r"(?:\+(?P<pause>\d*) )?(?P<doubted>~ )?(?P<said>.*)")


def read_cases():
    """Each case's lines, by its name."""
    text = Path(__file__).with_name("plain_cases.txt").read_text(encoding="utf-8")
    cases = [block.splitlines() for block in text.split("\n\n")[1:]]
    return {name: lines for name, *lines in cases}


def faults(reader):
    """What the reader finds instead, by the name of each case that it gets wrong."""
    wrong = {}
    for name, lines in read_cases().items():
        conversations = _conversations([line for line in lines if line[0] not in "=?"])
        ids = [message.id for each in conversations for message in each.messages]
        found = [_described(item, ids) for item in find_items(conversations, reader)]
        needed = [line.split()[1:] for line in lines if line[0] == "="]
        allowed = [line.split()[1:] for line in lines if line[0] == "?"]
        rest = [each for each in found if not any(_fits(each, one) for one in allowed)]
        if len(rest) != len(needed) or not all(map(_fits, rest, needed)):
            wrong[name] = found
    return wrong


def _conversations(lines):
    minute, start, rows = -1, 0, []
    for line in map(_LINE.fullmatch, lines):
        minute += int(line["pause"] or 1)
        start = start if line["pause"] is None else minute
        said = _STOCK.get(line["said"], line["said"]).replace("\\n", "\n")
        rows.append((start, said, 0.4 if line["doubted"] else 1.0))
    conversations = []
    for start, own in groupby(rows, lambda row: row[0]):
        _, texts, confidences = zip(*own, strict=True)
        whole = chat(*texts, minute=start)
        pairs = zip(whole.placements, confidences, strict=True)
        placements = tuple(replace(each, confidence=sure) for each, sure in pairs)
        conversations.append(replace(whole, placements=placements))
    return conversations


def _described(item, ids):
    status = {"helpers": "open", "asker": "asker"}.get(item.waiting_on, item.status)
    outcome = [str(ids.index(item.outcome.message))] if item.outcome else []
    return [str(ids.index(item.opening.message)), status, *outcome]


def _fits(found, expected):
    pairs = zip(found, expected, strict=False)
    return len(found) == len(expected) and all(part in wanted.split("|") for part, wanted in pairs)
