"""The commands that connect Unbraid to a platform, and check that all is in order."""

import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from unbraid.adapters.registry import PLATFORMS, load_adapter
from unbraid.cli.env_file import ENV_FILE, save_in_env_file
from unbraid.core.errors import UnbraidError

if TYPE_CHECKING:
    from unbraid.adapters.findings import Finding

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}

commands = typer.Typer()
_setup = typer.Typer(
    no_args_is_help=True,
    help="Create the bot on a platform, check its tokens, and save them in .env.",
)
commands.add_typer(_setup, name="setup")


@commands.command()
def doctor(
    channel: Annotated[
        str | None,
        typer.Option(
            help="Also post in this channel, see the event, edit, read history and delete.",
            metavar="ID",
        ),
    ] = None,
) -> None:
    """Check settings, tokens, permissions, Redis and the model, and say how to mend each."""
    from unbraid.cli.doctor import examine

    if not _report(examine(channel)):
        raise typer.Exit(1)


def _set_up(context: typer.Context) -> None:
    import asyncio

    from pydantic import SecretStr

    from unbraid.adapters.findings import read_token

    adapter = load_adapter(context.command.name or "")
    settings = adapter.settings.load()
    typer.echo(adapter.setup_steps)
    tokens = {}
    for name in adapter.tokens:
        tokens[name] = read_token(SecretStr(_ask_secretly(name)), name, adapter.name)
    fields = {name.lower(): SecretStr(token) for name, token in tokens.items()}
    findings = asyncio.run(adapter.check(settings.model_copy(update=fields)))
    save_in_env_file(tokens)
    in_order = _report(findings)
    typer.echo(f"\nSaved in {ENV_FILE.resolve()}, which only you can read.")
    for name, token in tokens.items():
        if os.environ.get(name, "") not in ("", token):
            typer.echo(f"{name} is also set in this shell, and that one wins: run `unset {name}`.")
    if not in_order:
        typer.echo("Mend what failed, then run `unbraid doctor`.")
        raise typer.Exit(1)
    typer.echo("Try it with `unbraid doctor --channel ID`, which posts and deletes one message.")
    typer.echo("Start the bot from this folder with `unbraid run`.")


for _name in PLATFORMS:
    _setup.command(_name, help=f"Create the bot on {_name.title()} and save its tokens.")(_set_up)


def _ask_secretly(name: str) -> str:
    """A token from the terminal without echo, or else the next line of standard input."""
    if sys.stdin.isatty():
        return str(typer.prompt(f"{name} (it is not shown)", hide_input=True))
    token = sys.stdin.readline().strip()
    if not token:
        raise UnbraidError(
            f"no {name} was given: run this in a terminal, or pass a token a line on standard input"
        )
    return token


def _report(findings: Iterable["Finding"]) -> bool:
    """Print the findings, and say whether none failed."""
    from unbraid.adapters.fitting import one_line

    levels = set()
    for finding in findings:
        levels.add(finding.level)
        level = typer.style(f"{finding.level:<5}", fg=_COLOURS[finding.level])
        text = one_line(f"{finding.subject}: {finding.text}")
        typer.echo(f"{level} {text}")
    return "fail" not in levels
