"""A message taken apart: its sentences, what each does, and whom it speaks to."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from unbraid.core.items.cues import Cue, lexicon, substance
from unbraid.core.message import Message

Kind = Literal["prose", "code", "quote"]

# Whoever has not come to the point by then is pasting.
_MAX_CHARACTERS = 6000
LINK = re.compile(
    r"https?://[^\s<>`\u3000-\u303f\uff01-\uff1f]*[^\s<>`\u3000-\u303f\uff01-\uff1f.,;:!?)\]*'\"]"
)
CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`", re.DOTALL)
_BLOCK = re.compile(
    r"(?P<code>```.*?(?:```|\Z))|(?P<quote>^[ \t]*\\?>[^\n]*)", re.DOTALL | re.MULTILINE
)
_EMOJI = r"(?<![\w:]):[a-z+][\w+-]{0,40}:(?::skin-tone-\d:)?"
_SENTENCE_END = re.compile(
    rf"(?P<whole>`[^`\n]+`|{LINK.pattern}|\b(?:e\.g|i\.e|eg|vs|f\.eks|bl\.a|z\.B)\."
    rf"|\\\n|\([^()\n?]{{1,80}}\)(?<!\.\)))"
    r"|(?<=[^\s.])\.{1,8}[\"”’)]?(?=\s)|[?!؟।…]{1,8}[\"”’)]?(?=\s)"
    r"|[。．？！]{1,8}[」）)]?|(?<=[すた])\u3000"
    # A line that ends in a comma or a Japanese particle runs on.
    r"|(?<![,、，がはでのにをとて])\n(?![をに])"
)
_NOT_WORDS = re.compile(rf"{LINK.pattern}|{_EMOJI}|(?<!\w)@[\w.-]+")
_NOT_ASKED = re.compile(r"`[^`\n]+`|\"[^\"\n]*\"|“[^“”\n]*”|「[^「」\n]*」|\(\?\)|（？）")
_QUESTION_MARK = re.compile(r"\?(?![A-Za-z0-9=&])|[？؟¿՞፧]|[\u0370-\u03ff][;\u037e]")
_ADDRESS = re.compile(r"(@?)([^\s,:;»>]{1,40})((?:\s?(?:[,:;»]|>)){0,2})(?:\s+|$)")
_AFTER_NAME = re.compile(r"(?:and|&)\s+(?=@)|[-–—,:]\s+")
_EVERYONE = re.compile(r"(?<!\w)@(?:here|channel|everyone)\b")


@dataclass(frozen=True, slots=True)
class Sentence:
    """`text[start:end]` of a message, without any greeting or name that leads into it.

    A block counts as one.
    """

    start: int
    end: int
    kind: Kind
    cues: frozenset[Cue]
    terms: frozenset[str]

    @property
    def asks(self) -> bool:
        return "question" in self.cues or "ask" in self.cues


@dataclass(frozen=True, slots=True, eq=False)
class ParsedMessage:
    """A message with the cues and terms of its author's own sentences.

    Attributes:
        addressees: The authors whom it mentions, or begins or ends by naming.
        directed: Whether it begins with someone's name.
    """

    message: Message
    sentences: tuple[Sentence, ...]
    cues: frozenset[Cue]
    terms: frozenset[str]
    substance: float
    addressees: frozenset[str]
    directed: bool
    has_link: bool
    has_code: bool

    @property
    def author(self) -> str:
        return self.message.author

    @property
    def human(self) -> bool:
        return not (self.message.bot or self.message.system)

    @property
    def asks(self) -> bool:
        return "question" in self.cues or "ask" in self.cues


def names_of(messages: Iterable[Message]) -> dict[str, str]:
    """The author that each name stands for, by the name in lower case."""
    return {each.name.lower(): each.author for each in messages if not each.system}


def parse(message: Message, names: Mapping[str, str]) -> ParsedMessage:
    """Take a message apart. `names` is what `names_of` gives for the people around it."""
    text = message.text[:_MAX_CHARACTERS]
    sentences, named = split_sentences(text, names)
    addressees = {*message.mentions, *named}
    directed = bool(addressees) and (not sentences or sentences[0].start > 0)
    last_word = text.rstrip(" ?!.").rpartition(" ")[2].lower()
    if last_word in names and last_word not in lexicon().common:
        addressees.add(names[last_word])

    own = [each for each in sentences if each.kind == "prose"]
    cues = {cue for each in own for cue in each.cues if cue != "follows" or each is own[0]}
    if "@" in text and _EVERYONE.search(text):
        cues.add("news")
    terms = frozenset[str]().union(*(each.terms for each in own))
    return ParsedMessage(
        message=message,
        sentences=tuple(sentences),
        cues=frozenset(cues),
        terms=terms,
        substance=substance(terms),
        addressees=frozenset(addressees - {message.author}),
        directed=directed,
        has_link="://" in text,
        has_code="`" in text,
    )


def split_sentences(text: str, names: Mapping[str, str]) -> tuple[list[Sentence], list[str]]:
    """A text's sentences, and the authors whose names lead into them."""
    sentences, addressees = [], []
    for start, end, kind in _pieces(text):
        if kind == "prose":
            start, named = _skip_lead_in(text, start, end, names)
            addressees.extend(named)
        if start < end:
            sentences.append(_sentence(text, start, end, kind, names))
    return sentences, addressees


