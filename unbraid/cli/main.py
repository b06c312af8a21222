"""The `unbraid` command. What is heavy is imported only when needed, so `--help` is instant."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from unbraid.cli import backup, serve, setup
from unbraid.cli.env_file import apply_env_file
from unbraid.cli.export import export
from unbraid.cli.search import search
from unbraid.cli.train import evaluate, train, train_encoder, train_reader
from unbraid.cli.untangle import untangle
from unbraid.core.errors import UnbraidError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(untangle)
app.command()(search)
app.add_typer(setup.commands)
app.add_typer(serve.commands)
app.add_typer(backup.commands)
app.command()(export)
app.command()(train)
app.command()(train_encoder)
app.command()(train_reader)
app.command()(evaluate)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"unbraid {version('unbraid')}")
        raise typer.Exit


@app.callback()
def unbraid(
    _version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Untangle a busy Slack or Discord channel into its conversations."""


def main() -> None:
    """Run the command, turning bad input into one line and exit status 2."""
    apply_env_file()
    try:
        app()
    except UnbraidError as error:
        typer.echo(f"unbraid: {error}", err=True)
        sys.exit(2)
