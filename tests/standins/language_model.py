"""An OpenAI-compatible endpoint on loopback. It refuses what reasoning models refuse."""

import json
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer

MODEL, KEY = "thinker", "right-key"


def completion(content, finish_reason="stop", tokens=1234):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"content": content}}
    return web.json_response({"choices": [choice], "usage": {"total_tokens": tokens}})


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


class Endpoint:
    """`faults` are responses, or coroutine functions that may give one, for the next requests."""

    def __init__(self):
        self.requests, self.faults = [], []
        self.read = questions_answered_by_replies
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
        for name in ("max_tokens", "temperature"):
            if name in body:
                return refusal(400, f"Unsupported parameter: '{name}'")
        form = body.get("response_format")
        if form and not (self.knows_schemas and is_strict(form["json_schema"]["schema"])):
            return refusal(400, "Invalid response_format")
        if body["max_completion_tokens"] <= self.thinking_tokens:
            return completion("", "length")
        answer = json.dumps({"items": self.read(json.loads(body["messages"][1]["content"]))})
        return completion(answer if form else f"<think>{{hm}}</think>\n```json\n{answer}\n```")


@asynccontextmanager
async def running_endpoint():
    endpoint, application = Endpoint(), web.Application()
    application.router.add_post("/v1/chat/completions", endpoint.complete)
    async with TestServer(application, host="127.0.0.1") as server:
        endpoint.url, endpoint.close = str(server.make_url("/v1")), server.close
        yield endpoint
