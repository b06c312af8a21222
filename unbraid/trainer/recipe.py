"""The recipe of a model folder: token vectors, then Bi-CL, then a linker for each encoder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Self

import numpy as np
import torch
from rich.console import Console
from rich.progress import track
from torch import Tensor

from unbraid.core.engine.encoding.encoder import Encoder, bodies
from unbraid.core.engine.encoding.minilm import HUB_NAME, MiniLM
from unbraid.core.engine.encoding.vocabulary import Vocabulary
from unbraid.core.engine.engine import Engine
from unbraid.core.engine.linker.network import Linker, LinkerSettings
from unbraid.core.engine.ranking import EncoderName
from unbraid.core.engine.weights import fingerprint_of, read_weights, write_weights
from unbraid.core.errors import UnbraidError
from unbraid.trainer.bicl import PRESETS, read_glove, train_bicl
from unbraid.trainer.corpus import LabelledChat, read_labelled
from unbraid.trainer.distil import distil, refine
from unbraid.trainer.linker.examples import TrainingSpan, all_features, training_spans
from unbraid.trainer.linker.items import with_item_conversations
from unbraid.trainer.linker.self_supervision import with_mentions_as_labels
from unbraid.trainer.linker.train import LinkerRecipe, train_linker
from unbraid.trainer.linker.variations import variations
from unbraid.trainer.reader.labels import ItemChat
from unbraid.trainer.run import Run
from unbraid.trainer.tokens import tune_tokens

CONTEXT = 128  # unlabelled messages kept before a chat's labelled ones
# Lower odds keep more conversations whole, and higher ones keep more questions apart.
_OPENING_ODDS = 1.5
_LONGEST_SILENCE = timedelta(days=7)
_FEW_LINKS = 0.2  # of the messages whose conversation is labelled
_DEV_SEED = 2**31  # the dev variations are the same for every run


@dataclass(frozen=True)
class TrainingData:
    """Chats to learn from, and chats that choose the best epoch."""

    train: tuple[LabelledChat, ...]
    dev: tuple[LabelledChat, ...]

    @classmethod
    def read(cls, paths: Sequence[Path]) -> Self:
        """A folder that holds `train/` gives that and its `dev/`, never its `test/`.

        Any other path is for training.
        """
        train, dev = [], []
        for path in paths:
            split = (path / "train").is_dir()
            train += read_labelled(path / "train" if split else path)
            dev += read_labelled(path / "dev") if split and (path / "dev").is_dir() else []
        return cls(tuple(map(_without_stray_links, train)), tuple(dev))

    def with_items(self, chats: Sequence[ItemChat]) -> Self:
        """Label, by their items, those chats that have items and no other labels."""
        by_messages = {chat.messages: chat for chat in chats}
        train = []
        for chat in self.train:
            items = None if chat.conversation or chat.parents else by_messages.get(chat.messages)
            train.append(with_item_conversations(items) if items else chat)
        return replace(self, train=tuple(train))


def _without_stray_links(chat: LabelledChat) -> LabelledChat:
    """A chat with links teaches only its linked messages, which would waste most of these."""
    has_few = len(chat.parents) < _FEW_LINKS * len(chat.conversation)
    return replace(chat, parents={}) if has_few else chat


@dataclass(frozen=True)
class Plan:
    """What model to make. With neither `distil` nor `glove`, it has the shipped token vectors."""

    encoder: EncoderName = "static"
    preset: str = "small"
    supervised_bicl: bool = True
    distil: bool = False
    glove: Path | None = None
    minilm: str | None = None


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
    encoder = Encoder(vocabulary, bicl, run.device, teacher if plan.encoder == "minilm" else None)
    own = replace(run, checkpoints=run.checkpoints / plan.encoder if run.checkpoints else None)
    return Engine(encoder, fit_linker(data, encoder, own))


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
            for each in start.tokenize(bodies(_for_linker(chat).messages))
        }
    )
    tokens = [list(each) for each in texts]
    with run.reduced_precision():
        targets = teacher.embed(tokens)
    refined = refine(start, tokens, targets, seed=run.seed)
    vocabulary = tune_tokens(refined, [_for_linker(chat) for chat in data.train], run)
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
    without: Sequence[str] = (),
) -> Linker:
    """Train a linker on the chats and their variations.

    `without` names features to do without.
    """
    train = _varied_spans(data.train, encoder, run)
    dev = _varied_spans(data.dev, encoder, replace(run, seed=_DEV_SEED))
    if not train:
        raise UnbraidError("No spoken message has a label. Label some, or give longer chats.")
    settings = start or _settings(train[0], encoder, without)
    return train_linker(train, dev, settings, recipe, run, _identity(data, encoder))


def _identity(data: TrainingData, encoder: Encoder) -> str:
    """Changes with any message or label, and with any model that the features come from."""
    transformer = encoder.minilm.fingerprint if encoder.minilm else ""
    tensors = (encoder.vocabulary.vectors, *encoder.bicl.state_dict().values())
    return fingerprint_of(f"{data!r} {encoder.bicl.settings} {transformer}", tensors)


def _settings(span: TrainingSpan, encoder: Encoder, without: Sequence[str]) -> LinkerSettings:
    settings = all_features(span, len(encoder.vocabulary.vectors))
    pair = tuple(name for name in settings.pair_features if name not in without)
    message = tuple(name for name in settings.message_features if name not in without)
    return replace(
        settings,
        pair_features=pair,
        message_features=message,
        opening_odds=_OPENING_ODDS,
    )


def _for_linker(chat: LabelledChat) -> LabelledChat:
    return _without_revivals(chat.spoken().trimmed(CONTEXT))


def _without_revivals(chat: LabelledChat) -> LabelledChat:
    """People reuse a topic's name for a new question weeks later.

    Where no link says otherwise, that is a new one.
    """
    if chat.parents:
        return chat
    latest: dict[str, tuple[datetime, str]] = {}
    conversation = {}
    for message in chat.messages:
        if (label := chat.conversation.get(message.id)) is not None:
            time, opener = latest.get(label, (message.time, message.id))
            conversation[message.id] = (
                opener if message.time - time < _LONGEST_SILENCE else message.id
            )
            latest[label] = (message.time, conversation[message.id])
    return replace(chat, conversation=conversation)


def _varied_spans(chats: Sequence[LabelledChat], encoder: Encoder, run: Run) -> list[TrainingSpan]:
    random = np.random.default_rng(run.seed % 2**64)
    found: list[TrainingSpan] = []
    console = Console(stderr=True, quiet=run.quiet)
    for chat in track(chats, "Working out features", console=console, transient=True):
        chat = _for_linker(chat)
        if not chat.conversation and not chat.parents:
            chat = with_mentions_as_labels(chat)
        if not chat.conversation and not chat.parents:
            continue
        # A variation differs by little but names, so its messages keep their originals' meanings.
        meanings = _meanings(chat, encoder, run) if encoder.minilm else None
        position = {each.id: at for at, each in enumerate(chat.messages)}
        for varied in (chat, *variations(chat, random)):
            own = (
                None
                if meanings is None
                else meanings[[position[each.id] for each in varied.messages]]
            )
            found += training_spans(varied, encoder, own)
    return found


def _meanings(chat: LabelledChat, encoder: Encoder, run: Run) -> Tensor:
    """The transformer's vectors, kept with the checkpoints as they are slow to work out."""
    tokens = encoder.vocabulary.tokenize(bodies(chat.messages))
    path = None
    if run.checkpoints and encoder.minilm:
        identity = fingerprint_of(f"{tokens} {encoder.minilm.fingerprint}")
        path = run.checkpoints / "meanings" / f"{identity}.safetensors"
    if path and path.is_file():
        return read_weights(path)[0]["meanings"].float()
    with run.reduced_precision():
        meanings = encoder.meanings(tokens).to(torch.float16)
    if path:
        write_weights(path, {"meanings": meanings}, {})
    return meanings.float()
