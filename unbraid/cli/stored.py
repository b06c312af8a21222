"""For the operator's commands: the store of a bot that may be running, and files made of it."""

import os
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from unbraid.bot.runtime.redis_server import FolderInUseError, PrivateRedis
from unbraid.bot.runtime.settings import Settings
from unbraid.bot.store import Store, connect
from unbraid.bot.store.connection import STORE_ERRORS, explain
from unbraid.bot.store.formats import FORMAT, read_format
from unbraid.core.errors import UnbraidError


@asynccontextmanager
async def open_store(settings: Settings, *, to_write: bool = False) -> AsyncIterator[Store]:
    """It migrates nothing, as the last release may still be running on the data."""
    async with AsyncExitStack() as stack:
        if settings.redis_url:
            url = settings.redis_url.get_secret_value()
        else:
            url = _start_private(stack, settings, to_write=to_write)
        store = await stack.enter_async_context(aclosing(await connect(url, migrate=False)))
        try:
            version, _ = await read_format(store)
            if version < FORMAT:
                raise UnbraidError(
                    f"Redis holds data of format {version}: start this release once to upgrade it, "
                    "after copying Redis's own files"
                )
            yield store
        except STORE_ERRORS as error:
            raise UnbraidError(f"{explain(error)}; then run the command again") from None


def _start_private(stack: AsyncExitStack, settings: Settings, *, to_write: bool) -> str:
    settings.require_place_for_data()
    server = PrivateRedis(settings.data_dir)
    if not to_write and not server.folder.exists():
        raise UnbraidError(
            f"there is no data in {server.folder}: give the bot's REDIS_URL or UNBRAID_DATA_DIR"
        )
    with suppress(FolderInUseError):  # A running bot has started the server.
        stack.enter_context(server.running())
        server.wait_until_ready()
    return server.url


@contextmanager
def replacing(file: Path) -> Iterator[BinaryIO]:
    """An earlier file stays until the new one is whole and on disk. Only its owner can read it."""
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(mode=0o600)
        with draft.open("wb") as output:
            yield output
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(file)
