"""Verbatim runs of a message, cut so that no word, link or command is changed."""

import re
import unicodedata
from collections.abc import Callable
from itertools import takewhile

from unbraid.core.items.cues import UNSPACED, substance
from unbraid.core.items.item import TextRange
from unbraid.core.items.parsing import CODE, LINK, ParsedMessage, Sentence, parse, split_sentences
from unbraid.core.items.values import Excerpt
from unbraid.core.masking import mask_secrets
from unbraid.core.message import Message

LIMIT = 240
_WHOLE = re.compile(f"{CODE.pattern}|{LINK.pattern}", re.DOTALL)
_EMPHASIS = re.compile(
    rf"{_WHOLE.pattern}|(?<![^\s(\"])(?P<stars>\*\*?)(?P<words>[\w`][^*\n]{{0,200}}(?<![\s/]))"
    r"(?P=stars)(?![^\s.,;:!?)\"])",
    re.DOTALL,
)


def clip(text: str, limit: int) -> str:
    """The text in at most `limit` characters, ending in `…` if it was longer.

    A word, a link or code in backticks is kept whole or left out. Only when the text begins with
    one that is longer than the limit is that cut: code at a space if it has one, and anything else
    where the room ends.
    """
    text = text.strip()
    if len(text) <= limit:
        return text
    if limit < 1:
        return ""
    room = limit - 1
    whole = [
        each.span() for each in takewhile(lambda each: each.start() < room, _WHOLE.finditer(text))
    ]
    for kept_whole in (whole, []):
        for cut in range(room, 0, -1):
            if _is_gap(text, cut) and not any(start < cut < end for start, end in kept_whole):
                # The mark must not read as the end of a link or a path.
                mark = " …" if "/" in text[:cut].split()[-1] else "…"
                if cut + len(mark) <= limit:
                    return text[:cut] + mark
    return text[:room] + "…"


def _is_gap(text: str, at: int) -> bool:
    before, after = text[at - 1], text[at]
    if before.isspace() or after.isspace():
        return not before.isspace()
    return bool(UNSPACED.match(before) or UNSPACED.match(after)) and not unicodedata.category(
        after
    ).startswith("M")


def without_emphasis(text: str) -> str:
    """The text without the asterisks of `*bold*` and `**bold**`. Code and links keep theirs."""
    if "*" not in text:
        return text
    return _EMPHASIS.sub(lambda match: match["words"] or match[0], text)


def excerpt(message: Message, limit: int = LIMIT) -> Excerpt:
    """The message's main point in at most `limit` characters."""
    return excerpt_at(message, as_range(message, limit), limit)


def as_range(message: Message, limit: int = LIMIT) -> TextRange:
    """The part of a message that `excerpt` quotes."""
    return best_range(parse(message, {}), as_opening, limit)


def as_opening(sentence: Sentence) -> float:
    """What a sentence is worth in an opening point: the question or the trouble most of all."""
    if sentence.kind != "prose":
        return 0.3
    said = min(substance(sentence.terms), 8)
    return 0.2 + said * (2.0 if sentence.asks else 1.5 if "problem" in sentence.cues else 1.0)


def as_answer(sentence: Sentence) -> float:
    """What a sentence is worth in an answer: the advice, and the command that goes with it."""
    if sentence.kind != "prose":
        return 5.0 if sentence.kind == "code" else -1.0
    return (
        1.0
        + min(substance(sentence.terms), 8)
        + 4 * bool(sentence.cues & {"advice", "solved", "news"})
    )


def quote(parsed: ParsedMessage, worth: Callable[[Sentence], float], limit: int = LIMIT) -> Excerpt:
    """The best run of a message's sentences, as an excerpt."""
    return excerpt_at(parsed.message, best_range(parsed, worth, limit), limit)


def best_range(
    parsed: ParsedMessage, worth: Callable[[Sentence], float], limit: int = LIMIT
) -> TextRange:
    """The run of whole sentences that is worth most and fits, or else the best sentence."""
    message, sentences = parsed.message, parsed.sentences
    best = TextRange(message.id, 0, len(message.text))
    best_worth = float("-inf")
    # People put their point first.
    worths = [worth(each) / (1 + 0.25 * at) for at, each in enumerate(sentences)]
    for first, sentence in enumerate(sentences):
        total, end = worths[first], sentence.end
        if end - sentence.start > limit:
            total *= 0.9 if sentence.kind == "prose" else 0.01
        for later in range(first + 1, len(sentences)):
            if sentences[later].end - sentence.start > limit - 4:
                break
            total += worths[later]
            end = sentences[later].end
        if total > best_worth:
            best = TextRange(message.id, sentence.start, end)
            best_worth = total
    return best


def excerpt_at(message: Message, where: TextRange, limit: int = LIMIT) -> Excerpt:
    """A range of a message, with `…` where the message says more."""
    whole = mask_secrets(message.text)
    text = whole[where.start : where.stop]
    if _says_more_than_a_name(whole[: where.start]):
        text = f"… {text}"
    if _says_something(whole[where.stop :]):
        text += " …"
    return Excerpt(message.id, message.author, message.name, clip(text, limit))


def _says_something(text: str) -> bool:
    return bool(split_sentences(text[:LIMIT], {})[0])


def _says_more_than_a_name(before: str) -> bool:
    """A greeting or a name is dropped without a mark."""
    sentences, _ = split_sentences(before[:LIMIT], {})
    said = " ".join(before[each.start : each.end] for each in sentences)
    return len(said.split()) > 1 or said.endswith((".", "?", "!", "。", "？", "`"))
