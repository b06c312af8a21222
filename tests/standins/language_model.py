"""An OpenAI-compatible endpoint on loopback. It has the quirks of the servers people run."""

import json
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer

MODEL, KEY = "thinker", "right-key"


def completion(content, finish_reason="stop", tokens=1234, prompt_tokens=None):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"content": content}}
    usage = {"total_tokens": tokens, "prompt_tokens": prompt_tokens}
    return web.json_response({"choices": [choice], "usage": usage})


def refusal(status, message="no", **headers):
    return web.json_response({"error": {"message": message}}, status=status, headers=headers)


def item(opening, status="open", outcome=None, title="", gist="", kind="ask", importance=2):
    fields = {"opening": opening, "kind": kind, "status": status, "outcome": outcome}
    return fields | {"importance": importance, "title": title, "gist": gist}


def is_strict(schema):
    """Strict mode wants every property required, and no others allowed."""
    return all(
        each.get("additionalProperties") is False
        and set(each["required"]) == set(each["properties"])
        for each in (schema, *schema["$defs"].values())
    )


def questions_answered_by_replies(question):
    """Each question is an item, and its title and its gist repeat it."""
    rows, items = question["messages"], []
    for number, _, author, _, _, text in rows[question["first"] - 1 : question["last"]]:
        if text.endswith("?"):
            answers = [row[0] for row in rows if row[4] == number and row[2] != author]
            status, outcome = ("answered", answers[0]) if answers else ("open", None)
            items.append(item([number], status, outcome, f"Re: {text}", f"Asked: {text}"))
    return items


def tokens_in(body):
    """A token for every three characters and a half, as real tokenizers give for these prompts."""
    return int(sum(len(each["content"]) for each in body["messages"]) / 3.5)


class Endpoint:
    """A hosted reasoning model, unless `server` says otherwise.

    Attributes:
        server: "hosted", "ollama", "vllm", "llama.cpp", "strict" or "no system role".
        context: The size of a local server's context.
        halves_prompts: Whether Ollama is of the versions that keep half a context of a long prompt.
        wrap: Makes a message's content of the answer.
        faults: Responses, or coroutine functions that may give one, for the next requests.
        requests: All that came. Those that the model read in full are also in `answered`.
    """

    def __init__(self):
        self.requests, self.answered, self.faults = [], [], []
        self.read, self.wrap = questions_answered_by_replies, str
        self.server, self.context, self.halves_prompts = "hosted", 4096, False
        self.thinking_tokens, self.knows_schemas = 2000, True

    @property
    def settings(self):
        return {"llm_url": self.url, "llm_model": MODEL, "llm_api_key": KEY}

    async def complete(self, request):
        body = await request.json()
        self.requests.append(body)
        if self.faults:
            fault = self.faults.pop(0)
            if (response := await fault() if callable(fault) else fault) is not None:
                return response
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            return refusal(401, "Incorrect API key provided")
        if body["model"] != MODEL:
            return refusal(404, "The model does not exist")
        form = body.get("response_format")
        if form and not (self.knows_schemas and is_strict(form["json_schema"]["schema"])):
            return refusal(400, "Invalid response_format")
        quirks = {
            "hosted": self._hosted,
            "ollama": self._ollama,
            "vllm": self._vllm,
            "llama.cpp": self._llama_cpp,
            "strict": self._strict,
            "no system role": self._no_system_role,
        }
        response = quirks[self.server](body)
        return self._answer(body) if response is None else response

    async def complete_at_azure(self, request):
        if "api-version" not in request.query or request.headers.get("api-key") != KEY:
            return refusal(404, "Resource not found")
        return await self.complete(request)

    def _answer(self, body):
        self.answered.append(body)
        question = json.loads(body["messages"][-1]["content"].rpartition("\n")[2])
        answer = json.dumps({"items": self.read(question)})
        if "response_format" not in body:
            answer = f"<think>{{hm}}</think>\n```json\n{answer}\n```"
        return completion(self.wrap(answer), prompt_tokens=tokens_in(body))

    def _hosted(self, body):
        for name in ("max_tokens", "temperature"):
            if name in body:
                return refusal(400, f"Unsupported parameter: '{name}'")
        if body["max_completion_tokens"] <= self.thinking_tokens:
            return completion("", "length")
        return None

    def _ollama(self, body):
        """It refuses nothing: it drops a prompt's start, samples, and runs on without a limit."""
        if tokens_in(body) > self.context:
            kept = self.context // 2 + 2 if self.halves_prompts else self.context
            return completion('{"items": []}', prompt_tokens=kept)
        if body.get("temperature", 1.0) > 0:
            status = ("open", "solved")[len(self.requests) % 2]
            return completion(json.dumps({"items": [item([1], status)]}))
        if "max_tokens" not in body:
            return completion("and " * self.context, "length")
        return None

    def _vllm(self, body):
        prompt, output = tokens_in(body), body.get("max_completion_tokens") or body["max_tokens"]
        if prompt + output <= self.context:
            return None
        return refusal(
            400,
            f"This model's maximum context length is {self.context} tokens. However, you requested "
            f"{prompt + output} tokens ({prompt} in the messages, {output} in the completion).",
        )

    def _llama_cpp(self, body):
        if tokens_in(body) < self.context:
            return None
        return refusal(
            400,
            f"request ({tokens_in(body)} tokens) exceeds the available context size "
            f"({self.context} tokens), try increasing it",
        )

    def _strict(self, body):
        """It knows only the older name of the output limit, and has a low ceiling for it."""
        if "max_completion_tokens" in body:
            detail = [{"type": "extra_forbidden", "loc": ["body", "max_completion_tokens"]}]
            return web.json_response({"message": {"detail": detail}}, status=422)
        if body["max_tokens"] > 8192:
            return refusal(400, "`max_tokens` must be less than or equal to `8192`")
        return None

    def _no_system_role(self, body):
        if any(each["role"] == "system" for each in body["messages"]):
            return refusal(400, "System role not supported")
        return None


@asynccontextmanager
async def running_endpoint(tls=None):
    endpoint, application = Endpoint(), web.Application()
    application.router.add_post("/v1/chat/completions", endpoint.complete)
    application.router.add_post("/deployments/x/chat/completions", endpoint.complete_at_azure)
    server = TestServer(application, host="127.0.0.1")
    await server.start_server(ssl=tls)
    try:
        endpoint.url, endpoint.close = str(server.make_url("/v1")), server.close
        yield endpoint
    finally:
        await server.close()
