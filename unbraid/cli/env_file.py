"""The `.env` file in the working folder: applying it, and saving tokens in it."""

import os
from collections.abc import Mapping
from pathlib import Path

import dotenv

from unbraid.adapters.registry import PLATFORMS
from unbraid.bot.runtime.quotes import unquote
from unbraid.core.errors import UnbraidError

ENV_FILE = Path(".env")

# `Settings` reads these from the file itself, so that no child process inherits a secret.
_OWN_PREFIXES = ("UNBRAID_", "REDIS_URL", *(f"{platform.upper()}_" for platform in PLATFORMS))
_READ_BY_LIBRARIES = ("_PROXY", "_NUM_THREADS")


def apply_env_file() -> None:
    """Export what the file holds for libraries, such as HTTPS_PROXY, before any is imported."""
    try:
        values = dotenv.dotenv_values(ENV_FILE)
    except (OSError, UnicodeError):
        values = {}  # `Settings.load` names the fault, if the command has settings.
    already_set = {name.upper() for name, value in os.environ.items() if value}
    for name, value in values.items():
        if value and name.upper() not in already_set and not name.upper().startswith(_OWN_PREFIXES):
            os.environ[name] = value
    for name, value in os.environ.items():
        if name.upper().endswith(_READ_BY_LIBRARIES):
            os.environ[name] = unquote(value)


def save_in_env_file(values: Mapping[str, str]) -> None:
    """Set some lines and keep the rest. Others can at no moment read the new values."""
    path = ENV_FILE.resolve()
    try:
        path.touch(0o600)
        path.chmod(0o600)  # `set_key` replaces the file whole, with one of the same mode.
        for name, value in values.items():
            dotenv.set_key(path, name, value, quote_mode="never")
    except OSError as error:
        raise UnbraidError(
            f"cannot write {path} ({error.strerror}): run this in a folder of your own"
        ) from None
