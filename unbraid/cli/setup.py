"""The commands that connect Unbraid to a platform, and check that all is in order."""

import os
import re
import sys
import tempfile
from collections.abc import Callable, Coroutine, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from unbraid.core.errors import UnbraidError

if TYPE_CHECKING:
    from unbraid.adapters.findings import Finding
    from unbraid.bot.runtime.settings import Settings

ENV_FILE = Path(".env")

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}

_SLACK_STEPS = """\
1. Open this link, choose your workspace, and create the app:

{url}

2. Under Install App, install it to the workspace. Copy the Bot User OAuth Token (xoxb-…).
3. Under Basic Information, App-Level Tokens, generate a token with the connections:write scope. Copy it (xapp-…).
"""
_DISCORD_STEPS = """\
1. Open https://discord.com/developers/applications and choose New Application.
2. Under Bot, Privileged Gateway Intents, turn on Message Content Intent, and save.
3. On the same page choose Reset Token, and copy the token. The link that adds the bot to a server follows.
"""

commands = typer.Typer()
_setup = typer.Typer(
    no_args_is_help=True,
    help="Create the bot on a platform, check its tokens, and save them in .env.",
)
commands.add_typer(_setup, name="setup")


@_setup.command()
def slack() -> None:
    """Create the Slack app from its manifest and save its two tokens."""
    from unbraid.adapters.slack import checks, manifest

    steps = _SLACK_STEPS.format(url=manifest.create_app_url())
    _set_up("slack", steps, ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"), checks.check)


@_setup.command()
def discord() -> None:
    """Save a Discord bot's token and print its invite link."""
    from unbraid.adapters.discord import checks

    _set_up("discord", _DISCORD_STEPS, ("DISCORD_TOKEN",), checks.check)


@commands.command()
def doctor() -> None:
    """Check tokens, permissions, Redis, the model and the device, and say how to mend each."""
    from unbraid.bot.runtime.settings import Settings
    from unbraid.cli.doctor import examine

    if not _report(examine(Settings.load(), ENV_FILE)):
        raise typer.Exit(1)


def _set_up(
    platform: str,
    steps: str,
    names: Iterable[str],
    check: Callable[["Settings"], Coroutine[Any, Any, list["Finding"]]],
) -> None:
    import asyncio

    from pydantic import SecretStr

    from unbraid.adapters.findings import read_token
    from unbraid.bot.runtime.settings import Settings

    settings = Settings.load()
    typer.echo(steps)
    tokens = {name: read_token(SecretStr(_ask_secretly(name)), name, platform) for name in names}
    given = {name.lower(): SecretStr(token) for name, token in tokens.items()}
    findings = asyncio.run(check(settings.model_copy(update=given)))
    _write_env(ENV_FILE, tokens)
    in_order = _report(findings)
    typer.echo(f"\nSaved in {ENV_FILE.resolve()}, which only you can read.")
    for name, token in tokens.items():
        if os.environ.get(name, "") not in ("", token):
            typer.echo(f"{name} is also set in this shell, and that one wins: run `unset {name}`.")
    if not in_order:
        typer.echo("Mend what failed, then run `unbraid doctor`.")
        raise typer.Exit(1)
    typer.echo("Start the bot from this folder with `unbraid run`.")


def _ask_secretly(name: str) -> str:
    """A token from the terminal without echo, or else the next line of standard input."""
    if sys.stdin.isatty():
        return str(typer.prompt(f"{name} (it is not shown)", hide_input=True))
    if not (token := sys.stdin.readline().strip()):
        raise UnbraidError(
            f"no {name} was given: run this in a terminal, or pass one token a line on standard input"
        )
    return token


def _write_env(path: Path, values: Mapping[str, str]) -> None:
    """Set some lines and keep the rest. The file is replaced whole, and others can at no moment read it."""
    path = path.resolve()
    ours = re.compile(rf"\s*(?:export\s+)?(?:{'|'.join(values)})\s*=", re.IGNORECASE)
    try:
        old = path.read_text("utf-8").removesuffix("\n").split("\n") if path.exists() else []
        lines = [
            *(line for line in old if not ours.match(line)),
            *(f"{name}={text}" for name, text in values.items()),
        ]
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".env-") as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            draft.write_text("\n".join(lines) + "\n", "utf-8")
            draft.replace(path)
    except OSError as error:
        raise UnbraidError(
            f"cannot write {path} ({error.strerror}): run this in a folder of your own"
        ) from None


def _report(findings: Iterable["Finding"]) -> bool:
    """Print the findings, and say whether none failed."""
    from unbraid.adapters.fitting import one_line

    levels = set()
    for finding in findings:
        levels.add(finding.level)
        level = typer.style(f"{finding.level:<5}", fg=_COLOURS[finding.level])
        typer.echo(f"{level} {one_line(f'{finding.subject}: {finding.text}')}")
    return "fail" not in levels
