"""`unbraid backup` and `unbraid restore`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from unbraid.core.errors import UnbraidError

if TYPE_CHECKING:
    from unbraid.bot.store.backup import Backup

commands = typer.Typer()


@commands.command()
def backup(file: Annotated[Path, typer.Argument(help="The file to write.")]) -> None:
    """Save settings, schedules, corrections, choices and the record of posts, but no message."""
    import asyncio

    from unbraid.bot.runtime.settings import Settings
    from unbraid.bot.store.backup import make_backup
    from unbraid.bot.store.records import pack_fields
    from unbraid.cli.stored import open_store, replacing

    async def make() -> "Backup":
        async with open_store(Settings.load()) as store:
            return await make_backup(store)

    made = asyncio.run(make())
    if not made.spaces:
        raise UnbraidError("Redis holds nothing of Unbraid's, so no file was written")
    try:
        with replacing(file) as output:
            output.write(pack_fields(made))
    except OSError as error:
        raise UnbraidError(f"cannot write {file} ({error.strerror}): name another file") from None
    typer.echo(f"Saved {_contents(made)} to {file}.")


@commands.command()
def restore(file: Annotated[Path, typer.Argument(help="What `unbraid backup` wrote.")]) -> None:
    """Add a backup to the store. No opt-out, `forget` or `off` that the store has is undone."""
    import asyncio

    from unbraid.bot.runtime.settings import Settings
    from unbraid.bot.store import restoring
    from unbraid.bot.store.formats import prepare_format
    from unbraid.cli.stored import open_store

    settings, saved = Settings.load(), _read(file)

    async def add() -> None:
        async with open_store(settings, to_write=True) as store:
            await prepare_format(store)
            await restoring.restore(store, saved, settings.retention_days)

    asyncio.run(add())
    typer.echo(
        f"Restored {_contents(saved)}.\n"
        f"The backup knows each opt-out, `forget` and `off` up to {saved.made:%F %T} UTC. "
        "Those that this Redis has still hold. If it lost any that were made since, ask members "
        "to repeat them."
    )


def _read(file: Path) -> "Backup":
    import json

    from unbraid.bot.store.backup import Backup
    from unbraid.bot.store.formats import FORMAT
    from unbraid.bot.store.records import unpack_fields

    try:
        content = file.read_bytes()
        if json.loads(content)["format"] > FORMAT:
            raise UnbraidError(f"{file} is from a newer release: upgrade Unbraid to restore it")
        return unpack_fields(Backup, content)
    except OSError as error:
        raise UnbraidError(f"cannot read {file} ({error.strerror})") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise UnbraidError(
            f"{file} is cut short, or is not what `unbraid backup` writes: nothing was changed"
        ) from None


def _contents(saved: "Backup") -> str:
    from unbraid.core.words import count

    channels = [each for space in saved.spaces for each in space.channels]
    read = [each for each in channels if each.channel != each.channel.space.outbox]
    schedules = sum(len(each.schedules) for each in channels)
    people = sum(len(space.cutoffs) for space in saved.spaces)
    counts = (count(len(read), "channel"), count(schedules, "schedule"), count(people, "opt-out"))
    return "{}, {} and {}".format(*counts)
