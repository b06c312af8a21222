"""`doctor`'s trial of a language model, on a made-up stretch whose items are known."""

import asyncio
import csv
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from importlib.resources import files

from unbraid.adapters.findings import Finding
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.worker.language_model import LanguageModel, Reply
from unbraid.cli.engine import load_engine
from unbraid.cli.language_model import ask_in_parts
from unbraid.core.items import Reader
from unbraid.core.items.llm.stretches import Stretch
from unbraid.core.masking import mask_secrets
from unbraid.core.message import Message

_SUBJECT = "Language model"
_START = datetime(2026, 3, 10, 8, tzinfo=UTC)
# One item is worth about four points, and is too little to tell two readers apart.
_LEEWAY = 5


@dataclass(frozen=True, slots=True)
class Entry:
    """An item as it is scored: where it opens, its status, and the answers that it may quote."""

    opening: str
    status: str
    answers: frozenset[str | None]

    def matches(self, known: "Entry") -> bool:
        """Whether a reader of a digest would be told the right thing."""
        if self.opening != known.opening:
            return False
        if known.status in ("answered", "solved"):
            return self.status in ("answered", "solved") and self.answers <= known.answers
        return self.status == known.status


def trial_chat() -> tuple[list[Message], list[Entry]]:
    """The made-up messages, and their items."""
    lines = (files(__package__) / "trial_chat.tsv").read_text("utf-8").splitlines()
    messages, known = [], []
    for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
        time = _START + timedelta(minutes=int(row["minute"]))
        parent = row["reply_to"] or None
        messages.append(Message(row["id"], time, row["author"], row["text"], reply_to=parent))
        if row["item"]:
            status, *answers = row["item"].split()
            known.append(Entry(row["id"], status, frozenset(answers)))
    return messages, known


def check_language_model(settings: Settings) -> list[Finding]:
    """Score the model beside the learned reader."""
    messages, known = trial_chat()
    engine = load_engine(settings)
    placements = engine.untangle(messages)
    conversations = [placement.conversation for placement in placements]
    stretch = Stretch(messages, conversations, range(len(messages)))
    replies, context = asyncio.run(_ask(stretch, settings))
    last = replies[-1]
    if last.said:
        said = mask_secrets(" ".join(last.said.split()))[:300]
        return [Finding("fail", _SUBJECT, f"it refused the request: {said}")]
    if last.problem:
        return [Finding("fail", _SUBJECT, last.problem)]

    by_model, by_reader = [], []
    for reply in replies:
        for item in reply.review.items or ():
            by_model.append(Entry(item.openings[0], item.status, frozenset([item.outcome])))
    for record in Reader.load(settings.model, engine.multilingual).read(messages, placements):
        answer = record.outcome.message if record.outcome else None
        by_reader.append(Entry(record.opening.message, record.status, frozenset([answer])))
    model_score, reader_score = _score(by_model, known), _score(by_reader, known)
    tokens = sum(reply.tokens for reply in replies)
    scores = (
        f"{settings.llm_model} scores {model_score} of 100 on a made-up chat, "
        f"in {tokens:,} tokens. Unbraid's own reader scores {reader_score}"
    )
    if model_score < reader_score - _LEEWAY:
        return [Finding("fail", _SUBJECT, f"{scores}. Try a larger model, or use none")]
    findings = [Finding("ok", _SUBJECT, scores)]
    if len(replies) > 1:
        advice = f"its context of {context:,} tokens holds only short stretches. Give it 16,000"
        findings.append(Finding("warn", _SUBJECT, advice))
    return findings


async def _ask(stretch: Stretch, settings: Settings) -> tuple[list[Reply], int | None]:
    """The replies up to the first that is of no use, and the context's size if that was learned."""
    replies = []
    async with aclosing(LanguageModel(settings)) as model:
        async for _, reply in ask_in_parts(model, stretch):
            replies.append(reply)
            if reply.problem and not reply.needs_parts:
                break
        return replies, model.room.context


def _score(found: Sequence[Entry], known: Sequence[Entry]) -> int:
    """The F1 of the entries, in percent."""
    right = sum(any(entry.matches(each) for each in known) for entry in found)
    return round(200 * right / (len(found) + len(known)))