def asks_something(message: Message) -> bool:
    """Whether a message puts a question or asks for help."""
    return parse(message, {}).asks


def _pieces(text: str) -> Iterator[tuple[int, int, Kind]]:
    at = 0
    for block in _BLOCK.finditer(text) if "```" in text or ">" in text else ():
        yield from _prose(text, at, block.start())
        yield block.start(), block.end(), "code" if block.lastgroup == "code" else "quote"
        at = block.end()
    yield from _prose(text, at, len(text))


def _prose(text: str, start: int, end: int) -> Iterator[tuple[int, int, Kind]]:
    stops = [each.end() for each in _SENTENCE_END.finditer(text, start, end) if not each.lastgroup]
    for stop in (*stops, end):
        piece = text[start:stop]
        if piece.strip():
            yield stop - len(piece.lstrip()), start + len(piece.rstrip()), "prose"
        start = stop


def _skip_lead_in(
    text: str, start: int, end: int, names: Mapping[str, str]
) -> tuple[int, list[str]]:
    """Where a sentence begins after any greetings and names, and the authors so named."""
    named = []
    while start < end:
        if address := _address(text, start, end, names):
            start, author = address
            named.append(author)
        elif lead_in := lexicon().lead_in.match(text, start, end) or (
            named and _AFTER_NAME.match(text, start, end)
        ):
            start = lead_in.end()
        else:
            break
    return start, named


def _address(text: str, start: int, end: int, names: Mapping[str, str]) -> tuple[int, str] | None:
    match = _ADDRESS.match(text, start, end)
    if not match or _EVERYONE.match(text, start):
        return None
    at_sign, name, punctuation = match[1], match[2].lower().removesuffix("-"), match[3]
    if at_sign and not punctuation and (rest := _ADDRESS.match(text, match.end(), end)):
        full_name = f"{name} {rest[2].lower()}"
        if full_name in names:
            return rest.end(), names[full_name]
    if name in names and (at_sign or punctuation or name not in lexicon().common):
        return match.end(), names[name]
    # `@scope/package` and `@[simp]` are code.
    return (match.end(), name) if at_sign and name.isalnum() else None


def _sentence(text: str, start: int, end: int, kind: Kind, names: Mapping[str, str]) -> Sentence:
    plain = text[start:end]
    if ":" in plain or "@" in plain:
        plain = _NOT_WORDS.sub(" ", plain).strip()
    cues, terms = lexicon().read(plain)
    if kind != "prose":
        cues = frozenset()
    elif _QUESTION_MARK.search(plain) and _QUESTION_MARK.search(_NOT_ASKED.sub(" ", plain)):
        cues |= {"question", "ask"} if "everyone" in cues else {"question"}
    elif plain.isascii() and plain.endswith((".", "!")) and not plain.endswith(".."):
        # Whoever ends sentences with a stop would have ended a question with its mark.
        cues -= {"question"}
    return Sentence(start, end, kind, cues, frozenset(terms - (names.keys() & terms)))
