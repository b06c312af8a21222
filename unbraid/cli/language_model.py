"""The language model at the terminal: reviewing a saved chat."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing

import typer
from rich.console import Console
from rich.progress import Progress

from unbraid.bot.runtime.settings import Settings
from unbraid.bot.worker.endpoint import EndpointError
from unbraid.bot.worker.language_model import LanguageModel, Reply
from unbraid.core.errors import UnbraidError
from unbraid.core.items import ItemRecord
from unbraid.core.items.llm.prompt import Prompt
from unbraid.core.items.llm.reviews import Review
from unbraid.core.items.llm.stretches import Stretch, cut_stretches
from unbraid.core.message import Message, Placement
from unbraid.core.words import count


def review_chat(
    messages: Sequence[Message],
    placements: Sequence[Placement],
    records: Sequence[ItemRecord],
    settings: Settings,
) -> list[Review]:
    """Say what it will cost, and give the reviews that hold up beside the reader's `records`."""
    stretches = cut_stretches(messages, placements)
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
    total = sum(len(stretch.own) for stretch in stretches)
    replies = asyncio.run(_ask_all(stretches, records, settings))
    answers = [reply for reply in replies if not reply.needs_parts]
    for problem in dict.fromkeys(reply.problem for reply in answers if reply.problem):
        _say(f"An answer of the language model was not used. {problem}.")
    reviews = [reply.review for reply in answers if not reply.problem]
    _say(f"The language model took {sum(reply.tokens for reply in replies):,} tokens.")
    if left := total - sum(len(review.own) for review in reviews):
        _say(f"Unbraid's own reader did {left:,} of the {count(total, 'message')}.")
    return reviews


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
    stretches: Sequence[Stretch], records: Sequence[ItemRecord], settings: Settings
) -> list[Reply]:
    console = Console(stderr=True)
    bar = Progress(
        console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    )
    replies, spent = [], 0
    async with aclosing(LanguageModel(settings)) as model:
        try:
            with bar:
                for stretch in bar.track(stretches, description="Asking the language model"):
                    if spent >= settings.llm_daily_tokens:
                        _say("UNBRAID_LLM_DAILY_TOKENS is used up.")
                        break
                    async for part, reply in ask_in_parts(model, stretch):
                        replies.append(model.hold_against(reply, part, records))
                        spent += reply.tokens
        except EndpointError as error:
            _say(f"The language model failed. {error}.")
    return replies


def _say(text: str) -> None:
    typer.echo(f"unbraid: {text}", err=True)
