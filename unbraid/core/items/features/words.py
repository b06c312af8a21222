"""The features that tell whether a word of an item's opening belongs in its title."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unbraid.core.items.cues import lexicon
from unbraid.core.items.forest import Columns
from unbraid.core.items.parsing import ParsedMessage
from unbraid.core.items.wording import word_vectors

MAX_SENTENCES = 10
_MAX_WORDS = 80
# Code, capitals inside a sentence, and katakana, in which Japanese writes foreign names.
_NAME_LIKE = re.compile(r"`[^`\n]{1,60}`|(?<=[^\s.?!] )[A-Z]\w+|[\u30a1-\u30fc]{2,}")


@dataclass(frozen=True)
class Subject:
    """What a title is chosen from and by: the item's openings, the likeliest first, and replies."""

    openings: Sequence[ParsedMessage]
    replies: Sequence[ParsedMessage]
    is_news: bool = False


def stem(word: str) -> str:
    """Enough of a word to know it again in another form."""
    return word[:5]


def word_features(subjects: Sequence[Subject]) -> tuple[list[list[str]], Columns]:
    """Each subject's distinct words, and their features, one row a word."""
    described = [_describe(subject) for subject in subjects]
    words = [list(rows) for rows in described]
    rows = [row for by_word in described for row in by_word.values()]
    if not rows:
        return words, {}
    table = np.array([list(row.values()) for row in rows], dtype=np.float32)
    columns: Columns = dict(zip(rows[0], table.T, strict=True))

    vectors = word_vectors([word for own in words for word in own])
    owners = np.repeat(np.arange(len(words)), [len(own) for own in words])
    topics = np.zeros((len(words), vectors.shape[1]), np.float32)
    np.add.at(topics, owners, vectors)
    topics /= np.linalg.norm(topics, axis=1, keepdims=True) + 1e-6
    columns["rarity"] = np.linalg.norm(vectors, axis=1)
    columns["on_topic"] = np.einsum("wd,wd->w", vectors, topics[owners])
    columns["on_topic_cosine"] = columns["on_topic"] / (columns["rarity"] + 1e-6)
    # The first dimensions hold the broadest classes of words.
    for dimension in range(12):
        columns[f"meaning_{dimension}"] = vectors[:, dimension] / (columns["rarity"] + 1e-6)
    return words, columns


def _describe(subject: Subject) -> dict[str, dict[str, float]]:
    asker = subject.openings[0].author
    by_asker: Counter[str] = Counter()
    by_others: Counter[str] = Counter()
    for reply in subject.replies:
        (by_asker if reply.author == asker else by_others).update(set(map(stem, reply.terms)))
    sentences = []
    for rank, opening in enumerate(subject.openings):
        for place, sentence in enumerate(opening.sentences[:MAX_SENTENCES]):
            sentences.append((rank, place, opening, sentence))
    uses = Counter(stem(term) for *_, sentence in sentences for term in sentence.terms)
    asked = {stem(term) for *_, sentence in sentences if sentence.asks for term in sentence.terms}

    rows: dict[str, dict[str, float]] = {}
    for rank, place, opening, sentence in sentences:
        text = opening.message.text[sentence.start : sentence.end]
        folded = text.casefold()
        names = " ".join(_NAME_LIKE.findall(text)).casefold()
        for word in sorted(sentence.terms - rows.keys())[: _MAX_WORDS - len(rows)]:
            rows[word] = {
                "opening_rank": rank,
                "sentence": place,
                "sentences_after": len(opening.sentences) - place - 1,
                "in_prose": sentence.kind == "prose",
                "in_question": stem(word) in asked,
                "in_problem": "problem" in sentence.cues,
                "in_aside": "aside" in sentence.cues,
                "sentence_words": len(sentence.terms),
                "offset": folded.find(word),
                "offset_from_end": len(folded) - folded.rfind(word),
                "letters": len(word),
                "is_ascii": word.isascii(),
                "is_alphabetic": word.isalpha(),
                "is_vague": word in lexicon().vague,
                "is_name": word in names,
                "uses": uses[stem(word)],
                "used_by_asker": by_asker[stem(word)],
                "used_by_others": by_others[stem(word)],
                "replies": len(subject.replies),
                "words": len(uses),
            }
    return rows
