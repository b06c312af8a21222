"""Fitting the linear models that score a message's wording."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from unbraid.core.items.wording import BUCKETS, SCORES, Wording, WordingModel, encode
from unbraid.trainer.reader.labels import ItemChat, ItemLabel

_REPLIES = 20
# The vector's length beside the n-grams', which is about 1.
_VECTOR_SCALE = 0.6
_REGULARISATION = 2.0

# For each score: the positions of the messages that it learns from, and the truth of each.
Examples = dict[str, dict[int, bool]]


def wording_examples(chat: ItemChat) -> Examples:
    """What each score learns from one untangled chat."""
    positions = {message.id: position for position, message in enumerate(chat.messages)}
    examples: Examples = {name: {} for name in SCORES}
    replies = _replies(chat)
    if not chat.complete:
        for label in chat.labels:
            examples["is_outcome"] |= dict.fromkeys(replies[label], False)
            examples["is_outcome"] |= {positions[key]: True for key in label.outcome}
        return examples
    for name in ("opens_ask", "opens_news", "is_outcome"):
        examples[name] = dict.fromkeys(positions.values(), False)
    for label in chat.labels:
        for key in label.opening:
            examples["opens_ask" if label.kind == "ask" else "opens_news"][positions[key]] = True
            examples["matters"][positions[key]] = label.importance >= 2
            examples["must_see"][positions[key]] = label.importance == 3
            if label.kind == "ask":
                examples["goes_unanswered"][positions[key]] = not label.settled
        for key in label.outcome:
            examples["is_outcome"][positions[key]] = True
        if label.kind == "ask":
            for name, position, truth in _reply_examples(chat, label, replies[label], positions):
                examples[name][position] = truth
    return examples


def novel_examples(chats: Sequence[ItemChat]) -> Iterator[tuple[Wording, Examples]]:
    """Each chat's wording and examples, without the texts that an earlier variation of it has."""
    seen: defaultdict[str, set[str]] = defaultdict(set)
    for chat in chats:
        known = seen[chat.name]
        novel = [at for at, message in enumerate(chat.messages) if message.text not in known]
        known.update(message.text for message in chat.messages)
        examples = {}
        for name, truths in wording_examples(chat).items():
            examples[name] = {row: truths[at] for row, at in enumerate(novel) if at in truths}
        yield encode([chat.messages[at] for at in novel]), examples


def _replies(chat: ItemChat) -> dict[ItemLabel, list[int]]:
    """The messages that hang from each label's openings and outcomes."""
    owners: dict[str | None, ItemLabel] = {}
    for label in chat.labels:
        owners |= dict.fromkeys(label.outcome, label)
    for label in chat.labels:
        owners |= dict.fromkeys(label.opening, label)
    replies: dict[ItemLabel, list[int]] = defaultdict(list)
    for position, placement in enumerate(chat.placements):
        if owner := owners.get(placement.id, owners.get(placement.parent)):
            owners[placement.id] = owner
            if placement.id not in owner.opening and len(replies[owner]) < _REPLIES:
                replies[owner].append(position)
    return replies


def _reply_examples(
    chat: ItemChat, label: ItemLabel, replies: list[int], positions: dict[str, int]
) -> Iterator[tuple[str, int, bool]]:
    asker = chat.messages[positions[label.opening[0]]].author
    answered_at = min((positions[key] for key in label.outcome), default=0)
    from_asker = [position for position in replies if chat.messages[position].author == asker]
    for position in replies:
        if position not in from_asker:
            yield "helps", position, chat.messages[position].id in label.outcome
            continue
        if label.status != "solved" or position < answered_at:
            yield "confirms", position, False
        elif position in from_asker[-2:]:
            yield "confirms", position, True
        if not label.settled or position >= answered_at:
            yield "persists", position, not label.settled


def fit_wording(chats: Sequence[tuple[Wording, Examples]]) -> WordingModel:
    """Fit every score, given each chat's wording and examples."""
    wordings, examples = zip(*chats, strict=True)
    ngrams = sparse.vstack([wording.ngrams for wording in wordings], format="csr")
    vectors = np.concatenate([wording.vectors for wording in wordings])
    offsets = np.cumsum([0, *(len(wording.vectors) for wording in wordings)])

    # An n-gram that hardly anyone used gets no weight, and a common one is damped.
    frequency = np.bincount(ngrams.indices, minlength=BUCKETS)
    rarity = np.log(len(vectors) / (frequency + 1)).clip(0.5, 6) / 4 * (frequency >= 3)
    scales = np.concatenate([rarity, np.full(vectors.shape[1], _VECTOR_SCALE)])
    inputs = sparse.hstack([ngrams, sparse.csr_array(vectors)], format="csr")
    inputs.data *= scales[inputs.indices]
    inputs.indices = inputs.indices.astype(np.int32)  # as liblinear needs them
    inputs.indptr = inputs.indptr.astype(np.int32)

    weights, biases = [], []
    for name in SCORES:
        rows: list[int] = []
        truths: list[bool] = []
        for offset, own in zip(offsets, examples, strict=False):
            rows += [offset + position for position in own[name]]
            truths += own[name].values()
        regression = LogisticRegression(
            C=_REGULARISATION, solver="liblinear", dual=True, tol=0.1, random_state=0
        )
        regression.fit(inputs[rows], truths)
        weights.append(regression.coef_[0] * scales)
        biases.append(regression.intercept_[0])
    table = np.array(weights, dtype=np.float32).T.copy()
    return WordingModel(table[:BUCKETS], table[BUCKETS:], np.array(biases, dtype=np.float32))
