"""The commands that train a model, and `unbraid evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from unbraid.cli.engine import load_engine
from unbraid.core.engine.ranking import Device, EncoderName, Method
from unbraid.core.errors import UnbraidError

_Paths = Annotated[
    list[Path],
    typer.Argument(
        metavar="DATA...",
        readable=False,
        help=(
            "The Ubuntu IRC corpus's folder, chat files with NAME.gold or NAME.items beside them, "
            "or folders of those."
        ),
    ),
]
_Encoder = Annotated[
    EncoderName | None, typer.Option(help="By default, UNBRAID_ENCODER or multilingual.")
]
_Device = Annotated[Device | None, typer.Option(help="By default, UNBRAID_DEVICE or auto.")]
_ReaderData = Annotated[
    Path, typer.Argument(readable=False, help="The folder of train-items/ and train/.")
]
_Output = Annotated[Path, typer.Option("--output", "-o", help="The model folder to write to.")]
_MadeUp = Annotated[
    list[Path] | None,
    typer.Option(help="A folder of made-up channels' scripts, to learn from too. Repeatable."),
]
_NEW = "A new model"


def train(
    data: _Paths,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The model folder to write, for UNBRAID_MODEL.")
    ],
    adapt: Annotated[
        bool,
        typer.Option(
            "--adapt", help="Go on from the current model, on chats with labels or without."
        ),
    ] = False,
    encoder: _Encoder = None,
    device: _Device = None,
    seed: int = 0,
    checkpoints: Annotated[
        Path | None,
        typer.Option(
            help="Where to save progress and resume from. By default, OUTPUT/checkpoints."
        ),
    ] = None,
    unsupervised: Annotated[
        bool, typer.Option("--unsupervised", help="Train Bi-CL without labels, by EM.")
    ] = False,
    preset: Annotated[
        Literal["small", "paper"], typer.Option(help="Bi-CL's size.", rich_help_panel=_NEW)
    ] = "small",
    distil: Annotated[
        bool,
        typer.Option(
            "--distil", help="Make the token vectors again from MiniLM.", rich_help_panel=_NEW
        ),
    ] = False,
    glove: Annotated[
        Path | None,
        typer.Option(help="Take the token vectors from a GloVe text file.", rich_help_panel=_NEW),
    ] = None,
) -> None:
    """Train a model, or adapt one to your own chats."""
    if adapt and (distil or glove or preset != "small"):
        raise UnbraidError(
            "--adapt keeps the model's sizes and token vectors. "
            "Drop --preset, --distil and --glove."
        )

    from unbraid.bot.runtime.settings import Settings
    from unbraid.core.engine.engine import choose_device
    from unbraid.core.items import Reader
    from unbraid.trainer.data import TrainingData
    from unbraid.trainer.reader.folder import write_adapted_reader
    from unbraid.trainer.reader.labels import find_item_files, read_item_chat
    from unbraid.trainer.recipe import Plan, train_engine
    from unbraid.trainer.run import Run

    settings = Settings.load()
    encoder, chats = encoder or settings.encoder, TrainingData.read(data)
    item_chats = [read_item_chat(path) for path in find_item_files(data)]
    _check_output(output, settings.model if adapt else None)
    reader = Reader.load(settings.model if adapt else None)
    run = Run(seed, choose_device(device or settings.device), checkpoints or output / "checkpoints")
    if adapt:
        from unbraid.trainer.adapt import adapt as adapt_engine

        start = load_engine(settings, encoder=encoder, device=device)
        result = adapt_engine(start, chats.train, run, unsupervised_bicl=unsupervised)
        engine = result.engine
        _report(result.before, result.after)
    else:
        plan = Plan(encoder, preset, not unsupervised, distil, glove, settings.minilm)
        engine = train_engine(chats.with_items(item_chats), plan, run)
    engine.save(output)
    # A folder without a reader follows the shipped one from release to release.
    if item_chats or reader.fingerprint != Reader.load().fingerprint:
        write_adapted_reader(reader, item_chats, engine, output, seed)
    if item_chats:
        labels = sum(len(chat.labels) for chat in item_chats)
        typer.echo(f"unbraid: Adapted the reader to {labels:,} labelled items.", err=True)
    typer.echo(
        f"unbraid: Wrote {output}. Use it with UNBRAID_MODEL={output} UNBRAID_ENCODER={encoder}",
        err=True,
    )


def train_encoder(
    data: _ReaderData, output: _Output, made_up: _MadeUp = None, seed: int = 0
) -> None:
    """Tune the multilingual encoder from its base, as the shipped one was."""
    from unbraid.bot.runtime.settings import Settings
    from unbraid.core.engine.base_model import find_base
    from unbraid.core.engine.encoding.multilingual import Base
    from unbraid.trainer.reader.folder import write_encoder
    from unbraid.trainer.reader.public import read_training_chats
    from unbraid.trainer.run import Run

    settings, chats = Settings.load(), read_training_chats(data, made_up or ())
    _check_output(output, None)
    engine = load_engine(settings, encoder="static")
    base = Base(find_base(settings.multilingual), engine.device)
    write_encoder(chats, engine, base, output, Run(seed, engine.device, output / "checkpoints"))
    _say(f"Wrote the encoder and its network to {output}")


def train_reader(
    data: _ReaderData,
    output: _Output,
    made_up: _MadeUp = None,
    drills: Annotated[
        list[Path] | None, typer.Option(help="The same, for scripts to be shown more often.")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(help="A folder of more labels for the chats of train/.")
    ] = None,
    seed: int = 0,
) -> None:
    """Train the reader of items, as the shipped one was."""
    from unbraid.bot.runtime.settings import Settings
    from unbraid.core.engine.folders import own_or_shipped
    from unbraid.core.items import attention
    from unbraid.trainer.reader.folder import write_network, write_trees
    from unbraid.trainer.reader.public import read_scripts, read_stretches, read_training_chats
    from unbraid.trainer.run import Run

    settings, chats = Settings.load(), read_training_chats(data, made_up or ())
    if labels:
        chats += read_stretches(data, labels)
    _check_output(output, None)
    drilled = read_scripts(drills or ())
    write_trees(chats, drilled, load_engine(settings, encoder="static"), output, seed, _say)
    if settings.encoder == "multilingual":
        network = attention.Network.load(own_or_shipped(settings.model, attention.FILE_NAME))
        write_network(chats, drilled, load_engine(settings), network, output, Run(seed))
    _say(f"Wrote the reader to {output}")


def _say(step: str) -> None:
    typer.echo(f"unbraid: {step}", err=True)


def evaluate(
    data: _Paths,
    method: Annotated[Method, typer.Option(help="Or one paper's method alone.")] = "fused",
    encoder: _Encoder = None,
    device: _Device = None,
) -> None:
    """Score the model on labelled chats: one line of JSON for each file or folder."""
    from unbraid.bot.runtime.settings import Settings
    from unbraid.trainer.corpus import read_labelled
    from unbraid.trainer.figures import figures

    sets = [
        (path, [chat for chat in read_labelled(path) if chat.conversation or chat.parents])
        for path in data
    ]
    for path, chats in sets:
        if not chats:
            raise UnbraidError(
                f"{path}: no chat has labels. Put a NAME.gold beside each NAME.jsonl."
            )
    engine = load_engine(Settings.load(), encoder=encoder, device=device, method=method)
    for path, chats in sets:
        found = figures([(chat, engine.untangle(chat.messages)) for chat in chats])
        typer.echo(json.dumps({"set": path.name} | found))


def _check_output(output: Path, start: Path | None) -> None:
    """Fail before the long work, not after it."""
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UnbraidError(
            f"{output}: cannot be made a folder ({error.strerror}). Give -o another."
        ) from error
    if start and start.exists() and output.samefile(start):
        raise UnbraidError(
            f"{output} is the model being adapted, which would be lost. Give -o another folder."
        )


def _report(before: dict[str, float], after: dict[str, float]) -> None:
    if not before:
        typer.echo(
            "The held-out part has no labels, replies or mentions, so the change is unmeasured."
        )
        return
    typer.echo(f"{'Held-out part':<14}{'before':>8}{'after':>8}")
    for name, value in before.items():
        typer.echo(f"{name:<14}{value:>8}{after[name]:>8}")
    if sum(after.values()) <= sum(before.values()):
        typer.echo("The adapted model is no better here: keep the one you have.")
