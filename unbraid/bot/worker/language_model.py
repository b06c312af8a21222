"""The operator's language model: a stretch in, a review out."""

import asyncio
from collections import deque
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.worker.dialect import Dialect
from unbraid.bot.worker.endpoint import Completion, Endpoint, RefusalError
from unbraid.bot.worker.room import Room
from unbraid.core.items import ItemRecord
from unbraid.core.items.llm.agreement import agrees
from unbraid.core.items.llm.prompt import Prompt, parse_answer
from unbraid.core.items.llm.reviews import Review, check_answer
from unbraid.core.items.llm.stretches import Stretch, halves

_REMEMBERED = 5


@dataclass(frozen=True, slots=True)
class Reply:
    """What came of one request.

    Attributes:
        review: It has no items if there is a `problem`.
        tokens: How many it took.
        problem: Why the answer is of no use, and the way out. It holds no chat text.
        said: The endpoint's own words for a refusal, which may repeat the chat's.
        needs_parts: Whether the stretch was too long, and `LanguageModel.parts` now divides it.
        disagreed: Whether the problem is that the answer disagrees with the learned reader.
    """

    review: Review
    tokens: int
    problem: str | None = None
    said: str = ""
    needs_parts: bool = False
    disagreed: bool = False


class LanguageModel:
    """It learns what its endpoint takes, and keeps its connections until `aclose`."""

    def __init__(self, settings: ServiceSettings) -> None:
        self.name = settings.llm_model or ""
        self.room = Room()
        self._settings = settings
        self._endpoint = Endpoint(settings)
        self._dialect: Dialect | None = None
        self._lately_agreed = deque[bool](maxlen=_REMEMBERED)

    async def aclose(self) -> None:
        await self._endpoint.aclose()

    def parts(self, stretch: Stretch, done: Container[str] = ()) -> list[Stretch]:
        """The stretch, or parts of it that fit the context, without the versions that are done."""
        if stretch.version(self.name) in done:
            return []
        fits = self.room.context is None or self.room.fits(Prompt.of(stretch))
        if fits or not (both := halves(stretch)):
            return [stretch]
        return [part for half in both for part in self.parts(half, done)]

    async def review(self, stretch: Stretch) -> Reply:
        """Ask for a stretch's items.

        Raises:
            EndpointError: If any other stretch would fail too.
        """
        version = stretch.version(self.name)
        unusable = check_answer(stretch, version, None)
        prompt = await asyncio.to_thread(Prompt.of, stretch)
        try:
            async with asyncio.timeout(self._settings.llm_timeout_seconds):
                completion = await self._complete(prompt)
        except TimeoutError:
            problem = "It took too long. Raise UNBRAID_LLM_TIMEOUT_SECONDS"
            return Reply(unusable, prompt.total_tokens, problem)
        except RefusalError as refusal:
            problem = f"It refused the request with HTTP {refusal.status}. Run `unbraid doctor`"
            return Reply(unusable, 0, problem, refusal.said)
        if completion is None:
            return self._too_long(stretch, unusable, 0)

        tokens = completion.total_tokens or prompt.total_tokens
        if self.room.learn_from_usage(prompt, completion.prompt_tokens):
            return self._too_long(stretch, unusable, tokens)
        if completion.is_cut_off:
            advice = "Raise UNBRAID_LLM_OUTPUT_TOKENS, or the model's context"
            return Reply(unusable, tokens, f"Its thinking or its answer ran out of room. {advice}")
        answer = parse_answer(completion.text)
        if answer is None:
            problem = "Its answer is not the JSON asked for. Try a larger model"
            return Reply(unusable, tokens, problem)
        review = await asyncio.to_thread(check_answer, stretch, version, answer)
        if review.items is None:
            return Reply(review, tokens, "It named messages that do not exist. Try a larger model")
        return Reply(review, tokens)

    def hold_against(self, reply: Reply, stretch: Stretch, records: Sequence[ItemRecord]) -> Reply:
        """The reply, without its items if they are at odds with the learned reader's.

        Where the reader is sure of too little to tell, the model's latest answers decide.
        """
        if reply.problem:
            return reply
        is_sound = agrees(reply.review, stretch, records)
        if is_sound is None:
            is_sound = 2 * sum(self._lately_agreed) >= len(self._lately_agreed)
        else:
            self._lately_agreed.append(is_sound)
        if is_sound:
            return reply
        problem = "It is at odds with what Unbraid's own reader is sure of. Try a larger model"
        return Reply(replace(reply.review, items=None), reply.tokens, problem, disagreed=True)

    async def _complete(self, prompt: Prompt) -> Completion | None:
        """Ask until no refusal teaches anything more. None means that the prompt does not fit."""
        dialect = self._dialect or Dialect()
        while self.room.fits(prompt):
            limit = self.room.output_limit(prompt, self._settings.llm_output_tokens)
            request = dialect.request(self.name, prompt.question, limit)
            try:
                completion = await self._endpoint.complete(request)
            except RefusalError as refusal:
                if self.room.learn_from_refusal(refusal.said):
                    continue
                is_untried = self._dialect is None
                plainer = dialect.after_refusal(refusal.said, limit, may_guess=is_untried)
                if plainer is None:
                    raise
                dialect = plainer
            else:
                self._dialect = dialect
                return completion
        return None

    def _too_long(self, stretch: Stretch, unusable: Review, tokens: int) -> Reply:
        problem = f"Its context of {self.room.context:,} tokens is too small. Give it a larger one"
        return Reply(unusable, tokens, problem, needs_parts=self.parts(stretch) != [stretch])
