"""What `unbraid doctor` checks of `.env` and the environment. No value is ever shown."""

import difflib
import os
import stat
from collections.abc import Iterator

from dotenv.parser import Binding, parse_stream

from unbraid.adapters.findings import Finding
from unbraid.adapters.registry import PLATFORMS, load_adapter
from unbraid.bot.runtime.settings import PREFIX
from unbraid.cli.env_file import ENV_FILE


def check_settings() -> Iterator[Finding]:
    """A finding for each line or variable that has no effect, and for a file others can read."""
    known: set[str] = set()
    for platform in PLATFORMS:
        known |= load_adapter(platform).settings.variable_names()

    names_in_file = set()
    for line in _read_lines():
        if line.error or (line.key and line.value is None):
            yield Finding("fail", str(ENV_FILE), f"line {_number_of(line)} is not NAME=value")
        elif line.key:
            names_in_file.add(line.key.upper())

    exported = {name.upper() for name in os.environ if name.upper().startswith(PREFIX)}
    for name in sorted((names_in_file | exported) - known):
        yield from _check_unknown(name, known)

    if ENV_FILE.is_file() and stat.S_IMODE(ENV_FILE.stat().st_mode) & 0o077:
        cure = f"run `chmod 600 {ENV_FILE}`"
        yield Finding("warn", str(ENV_FILE), f"other users of this machine can read it: {cure}")


def _read_lines() -> list[Binding]:
    if not ENV_FILE.is_file():
        return []
    with ENV_FILE.open(encoding="utf-8") as file:
        return list(parse_stream(file))


def _number_of(line: Binding) -> int:
    """The parser counts the blank lines before a statement as part of it."""
    text = line.original.string
    return line.original.line + text[: -len(text.lstrip())].count("\n")


def _check_unknown(name: str, known: set[str]) -> Iterator[Finding]:
    """A name without the prefix may be meant for a library, so only a near miss is named."""
    if name.startswith(PREFIX):
        closest = difflib.get_close_matches(name, known, n=1, cutoff=0.8)
        cure = f"did you mean {closest[0]}?" if closest else "docs/settings.md lists them"
        yield Finding("fail", "Settings", f"{name} is not a setting, and has no effect: {cure}")
        return
    unprefixed = [setting for setting in known if not setting.startswith(PREFIX)]
    closest = difflib.get_close_matches(name, unprefixed, n=1, cutoff=0.8)
    meant = closest[0] if closest else PREFIX + name
    if meant in known:
        yield Finding("warn", "Settings", f"{name} is not a setting: did you mean {meant}?")
