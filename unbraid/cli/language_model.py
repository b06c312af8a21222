"""The language model at the terminal: reviewing a saved chat."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass

import typer
from rich.console import Console
from rich.progress import Progress

from unbraid.bot.runtime.settings import Settings
from unbraid.bot.worker.endpoint import EndpointError
from unbraid.bot.worker.language_model import LanguageModel, Reply
from unbraid.core.errors import UnbraidError
from unbraid.core.items import Item, ItemRecord, quote_item, with_model_words
from unbraid.core.items.llm.prompt import Prompt
from unbraid.core.items.llm.reviews import Review
from unbraid.core.items.llm.stretches import Stretch, cut_stretches
from unbraid.core.items.status import decide_items
from unbraid.core.message import Message, Placement
from unbraid.core.words import count


@dataclass(frozen=True, slots=True)
class ReadChat:
    """A channel's messages and their placements, with the learned reader's records."""

    messages: Sequence[Message]
    placements: Sequence[Placement]
    records: Sequence[ItemRecord]


def review_chats(chats: Sequence[ReadChat], settings: Settings) -> list[list[Item]]:
    """Say what they will cost together, and give each one's items as the model reviews them."""
    stretches = []
    for number, chat in enumerate(chats):
        stretches += [(number, each) for each in cut_stretches(chat.messages, chat.placements)]
    _announce([stretch for _, stretch in stretches], settings)
    replies = asyncio.run(_ask_all(stretches, chats, settings))

    reviews: list[list[Review]] = [[] for _ in chats]
    total = left = sum(len(stretch.own) for _, stretch in stretches)
    problems = []
    for number, reply in replies:
        if not reply.problem:
            reviews[number].append(reply.review)
            left -= len(reply.review.own)
        elif not reply.needs_parts:
            problems.append(reply.problem)
    for problem, times in Counter(problems).items():
        _say(f"{count(times, 'answer')} of the language model went unused. {problem}.")
    _say(f"The language model took {sum(reply.tokens for _, reply in replies):,} tokens.")
    if left:
        _say(f"Unbraid's own reader did {left:,} of the {count(total, 'message')}.")
    return list(map(_items, chats, reviews))


def _announce(stretches: Sequence[Stretch], settings: Settings) -> None:
    tokens = sum(Prompt.of(stretch).total_tokens for stretch in stretches)
    if tokens > settings.llm_daily_tokens:
        raise UnbraidError(
            f"--llm would take about {tokens:,} tokens, of the {settings.llm_daily_tokens:,} "
            "allowed. Choose a period with --since, or raise UNBRAID_LLM_DAILY_TOKENS."
        )
    _say(
        f"Sending {count(len(stretches), 'request')} to {settings.llm_model}: "
        f"about {tokens:,} tokens, and more if it thinks."
    )


def _items(chat: ReadChat, reviews: Sequence[Review]) -> list[Item]:
    by_id = {message.id: message for message in chat.messages}
    by_version = {review.version: review for review in reviews}
    items = []
    for record in decide_items(chat.records, by_id, chat.placements, reviews):
        review = by_version.get(record.review or "")
        items.append(with_model_words(quote_item(record, by_id), review))
    return items


async def ask_in_parts(
    model: LanguageModel, stretch: Stretch
) -> AsyncIterator[tuple[Stretch, Reply]]:
    """Each request that a stretch takes, with the part that it was about."""
    waiting = [stretch]
    while waiting:
        part, *rest = model.parts(waiting.pop(0))
        waiting = rest + waiting
        reply = await model.review(part)
        if reply.needs_parts:
            waiting.insert(0, part)
        yield part, reply


async def _ask_all(
    stretches: Sequence[tuple[int, Stretch]], chats: Sequence[ReadChat], settings: Settings
) -> list[tuple[int, Reply]]:
    """Each stretch and each reply comes with the number of its chat."""
    console = Console(stderr=True)
    bar = Progress(
        console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    )
    replies, spent = [], 0
    async with aclosing(LanguageModel(settings)) as model:
        try:
            with bar:
                for number, stretch in bar.track(stretches, description="Asking the model"):
                    if spent >= settings.llm_daily_tokens:
                        _say("UNBRAID_LLM_DAILY_TOKENS is used up.")
                        break
                    async for part, reply in ask_in_parts(model, stretch):
                        held = model.hold_against(reply, part, chats[number].records)
                        replies.append((number, held))
                        spent += reply.tokens
        except EndpointError as error:
            _say(f"The language model failed. {error}.")
    return replies


def _say(text: str) -> None:
    typer.echo(f"unbraid: {text}", err=True)
