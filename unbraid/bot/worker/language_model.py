"""The operator's language model, behind an OpenAI-compatible endpoint."""

import asyncio
from dataclasses import dataclass
from urllib.parse import urlsplit

import openai
from openai.types.chat import ChatCompletion
from openai.types.shared_params import ResponseFormatJSONSchema
from pydantic import ValidationError

from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.core.errors import UnbraidError
from unbraid.core.items.llm.prompt import INSTRUCTIONS, Answer, estimate_tokens, write_question
from unbraid.core.items.llm.reviews import Review, check_answer
from unbraid.core.items.llm.stretches import Stretch

_FORMAT: ResponseFormatJSONSchema = {
    "type": "json_schema",
    "json_schema": {"name": "items", "strict": True, "schema": Answer.model_json_schema()},
}
# These refuse one request, as when it is too long. Any other status would refuse them all.
_REFUSALS = (400, 413, 422)
_ADVICE = {
    401: "Check UNBRAID_LLM_API_KEY",
    403: "Check UNBRAID_LLM_API_KEY",
    404: "Check UNBRAID_LLM_MODEL, and that UNBRAID_LLM_URL ends in /v1",
    429: "Its rate limit or its credit is used up",
}


class EndpointError(UnbraidError):
    """The endpoint answers no request just now. The message holds no chat text and no key."""


@dataclass(frozen=True, slots=True)
class Reply:
    """What came of one request.

    Attributes:
        review: It has no items if there is a `problem`.
        tokens: How many it took.
        problem: Why the answer is of no use, and the way out. It holds no chat text.
        said: The endpoint's own words for a refusal, which may repeat the chat's.
    """

    review: Review
    tokens: int
    problem: str | None = None
    said: str = ""


class LanguageModel:
    """It keeps its connections until `aclose`."""

    def __init__(self, settings: ServiceSettings) -> None:
        self.name = settings.llm_model or ""
        self._settings = settings
        self._url = _base_url(settings.llm_url or "")
        key = settings.llm_api_key.get_secret_value().strip() if settings.llm_api_key else ""
        self._client = openai.AsyncOpenAI(
            base_url=self._url,
            api_key=key or "none",
            timeout=openai.Timeout(None, connect=10),
            # A redirect or a proxy would send the chat somewhere that the operator did not name.
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False, trust_env=False),
        )
        self._takes_schema = True

    async def aclose(self) -> None:
        await self._client.close()

    async def read(self, stretch: Stretch) -> Reply:
        """Ask for a stretch's items.

        Raises:
            EndpointError: If any other stretch would fail too.
        """
        version = stretch.version(self.name)
        unusable, tokens = check_answer(stretch, version, None), estimate_tokens(stretch)
        try:
            async with asyncio.timeout(self._settings.llm_timeout_seconds):
                completion = await self._complete(write_question(stretch))
        except TimeoutError:
            return Reply(unusable, tokens, "It took too long. Raise UNBRAID_LLM_TIMEOUT_SECONDS")
        except openai.APIStatusError as error:
            if error.status_code not in _REFUSALS:
                advice = _ADVICE.get(error.status_code, "Check UNBRAID_LLM_URL and its server")
                raise EndpointError(f"It answered HTTP {error.status_code}. {advice}") from None
            problem = f"It refused the request with HTTP {error.status_code}. Run `unbraid doctor`"
            return Reply(unusable, 0, problem, error.message)
        except openai.APIConnectionError:
            raise EndpointError(f"It cannot be reached. {self._advice_on_reaching()}") from None
        except ValueError:
            raise _not_a_completion() from None

        if not isinstance(completion, ChatCompletion) or not completion.choices:
            raise _not_a_completion()
        choice = completion.choices[0]
        if not choice.message:
            raise _not_a_completion()
        if completion.usage and completion.usage.total_tokens:
            tokens = completion.usage.total_tokens
        if choice.finish_reason == "length":
            advice = "Raise UNBRAID_LLM_OUTPUT_TOKENS, or the model's context"
            return Reply(unusable, tokens, f"Its thinking or its answer ran out of room. {advice}")
        answer = _parse(choice.message.content or "")
        if answer is None:
            return Reply(
                unusable, tokens, "Its answer is not the JSON asked for. Try a larger model"
            )
        review = await asyncio.to_thread(check_answer, stretch, version, answer)
        if review.items is None:
            return Reply(review, tokens, "It named messages that do not exist. Try a larger model")
        return Reply(review, tokens)

    async def _complete(self, question: str) -> ChatCompletion:
        """Not every server knows `response_format`, so a refusal is tried once more without."""
        try:
            return await self._request(question, with_schema=self._takes_schema)
        except (openai.BadRequestError, openai.UnprocessableEntityError):
            if not self._takes_schema:
                raise
        completion = await self._request(question, with_schema=False)
        self._takes_schema = False
        return completion

    async def _request(self, question: str, *, with_schema: bool) -> ChatCompletion:
        """Reasoning models refuse `max_tokens` and `temperature`."""
        return await self._client.chat.completions.create(
            model=self.name,
            messages=[
                {"role": "system", "content": INSTRUCTIONS},
                {"role": "user", "content": question},
            ],
            max_completion_tokens=self._settings.llm_output_tokens,
            response_format=_FORMAT if with_schema else openai.omit,
        )

    def _advice_on_reaching(self) -> str:
        if urlsplit(self._url).hostname in ("localhost", "127.0.0.1", "::1"):
            return (
                "Start its server. From a container, give host.docker.internal in UNBRAID_LLM_URL"
            )
        return "Check UNBRAID_LLM_URL, and that its server listens on more than localhost"


def _not_a_completion() -> EndpointError:
    return EndpointError("Its answer is no chat completion. Check that UNBRAID_LLM_URL ends in /v1")


def _parse(content: str) -> Answer | None:
    """The JSON may come fenced, or after the model's thinking."""
    said = content.rpartition("</think>")[2]
    try:
        return Answer.model_validate_json(said[said.find("{") : said.rfind("}") + 1])
    except ValidationError:
        return None


def _base_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise UnbraidError(
            "UNBRAID_LLM_URL is not an http or https URL. Give one like http://localhost:11434/v1."
        )
    return parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions")).geturl()
