"""The language model's path on labelled chats, with answers that were written beforehand.

python -m benchmarks.language_model ANSWERS CHAT... --output FOLDER

A loopback endpoint answers each request from `ANSWERS/HASH.json`. For one that has no answer, it
writes the request's instructions and question to `ANSWERS/HASH.txt`: have a model answer those, and
run again. `FOLDER/SET/CHAT.jsonl` then holds the items that `unbraid untangle --llm` gave.
"""

import argparse
import asyncio
import hashlib
import os
import sys
from pathlib import Path

from aiohttp import web
from aiohttp.test_utils import TestServer

from unbraid import read_chat
from unbraid.core.engine.encoding.vocabulary import Vocabulary

_MAIN = "from unbraid.cli.main import main; main()"


class Replay:
    """Tokens are counted with MiniLM's tokenizer, which stands in for the model's own."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._tokenizer = folder, Vocabulary.load().tokenizer
        self.sent = self.answered = self.missing = 0

    async def complete(self, request: web.Request) -> web.Response:
        instructions, question = (each["content"] for each in (await request.json())["messages"])
        name = hashlib.sha256((instructions + question).encode()).hexdigest()[:12]
        path = self._folder / f"{name}.json"
        if not path.exists():
            self.missing += 1
            rows = question.replace("],[", "],\n[")
            path.with_suffix(".txt").write_text(f"{instructions}\n\n{rows}\n", encoding="utf-8")
            raise web.HTTPRequestEntityTooLarge(0, 0)
        answer = path.read_text(encoding="utf-8")
        self.sent += len(self._tokenizer.encode(instructions + question))
        self.answered += len(self._tokenizer.encode(answer))
        return web.json_response({"choices": [{"message": {"content": answer}}]})


async def run(answers: Path, chats: list[Path], output: Path) -> None:
    replay, application = Replay(answers), web.Application()
    application.router.add_post("/v1/chat/completions", replay.complete)
    async with TestServer(application, host="127.0.0.1") as server:
        model = {"UNBRAID_LLM_URL": str(server.make_url("/v1")), "UNBRAID_LLM_MODEL": "replay"}
        for chat in chats:
            target = output / chat.parent.name / chat.name
            target.parent.mkdir(parents=True, exist_ok=True)
            command = ("untangle", str(chat), "--llm", "--format", "items", "-o", str(target))
            process = await asyncio.create_subprocess_exec(
                sys.executable, "-c", _MAIN, *command, env=os.environ | model
            )
            await process.wait()
    thousands = sum(len(read_chat(chat).messages) for chat in chats) / 1000
    print(
        f"{replay.missing} requests had no answer. For 1,000 messages, "
        f"{replay.sent / thousands:,.0f} tokens were sent and "
        f"{replay.answered / thousands:,.0f} answered"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("answers", type=Path)
    parser.add_argument("chats", nargs="+", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    options = parser.parse_args()
    options.answers.mkdir(parents=True, exist_ok=True)
    asyncio.run(run(options.answers, options.chats, options.output))


if __name__ == "__main__":
    main()
