"""What each message is like by itself."""

from typing import get_args

import numpy as np

from unbraid.core.items.alerts import find_recoveries
from unbraid.core.items.cues import Cue, substance
from unbraid.core.items.forest import Columns, Indices
from unbraid.core.items.parsing import ParsedMessage
from unbraid.core.items.timeline import Timeline

# The value of any feature of a message that does not exist: below all real values.
ABSENT = -20.0


def message_features(timeline: Timeline) -> Columns:
    """Each message's cues, shape and placement."""
    rows = [_describe(parsed) for parsed in timeline.parsed]
    table = np.array([list(row.values()) for row in rows], dtype=np.float32)
    columns: Columns = dict(zip(rows[0], table.T, strict=True))
    for cue in get_args(Cue):
        columns[f"cue_{cue}"] = np.array([cue in parsed.cues for parsed in timeline.parsed])
    columns["placement_confidence"] = np.array([each.confidence for each in timeline.placements])
    columns["bot"] = ~timeline.human
    columns["recovered"] = find_recoveries(timeline)
    return columns


def pick(columns: Columns, names: tuple[str, ...], rows: Indices, prefix: str) -> Columns:
    """Some features of other rows, under new names. A row of -1 gives `ABSENT`."""
    return {f"{prefix}_{name}": np.where(rows < 0, ABSENT, columns[name][rows]) for name in names}


def _describe(parsed: ParsedMessage) -> dict[str, float]:
    message = parsed.message
    prose = [sentence for sentence in parsed.sentences if sentence.kind == "prose"]
    questions = [sentence for sentence in prose if sentence.asks]
    asked = sum(substance(sentence.terms) for sentence in questions)
    return {
        "length": len(message.text),
        "substance": parsed.substance,
        "sentences": len(prose),
        "questions": len(questions),
        "asked_substance": asked,
        "told_substance": parsed.substance - asked,
        "starts_asking": bool(prose) and prose[0].asks,
        "ends_asking": bool(prose) and prose[-1].asks,
        "greets": bool(prose) and prose[0].start > 0 and not parsed.directed,
        "quotes": any(sentence.kind == "quote" for sentence in parsed.sentences),
        "has_block": "```" in message.text,
        "has_code": parsed.has_code,
        "has_link": parsed.has_link,
        "directed": parsed.directed,
        "addressees": len(parsed.addressees),
        "native_reply": message.reply_to is not None,
        "in_thread": message.in_thread,
    }
