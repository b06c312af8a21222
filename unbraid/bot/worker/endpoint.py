"""An OpenAI-compatible endpoint: one completion at a time, and why it failed."""

import json
import re
import ssl
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2
import openai
from pydantic import BaseModel, ValidationError

from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.core.errors import UnbraidError

# These refuse one request, as when it is too long. Any other status would refuse them all.
_REFUSALS = (400, 413, 422)
_ADVICE = {
    401: "Check UNBRAID_LLM_API_KEY",
    402: "Its credit is used up",
    403: "Check UNBRAID_LLM_API_KEY",
    404: "Check UNBRAID_LLM_MODEL, and that UNBRAID_LLM_URL ends in /v1",
    429: "Its rate limit or its credit is used up",
}
# How an error that has no status of its own reads.
_WORDS_OF_STATUS = {
    429: re.compile(r"rate.?limit|too many requests|quota", re.IGNORECASE),
    401: re.compile(r"api.?key|unauthori[sz]ed|authenticat", re.IGNORECASE),
    400: re.compile(r"context.(?:length|size|window)|invalid.request", re.IGNORECASE),
}
_NO_COMPLETION = "Its answer is no chat completion. Check that UNBRAID_LLM_URL is that of its API"


class EndpointError(UnbraidError):
    """The endpoint answers no request just now. The message holds no chat text and no key."""


class RefusalError(Exception):
    """The endpoint refused one request. What it `said` may repeat the chat's words."""

    def __init__(self, status: int, said: str) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status
        self.said = said


@dataclass(frozen=True, slots=True)
class Completion:
    """An answer. A count of tokens is 0 where the endpoint gives none."""

    text: str
    is_cut_off: bool
    prompt_tokens: int
    total_tokens: int


class _Part(BaseModel):
    type: str = "text"
    text: str | None = None


class _Said(BaseModel):
    content: str | list[_Part] | None = None


class _Choice(BaseModel):
    message: _Said | None = None
    finish_reason: str | None = None
    error: Any = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    total_tokens: int | None = None


class _Body(BaseModel):
    """The client library checks nothing in a body, and endpoints differ in much of it."""

    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None
    # Some put an error's fields in the body itself.
    message: Any = None
    detail: Any = None


class Endpoint:
    """It keeps its connections until `aclose`."""

    def __init__(self, settings: ServiceSettings) -> None:
        self._url, query = _base_and_query(settings.llm_url or "")
        key = settings.llm_api_key.get_secret_value().strip() if settings.llm_api_key else ""
        self._client = openai.AsyncOpenAI(
            base_url=self._url,
            default_query=query,
            api_key=key or "none",
            # Azure, whose addresses name a version, wants the key in a header of its own.
            default_headers={"api-key": key} if key and "api-version" in query else None,
            timeout=openai.Timeout(None, connect=10),
            # A redirect or a proxy would send the chat somewhere that the operator did not name.
            http_client=openai.DefaultAsyncHttpxClient(
                follow_redirects=False, trust_env=False, verify=_authorities()
            ),
        )

    async def aclose(self) -> None:
        await self._client.close()

    async def complete(self, request: dict[str, Any]) -> Completion:
        """Make one request. The client library waits out a short rate limit or outage.

        Raises:
            RefusalError: If another request might do.
            EndpointError: If none would.
        """
        try:
            response = await self._client.chat.completions.with_raw_response.create(**request)
        except openai.APIStatusError as error:
            raise _failure(error.status_code, error.response.text) from None
        except openai.APIConnectionError as error:
            raise EndpointError(self._why_unreachable(error)) from None
        return _completion(response.text)

    def _why_unreachable(self, error: BaseException | None) -> str:
        while error is not None and not isinstance(error, ssl.SSLError):
            error = error.__cause__ or error.__context__
        if isinstance(error, ssl.SSLCertVerificationError):
            return (
                "Its certificate is not trusted. Check the host in UNBRAID_LLM_URL, "
                "or name your authority's certificate in SSL_CERT_FILE"
            )
        if error is not None:
            return "It does not speak TLS. Check whether UNBRAID_LLM_URL should start with http://"
        advice = "Check UNBRAID_LLM_URL, and that its server listens on more than localhost"
        if urlsplit(self._url).hostname in ("localhost", "127.0.0.1", "::1"):
            advice = (
                "Start its server. From a container, give host.docker.internal in UNBRAID_LLM_URL"
            )
        return f"It cannot be reached. {advice}"


def _authorities() -> ssl.SSLContext:
    """The system's, or those in SSL_CERT_FILE or SSL_CERT_DIR."""
    try:
        return httpx2.create_ssl_context(trust_env=True)
    except OSError:
        raise UnbraidError(
            "SSL_CERT_FILE names no file of certificates. Give a PEM file."
        ) from None


def _completion(text: str) -> Completion:
    try:
        body = _Body.model_validate_json(text)
    except ValidationError:
        raise EndpointError(_NO_COMPLETION) from None
    choice = body.choices[0] if body.choices else _Choice()
    if error := body.error or choice.error:
        raise _failure(_status_in(error), json.dumps(error))
    if choice.message is None and isinstance(body.message or body.detail, str):
        raise _failure(_status_in(json.loads(text)), text)
    if choice.message is None:
        raise EndpointError(_NO_COMPLETION)
    content = choice.message.content or ""
    if not isinstance(content, str):
        content = "".join(part.text or "" for part in content if part.type != "thinking")
    usage = body.usage or _Usage()
    is_cut_off = choice.finish_reason == "length"
    return Completion(content, is_cut_off, usage.prompt_tokens or 0, usage.total_tokens or 0)


def _status_in(error: Any) -> int:
    """A gateway that has already sent HTTP 200 puts its provider's error in the body."""
    fields = error if isinstance(error, dict) else {}
    for name in ("code", "status", "status_code"):
        if re.fullmatch(r"[45]\d\d", str(fields.get(name))):
            return int(fields[name])
    said = str(error)
    return next((status for status, words in _WORDS_OF_STATUS.items() if words.search(said)), 500)


def _failure(status: int, said: str) -> Exception:
    if status in _REFUSALS:
        return RefusalError(status, said)
    usual = "Its server failed: see its log" if status >= 500 else "Check UNBRAID_LLM_URL"
    return EndpointError(f"It answered HTTP {status}. {_ADVICE.get(status, usual)}")


def _base_and_query(url: str) -> tuple[str, dict[str, str]]:
    try:
        parts = urlsplit(url.strip())
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise UnbraidError(
            "UNBRAID_LLM_URL is not an http or https URL. Give one like http://localhost:11434/v1."
        )
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return parts._replace(path=path, query="", fragment="").geturl(), dict(parse_qsl(parts.query))
