"""The look's recipe. It learns from chats that neither the linker nor the heads have seen."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track
from torch import Tensor

from unbraid.core.engine.encoding.encoder import Encoder
from unbraid.core.engine.encoding.multilingual import ROLE_DIM
from unbraid.core.engine.engine import Engine
from unbraid.core.engine.look.model import Judge, Look, Weights
from unbraid.core.engine.ranking import EncoderName, Span
from unbraid.trainer.data import FOLDS, Family
from unbraid.trainer.linker.variations import SCRIPTS
from unbraid.trainer.look.examples import Examples, Lesson, RankedChat, rehearse
from unbraid.trainer.look.heads import Utterances, train_head
from unbraid.trainer.look.scorer import train_scorer
from unbraid.trainer.run import Run
from unbraid.trainer.vectors import encode_family, family_vectors

# The share of right choices in each round of rehearsals.
_GUIDANCE = (0.6, 0.3)
# A transformer is slow, so it reads only so much of a source, and only well-labelled chats.
_TRANSFORMER_MESSAGES = 7500
_WELL_LABELLED = 0.75
_SOURCE_MESSAGES = 30_000  # with their variations

Vectors = Mapping[int, Sequence[Tensor]]  # By a family's number, each of its chats'.


@dataclass(frozen=True)
class Material:
    """The ranked chats, and the heads: for each fold those that never saw it, and then the last."""

    chats: Sequence[RankedChat]
    heads: Sequence[Mapping[str, Weights]]


def train_look(
    families: Sequence[Family], encoder: Encoder, scouts: Sequence[Engine], run: Run
) -> Look | None:
    """It has judges for `static` and the encoder. None means too little to learn from."""
    if len({each.fold for each in families if each.original.conversation}) < FOLDS:
        return None
    judges = train_judges(gather_material(families, encoder, scouts, run), run)
    if "static" not in judges:
        return None
    tuned = encoder.multilingual.fingerprint if encoder.multilingual else ""
    return Look(judges, encoder.vocabulary.fingerprint, tuned)


def gather_material(
    families: Sequence[Family], encoder: Encoder, scouts: Sequence[Engine], run: Run
) -> Material:
    """From the chats whose conversations are labelled."""
    families = [each for each in families if each.original.conversation]
    vectors = transformer_vectors(families, encoder, run)
    chats = rank_unseen(families, vectors, encoder, scouts, run)
    return Material(chats, train_heads(families, vectors, encoder, run))


def transformer_vectors(families: Sequence[Family], encoder: Encoder, run: Run) -> Vectors:
    """For the families that the encoder has time to read. Long chats come first."""
    vectors, read = {}, Counter[str]()
    numbers = sorted(range(len(families)), key=lambda at: -len(families[at].original.messages))
    for number in numbers if encoder.name != "static" else ():
        chat = families[number].original
        size = len(chat.messages)
        has_room = read[chat.source] + size <= _TRANSFORMER_MESSAGES or chat.source == SCRIPTS
        if has_room and len(chat.conversation) >= _WELL_LABELLED * size:
            read[chat.source] += size
            vectors[number] = family_vectors(families[number], encoder, run)
    return vectors


def rank_unseen(
    families: Sequence[Family],
    vectors: Vectors,
    encoder: Encoder,
    scouts: Sequence[Engine],
    run: Run,
) -> list[RankedChat]:
    """Each chat by its fold's scout. Those with a transformer's vectors are taken first."""
    ranked, taken = [], Counter[str]()
    shuffled = np.random.default_rng(run.seed % 2**64).permutation(len(families)).tolist()
    numbers = sorted(shuffled, key=lambda number: number not in vectors)
    console = Console(stderr=True, quiet=run.quiet)
    for number in track(numbers, "Ranking unseen chats", console=console, transient=True):
        family = families[number]
        scout, source = scouts[family.fold], family.original.source
        if taken[source] > _SOURCE_MESSAGES:
            continue
        encoded = encode_family(family, scout.encoder, run)
        for at, (chat, encodings) in enumerate(zip(family.chats, encoded, strict=True)):
            taken[source] += len(chat.messages)
            ids = [each.id for each in chat.messages]
            (rankings,) = scout.rank([Span(ids, encodings, 0, len(ids))])
            gists = scout.encoder.gists(encodings)
            own: dict[EncoderName, NDArray[np.int8]] = {"static": gists.vectors["static"]}
            if number in vectors:
                own[encoder.name] = vectors[number][at].numpy()
            ranked.append(RankedChat(chat, family.fold, replace(gists, vectors=own), rankings))
    return [each for each in ranked if each.rankings]


def train_heads(
    families: Sequence[Family], vectors: Vectors, encoder: Encoder, run: Run
) -> list[dict[str, Weights]]:
    """The heads that never saw each fold, and then those that saw all."""
    packer = Encoder(encoder.vocabulary, encoder.device)
    static = {}
    for number, family in enumerate(families):
        encodings = packer.encode(family.original.messages)
        static[number] = [torch.from_numpy(packer.vectors_in(encodings))]

    found: list[dict[str, Weights]] = [{} for _ in range(FOLDS + 1)]
    for name, by_family in {encoder.name: vectors, "static": static}.items():
        chats = {at: Utterances.of(families[at].original, own[0]) for at, own in by_family.items()}
        role_dim = ROLE_DIM if name == "multilingual" else 0
        for hidden, heads in enumerate(found if chats else ()):
            shown = [chat for at, chat in chats.items() if families[at].fold != hidden]
            heads[name] = train_head(shown or list(chats.values()), run, role_dim)
    return found


def train_judges(material: Material, run: Run) -> dict[str, Judge]:
    """One for each encoder whose vectors led to any choice."""
    judges = {}
    for encoder, head in material.heads[-1].items():
        if scorer := teach_scorer(material, encoder, run):
            judges[encoder] = Judge(head, scorer)
    return judges


def teach_scorer(material: Material, encoder: str, run: Run) -> Weights:
    """Each round adds the choices that the round before leads to."""
    chats = [chat for chat in material.chats if encoder in chat.gists.vectors]
    scorer: Weights = {}
    lesson, random = Lesson(), np.random.default_rng(run.seed % 2**64)
    for guidance in _GUIDANCE:
        for chat in chats:
            judge = Judge(material.heads[chat.fold][encoder], scorer)
            rehearse(chat, Look({encoder: judge}, ""), lesson, guidance, random)
        if lesson.evidence:
            scorer = train_scorer(Examples.of(lesson), run)
    return scorer
