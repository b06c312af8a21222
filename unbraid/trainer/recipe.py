"""The recipe of a model folder: token vectors, Bi-CL, the linker, and the second look."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.progress import track

from unbraid.core.engine.base_model import find_base
from unbraid.core.engine.encoding.encoder import Encoder, bodies
from unbraid.core.engine.encoding.minilm import HUB_NAME, MiniLM
from unbraid.core.engine.encoding.multilingual import FILE_NAME, Base, Multilingual
from unbraid.core.engine.encoding.vocabulary import Vocabulary
from unbraid.core.engine.engine import Engine
from unbraid.core.engine.folders import SHIPPED
from unbraid.core.engine.linker.network import Linker
from unbraid.core.engine.ranking import EncoderName
from unbraid.core.engine.weights import fingerprint_of
from unbraid.core.errors import UnbraidError
from unbraid.trainer.bicl import PRESETS, read_glove, train_bicl
from unbraid.trainer.data import Family, TrainingData, for_linker
from unbraid.trainer.distil import distil, refine
from unbraid.trainer.linker.examples import TrainingSpan, all_features, training_spans
from unbraid.trainer.linker.train import LinkerRecipe, Linkers, train_linker
from unbraid.trainer.look.train import train_look
from unbraid.trainer.run import Run
from unbraid.trainer.tokens import tune_tokens
from unbraid.trainer.vectors import encode_family

_DEV_SEED = 2**31  # the dev variations are the same for every run


@dataclass(frozen=True)
class Plan:
    """What model to make. With neither `distil` nor `glove`, it has the shipped token vectors."""

    encoder: EncoderName = "static"
    preset: str = "small"
    supervised_bicl: bool = True
    distil: bool = False
    glove: Path | None = None
    minilm: str | None = None
    base: Path | None = None


def train_engine(data: TrainingData, plan: Plan, run: Run) -> Engine:
    """Train every part from nothing."""
    if not any(chat.conversation or chat.parents for chat in data.train):
        raise UnbraidError(
            "No chat has labels. Put a NAME.gold beside each NAME.jsonl, or use --adapt."
        )
    if plan.glove and (plan.distil or plan.encoder == "minilm"):
        raise UnbraidError(
            "GloVe's words are not MiniLM's tokens. "
            "Use --glove without --distil and --encoder minilm."
        )
    teacher = (
        MiniLM(plan.minilm or HUB_NAME, run.device)
        if plan.distil or plan.encoder == "minilm"
        else None
    )
    tuned = None
    if plan.encoder == "multilingual":
        tuned = Multilingual.load(Base(find_base(plan.base), run.device), SHIPPED / FILE_NAME)
    if teacher and plan.distil:
        vocabulary = distil_vocabulary(data, teacher, run)
    else:
        vocabulary = read_glove(plan.glove) if plan.glove else Vocabulary.load()
    bicl = train_bicl(
        data.train,
        data.dev,
        vocabulary,
        PRESETS[plan.preset],
        supervised=plan.supervised_bicl,
        seed=run.seed,
        device=run.device,
        checkpoints=run.checkpoints,
        quiet=run.quiet,
    )
    minilm = teacher if plan.encoder == "minilm" else None
    encoder = Encoder(
        vocabulary, run.device, minilm=minilm, multilingual=tuned, reads_minilm=bool(minilm)
    )
    linker, scouts = fit_linker(data, encoder, run)
    engines = [Engine(encoder.for_linker(), bicl, scout, None) for scout in scouts]
    return Engine(encoder, bicl, linker, train_look(data.shown(run.seed), encoder, engines, run))


def distil_vocabulary(data: TrainingData, teacher: MiniLM, run: Run) -> Vocabulary:
    """Token vectors whose sums imitate the teacher on the training text, tuned to its labels."""
    identity = fingerprint_of(f"{data.train!r} {teacher.fingerprint} {run.seed}")
    folder = run.checkpoints / f"vocabulary-{identity}" if run.checkpoints else None
    if folder and (folder / "vocabulary.safetensors").is_file():
        return Vocabulary.load(folder)
    start = distil(teacher)
    texts = sorted(
        {
            tuple(each)
            for chat in data.train
            for each in start.tokenize(bodies(for_linker(chat).messages))
        }
    )
    tokens = [list(each) for each in texts]
    with run.reduced_precision():
        targets = teacher.embed(tokens)
    refined = refine(start, tokens, targets, seed=run.seed)
    vocabulary = tune_tokens(refined, [for_linker(chat) for chat in data.train], run)
    if not folder:
        return vocabulary
    vocabulary.save(folder)
    return Vocabulary.load(folder)  # rounded, as a resumed run will find it


def fit_linker(
    data: TrainingData,
    encoder: Encoder,
    run: Run,
    *,
    start: Linker | None = None,
    recipe: LinkerRecipe = LinkerRecipe(),  # noqa: B008
) -> Linkers:
    """Train a linker on the chats and their variations."""
    encoder = encoder.for_linker()
    train = _spans(data.shown(run.seed), encoder, run)
    dev = _spans(TrainingData(data.dev, ()).shown(_DEV_SEED), encoder, run)
    if not train:
        raise UnbraidError("No spoken message has a label. Label some, or give longer chats.")
    settings = start or all_features(train[0], len(encoder.vocabulary.vectors))
    return train_linker(train, dev, settings, recipe, run, _identity(data, encoder))


def _identity(data: TrainingData, encoder: Encoder) -> str:
    """Changes with any message or label, and with any model that the features come from."""
    transformer = encoder.minilm.fingerprint if encoder.minilm else ""
    return fingerprint_of(f"{data!r} {transformer}", [encoder.vocabulary.vectors])


def _spans(families: Sequence[Family], encoder: Encoder, run: Run) -> list[TrainingSpan]:
    found: list[TrainingSpan] = []
    console = Console(stderr=True, quiet=run.quiet)
    for family in track(families, "Encoding", console=console, transient=True):
        encoded = encode_family(family, encoder, run)
        for chat, encodings in zip(family.chats, encoded, strict=True):
            found += training_spans(chat, family.fold, encoder, encodings)
    return found
