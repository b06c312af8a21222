"""Score `unbraid untangle --llm` on labelled chats, beside the learned reader alone.

    python -m benchmarks.language_model CHAT... --gguf MODEL.gguf [--llama-server PROGRAM]
    python -m benchmarks.language_model CHAT... --answers FOLDER

With `--gguf`, llama.cpp's server runs that model on loopback, with its default settings.

With `--answers`, a loopback endpoint answers each request from `FOLDER/HASH.json`. For one that has
no answer, it writes the question to `FOLDER/HASH.txt`: have a model answer those under the prompt's
instructions, and run again.
"""

import argparse
import asyncio
import hashlib
import json
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aiohttp
from aiohttp import web
from aiohttp.test_utils import TestServer, unused_port

from benchmarks.items import Score
from unbraid import read_chat
from unbraid.bot.runtime.settings import Settings
from unbraid.cli import steps
from unbraid.cli.doctor_language_model import check_language_model
from unbraid.cli.engine import load_engine
from unbraid.trainer.reader.labels import read_item_chat


@asynccontextmanager
async def replaying(folder: Path) -> AsyncIterator[str]:
    async def complete(request: web.Request) -> web.Response:
        question = (await request.json())["messages"][-1]["content"]
        # Who spoke when names a stretch, so that its answer outlasts a change to the engine.
        spoken = [row[1:3] for row in json.loads(question)["messages"]]
        path = folder / f"{hashlib.sha256(ascii(spoken).encode()).hexdigest()[:12]}.json"
        answer = ""
        if path.exists():
            answer = path.read_text("utf-8")
        else:
            print(f"no answer for {path.stem}")
            path.with_suffix(".txt").write_text(question.replace("],[", "],\n["), "utf-8")
        return web.json_response({"choices": [{"message": {"content": answer}}]})

    application = web.Application()
    application.router.add_post("/v1/chat/completions", complete)
    async with TestServer(application, host="127.0.0.1") as server:
        yield str(server.make_url("/v1"))


@asynccontextmanager
async def llama_cpp(program: str, model: Path) -> AsyncIterator[str]:
    port = unused_port()
    address = ("--host", "127.0.0.1", "--port", str(port))
    server = await asyncio.create_subprocess_exec(
        program, "--model", model, *address, stderr=subprocess.DEVNULL
    )
    try:
        async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as session:
            while not await _is_healthy(session):
                if server.returncode is not None:
                    raise SystemExit(f"{program} cannot serve {model}: run it by hand to see why")
                await asyncio.sleep(0.5)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        with suppress(ProcessLookupError):
            server.terminate()
        await server.wait()


async def _is_healthy(session: aiohttp.ClientSession) -> bool:
    with suppress(aiohttp.ClientConnectionError):
        async with session.get("/health") as response:
            return response.ok
    return False


def compare(paths: list[Path], settings: Settings) -> None:
    engine, scores = load_engine(settings), {False: Score(), True: Score()}
    for path in paths:
        chat, labelled = read_chat(path), read_item_chat(path)
        chats = {chat.name: chat}
        placements = steps.place_all(chats, engine)
        for llm, score in scores.items():
            items = steps.find_all_items(chats, placements, engine, settings, llm=llm)
            score.add(labelled, items[chat.name])
    print(f"the learned reader: {scores[False].figures()}")
    print(f"with the language model: {scores[True].figures()}")


async def run(options: argparse.Namespace) -> None:
    if options.answers:
        options.answers.mkdir(parents=True, exist_ok=True)
        endpoint = replaying(options.answers)
    else:
        endpoint = llama_cpp(options.llama_server, options.gguf)
    async with endpoint as url:
        settings = Settings.load().model_copy(update={"llm_url": url, "llm_model": "benchmark"})
        await asyncio.to_thread(compare, options.chats, settings)
        if options.gguf:
            for finding in await asyncio.to_thread(check_language_model, settings):
                print(f"doctor: {finding.level}: {finding.text}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("chats", nargs="+", type=Path)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--gguf", type=Path)
    source.add_argument("--answers", type=Path)
    parser.add_argument("--llama-server", default="llama-server")
    asyncio.run(run(parser.parse_args()))


if __name__ == "__main__":
    main()
