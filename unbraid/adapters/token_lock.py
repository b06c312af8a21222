"""Keeping two installations on one machine from running with the same token.

Each would get only some of the messages or commands, and so miss people's opt-outs.
"""

import fcntl
import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import SecretStr

from unbraid.bot.runtime.settings import Settings
from unbraid.core.errors import UnbraidError


@contextmanager
def token_lock(platform: str, settings: Settings) -> Iterator[None]:
    """Hold a platform's tokens: alone with a private Redis, or with others who have REDIS_URL."""
    is_private = settings.redis_url is None
    try:
        path = Path(tempfile.gettempdir(), f"unbraid-{os.getuid()}-{_fingerprint(settings)}.lock")
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    except OSError:
        descriptor = None  # A read-only container has no other copy in it.
    if descriptor is None:
        yield
        return
    with os.fdopen(descriptor, "r+", encoding="utf-8", errors="replace") as lock:
        try:
            fcntl.flock(lock, (fcntl.LOCK_EX if is_private else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UnbraidError(
                f"another copy of Unbraid already runs with this {platform.title()} token "
                f"({lock.read()}). Each would get only some of the messages and commands: "
                "stop that one first, or give both the same REDIS_URL"
            ) from None
        data = f"data in {settings.data_dir.absolute()}" if is_private else "with REDIS_URL"
        lock.truncate()
        lock.write(f"process {os.getpid()}, {data}")
        lock.flush()
        yield


def _fingerprint(settings: Settings) -> str:
    """A hash of the platform's own settings: its tokens, addresses and shard."""
    digest = hashlib.sha256()
    for name in sorted(type(settings).model_fields.keys() - Settings.model_fields.keys()):
        value = getattr(settings, name)
        plain = value.get_secret_value() if isinstance(value, SecretStr) else value
        digest.update(f"{name}={plain}\n".encode())
    return digest.hexdigest()[:32]
