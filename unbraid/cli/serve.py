"""The commands that run the service, whole or in parts, and the demo."""

import os
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from unbraid.adapters.registry import configured_adapters, setup_advice
from unbraid.cli.engine import load_engine
from unbraid.core.errors import UnbraidError

if TYPE_CHECKING:
    from unbraid.bot.contract.platform import Platform
    from unbraid.bot.runtime.settings import Settings
    from unbraid.bot.worker.ranking import Ranker

_Result = TypeVar("_Result")

commands = typer.Typer()


@commands.command()
def run() -> None:
    """Run the whole bot, for whichever platforms have tokens."""
    _serve(gateways=True, worker=True, scheduler=True)


@commands.command()
def gateway() -> None:
    """Run only the connections to the chat platforms. Needs REDIS_URL."""
    _serve(gateways=True)


@commands.command()
def worker() -> None:
    """Run only the engine that keeps conversations current. Needs REDIS_URL."""
    _serve(worker=True)


@commands.command()
def scheduler() -> None:
    """Run only the clock for digests and retention. Needs REDIS_URL."""
    _serve(scheduler=True)


@commands.command()
def demo(
    file: Annotated[
        Path | None, typer.Argument(help="A chat to replay in place of the made-up one.")
    ] = None,
    channel: Annotated[
        list[str] | None, typer.Option(help="The channel to take from an export.", metavar="NAME")
    ] = None,
) -> None:
    """Replay a chat through a real Redis and the worker, and print its digest."""
    from unbraid.adapters.files import read_chat
    from unbraid.bot.runtime.demo import MADE_UP_CHAT, Replay
    from unbraid.bot.runtime.redis_server import find_server
    from unbraid.bot.runtime.settings import Settings
    from unbraid.cli.terminal import print_chat, print_view

    if channel and len(set(channel)) > 1:
        raise UnbraidError("a demo replays one channel; give --channel once")
    settings = Settings.load()
    chat = read_chat(file or MADE_UP_CHAT, channel=channel[0] if channel else None)
    find_server()
    if file is None:
        print_chat("A made-up channel, as its members saw it", chat.messages)
    # The demo downloads nothing unless an encoder was chosen.
    if "encoder" not in settings.model_fields_set:
        settings = settings.model_copy(update={"encoder": "static"})
    engine, replay = _engine(settings), Replay(chat.messages)
    if digest := _until_signal(lambda: replay.play(settings, engine)):
        print_view(digest, channel=chat.name if file else "team", shift=replay.shift)
    else:
        typer.echo("No digest: the replay found no conversation to tell of.")


def _serve(*, gateways: bool = False, worker: bool = False, scheduler: bool = False) -> None:
    import gc
    import logging

    from unbraid.bot.runtime.service import serve
    from unbraid.bot.runtime.settings import Settings

    settings = Settings.load()
    if settings.redis_url is None and not (gateways and worker):
        raise UnbraidError(
            "separate processes need a Redis to share: set REDIS_URL, or use `unbraid run`"
        )
    settings.require_place_for_data()
    # The level is ours alone: below a warning, the SDKs log whole payloads.
    logging.basicConfig(
        level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s"
    )
    logging.getLogger("unbraid").setLevel(settings.log_level)

    async def start() -> None:
        with ExitStack() as locks:
            platforms = _platforms(locks) if gateways else []
            engine = _engine(settings) if worker else None
            # Each collection would otherwise walk all that torch and the SDKs imported.
            gc.freeze()
            await serve(settings, platforms=platforms, engine=engine, scheduler=scheduler)

    _until_signal(start)


def _platforms(locks: ExitStack) -> list["Platform"]:
    from unbraid.adapters.token_lock import token_lock

    platforms = []
    for adapter, settings in configured_adapters():
        platforms.append(adapter.create_platform(settings))
        locks.enter_context(token_lock(adapter.name, settings))
    if not platforms:
        raise UnbraidError(f"no tokens: {setup_advice()} to get them; `unbraid demo` needs none")
    return platforms


def _engine(settings: "Settings") -> "Ranker":
    # Torch keeps a compiled kernel for each shape of batch, and by default lets 1,024 pile up.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
    return load_engine(settings, has_store=True)


def _until_signal(start: Callable[[], Coroutine[Any, Any, _Result]]) -> _Result:
    """Run to the end. SIGTERM, SIGINT or SIGHUP cancels the work, which drains and exits with 0."""
    import asyncio
    import signal

    async def main() -> _Result:
        work = asyncio.create_task(start())

        def stop() -> None:
            if not work.cancelling():
                work.cancel()

        numbers = [signal.SIGTERM, signal.SIGINT]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # `nohup` must keep working.
            numbers.append(signal.SIGHUP)
        for number in numbers:
            asyncio.get_running_loop().add_signal_handler(number, stop)
        return await work

    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        raise typer.Exit from None
