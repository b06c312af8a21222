"""The language model at the terminal: reading a saved chat, and `doctor`'s trial call."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing

import typer
from rich.console import Console
from rich.progress import Progress

from unbraid.adapters.findings import Finding
from unbraid.bot.contract.times import now
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.worker.language_model import EndpointError, LanguageModel, Reply
from unbraid.core.errors import UnbraidError
from unbraid.core.items.llm.prompt import estimate_tokens
from unbraid.core.items.llm.reviews import Review
from unbraid.core.items.llm.stretches import Stretch, cut_stretches
from unbraid.core.masking import mask_secrets
from unbraid.core.message import Message, Placement
from unbraid.core.words import count

_SUBJECT = "Language model"


def read_with_model(
    messages: Sequence[Message], placements: Sequence[Placement], settings: Settings
) -> list[Review]:
    """Say what it will cost, and then have every stretch read."""
    stretches = cut_stretches(messages, placements)
    tokens = sum(map(estimate_tokens, stretches))
    if tokens > settings.llm_daily_tokens:
        raise UnbraidError(
            f"--llm would take about {tokens:,} tokens, of the {settings.llm_daily_tokens:,} "
            "allowed. Choose a period with --since, or raise UNBRAID_LLM_DAILY_TOKENS."
        )
    _say(
        f"Sending {count(len(stretches), 'request')} to {settings.llm_model}: "
        f"about {tokens:,} tokens, and more if it thinks."
    )
    replies = asyncio.run(_read_all(stretches, settings))
    for problem in dict.fromkeys(reply.problem for reply in replies if reply.problem):
        _say(f"An answer of the language model was not used. {problem}.")
    reviews = [reply.review for reply in replies if not reply.problem]
    _say(f"The language model took {sum(reply.tokens for reply in replies):,} tokens.")
    if unread := len(stretches) - len(reviews):
        _say(f"Unbraid's own reader did {unread} of the {len(stretches)} parts.")
    return reviews


async def _read_all(stretches: Sequence[Stretch], settings: Settings) -> list[Reply]:
    console, replies = Console(stderr=True), list[Reply]()
    bar = Progress(
        console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    )
    async with aclosing(LanguageModel(settings)) as model:
        with bar:
            for stretch in bar.track(stretches, description="Asking the language model"):
                if sum(reply.tokens for reply in replies) >= settings.llm_daily_tokens:
                    _say("UNBRAID_LLM_DAILY_TOKENS is used up.")
                    break
                try:
                    replies.append(await model.read(stretch))
                except EndpointError as error:
                    _say(f"The language model failed. {error}.")
                    break
    return replies


def _say(text: str) -> None:
    typer.echo(f"unbraid: {text}", err=True)


def check_language_model(settings: Settings) -> list[Finding]:
    """Make one real call, about a made-up exchange."""
    exchange = [
        Message("1", now(), "ada", "How do I restart the build server?"),
        Message("2", now(), "bo", "Press the restart button on its status page."),
    ]
    reply = asyncio.run(_read_one(Stretch(exchange, ["1", "1"], range(2)), settings))
    if reply.said:
        said = mask_secrets(" ".join(reply.said.split()))[:300]
        return [Finding("fail", _SUBJECT, f"it refused the request: {said}")]
    if reply.problem:
        return [Finding("fail", _SUBJECT, reply.problem)]
    if not reply.review.items:
        return [Finding("fail", _SUBJECT, "it missed a plain question. Try a larger model")]
    return [
        Finding("ok", _SUBJECT, f"{settings.llm_model} read a question in {reply.tokens:,} tokens")
    ]


async def _read_one(stretch: Stretch, settings: Settings) -> Reply:
    async with aclosing(LanguageModel(settings)) as model:
        return await model.read(stretch)
