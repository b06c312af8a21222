"""The few words of a conversation that best say what it is about."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

from unbraid.core.items.cues import lexicon, substance
from unbraid.core.items.excerpts import clip
from unbraid.core.items.item import TextRange
from unbraid.core.items.parsing import CODE, LINK, ParsedMessage, Sentence
from unbraid.core.masking import mask_secrets
from unbraid.core.message import Message

LIMIT = 100
_MESSAGES = 8
_SENTENCES = 10
_LEAST_ROOM = 30
_CLAUSE = re.compile(r"(?<=[\w)`])[,;:]\s+(?=\w)|\s[-–—]\s+(?=\w)|[、，]\s*")
_SMILEY = r"(?::[a-z+][\w+-]*:|[:;]-?[()DP/|])"
_SMILEYS = re.compile(rf"^(?:{_SMILEY}\s)+|(?:\s{_SMILEY})+$")
_BRACKETED = re.compile(r"(?<=\s)\([^()`]{12,}\)(?:\s\([^()`]*\))?(?=[^()]{12})")
_SYMBOL = re.compile(r"[=(){}\[\];:<>|\\_$#@~\"]")
# Code, identifiers, capitals inside a sentence, and katakana, in which Japanese writes foreign names.
_NAME_LIKE = re.compile(
    r"`[^`]+`|[a-z][A-Z0-9_]|\w[./-][a-z]|(?<=[^\s.?!] )[A-Z]\w\w|[\u30a1-\u30fc]{3,}"
)
# After a block of code, these carry on the sentence that led into it.
_RUNS_ON = re.compile(r"which |and |but |[でをにがとの]|から")
_WORDY = re.compile(r"[^\W\d]{3}[-_][^\W\d]{2}|^[^\W\d]{3,}(?:\.\w+)?$")


@dataclass(frozen=True, slots=True)
class _Phrase:
    """A possible title.

    Attributes:
        text: One line, not yet clipped.
        sentence: Its sentence's place in the message.
        form: How well its kind and place suit a title, around 1.
        least: The least that its topic counts for. "Is the conference sold out?" needs few terms.
    """

    text: str
    sentence: int
    form: float
    least: float = 0.0


def title(readings: Sequence[ParsedMessage], opening: ParsedMessage) -> tuple[str, ParsedMessage]:
    """The title and the message that it quotes, given a conversation from the first message that has a subject.

    A phrase scores by its terms, most of all those that other messages take up, and by being early, the opener's own,
    a question, and whole. If it leaves room, a second phrase of the same message may join it.
    """
    uses = Counter(stem for each in readings for stem in {_stem(term) for term in each.terms})
    best, best_score, source, place = None, 0.0, readings[0], 0
    for reading in readings[:_MESSAGES]:
        standing = (1.0 if reading.author == readings[0].author else 0.5) / (1 + 0.35 * place)
        standing = max(standing, float(reading is opening))
        place += reading.substance >= 3 or (reading.asks and reading.substance > 0)
        for phrase in _phrases(reading):
            if standing * phrase.form > best_score:
                shown = clip(phrase.text, LIMIT)
                topic = max(_topic(shown, uses), phrase.least if reading is readings[0] else 0.0)
                score = standing * phrase.form * topic * (0.3 if _is_pasted(shown) else 1.0)
                if score > best_score:
                    best, best_score, source = phrase, score, reading
    if best is None:
        text = source.message.text
        start = source.sentences[0].start if source.sentences else 0
        return clip(_one_line(text[start:]) or " ".join(text.split()), LIMIT), source
    return _completed(best, source, uses), source


def title_at(message: Message, ranges: Sequence[TextRange]) -> str:
    """The line that some ranges of a message make."""
    text = mask_secrets(message.text)
    parts = [_one_line(text[each.start : each.stop]) for each in ranges]
    return clip(" … ".join(parts), LIMIT)


def _completed(best: _Phrase, source: ParsedMessage, uses: Counter[str]) -> str:
    """A question and its background often say more than either: "on the Pi 2 … what is the login?"."""
    text, room = clip(best.text, LIMIT), LIMIT - len(best.text) - 3
    if room < _LEAST_ROOM:
        return text
    alone, gain = _topic(text, uses), 0.09
    for other in _phrases(source):
        # "I ran into this:" needs the code that it leads into.
        introduced = (
            other.sentence == best.sentence + 1 and source.sentences[other.sentence].kind == "code"
        )
        if introduced or (
            other.sentence != best.sentence and other.form >= 0.62 and not _is_pasted(other.text)
        ):
            added = replace(other, text=clip(other.text, room))
            first, second = sorted((best, added), key=lambda each: each.sentence)
            joined = _joined(first, second, source)
            if (
                score := (_topic(joined, uses) - alone) * (1.0 if introduced else other.form)
            ) > gain:
                text, gain = joined, score
    return text


def _joined(first: _Phrase, second: _Phrase, source: ParsedMessage) -> str:
    """Neighbours read on as they were written; a gap is marked."""
    for stop in (" ", ". ", "。", ""):
        joined = first.text + stop + second.text
        if joined.rstrip("… ") in source.message.text:
            return joined
    return f"{first.text.rstrip('… ')} … {second.text.lstrip('…')}"


def _is_pasted(text: str) -> bool:
    """Code and logs are thick with symbols."""
    return len(_SYMBOL.findall(CODE.sub("", text))) > max(3, len(text) / 10)


def _topic(text: str, uses: Counter[str]) -> float:
    """From 0 towards 1, with little to gain after a handful of terms."""
    _, terms = lexicon().read(text)
    telling = terms - lexicon().vague
    total = (
        substance(telling)
        + 0.3 * substance(terms - telling)
        + 0.6 * min(2, len(_NAME_LIKE.findall(text)))
    )
    for others, worth in ((1, 0.7), (2, 0.4)):
        total += worth * substance([each for each in telling if uses[_stem(each)] > others])
    return total**2 / (total**2 + 9)


def _stem(term: str) -> str:
    return term[:6]


def _phrases(reading: ParsedMessage) -> Iterator[_Phrase]:
    question = next(
        (each for each in reading.sentences if each.asks and len(each.terms) >= 2), None
    )
    place = 0
    for at, sentence in enumerate(reading.sentences[:_SENTENCES]):
        # Background comes first and the question last, so the first question loses little by its place.
        form = _form(sentence) / (1 + place * (0.07 if sentence is question else 0.25))
        place += len(sentence.terms) >= 2
        raw = reading.message.text[sentence.start : sentence.end]
        if at and reading.sentences[at - 1].kind != "prose" and _RUNS_ON.match(raw):
            form *= 0.7
        text = _one_line(raw if sentence.kind == "prose" else raw.strip("`> \n").partition("\n")[0])
        if len(text) > LIMIT:
            text = _shortened(text)
        if not text:
            continue
        if len(text) <= LIMIT:
            least = (
                0.3 * min(2, substance(sentence.terms - lexicon().vague))
                if sentence.asks and not at
                else 0.0
            )
            yield _Phrase(
                text, at, form * (0.6 if raw.isascii() and " " not in raw else 1.0), least
            )
            continue
        yield _Phrase(text, at, 0.9 * form)
        for clause in _CLAUSE.finditer(text, 0, 4 * LIMIT):
            before = text[: clause.end()]
            if not before.count("`") % 2 and before.count("(") == before.count(")"):
                # The end of a long sentence is often where it comes to its question.
                closing = sentence.asks and len(text) - clause.end() < LIMIT
                yield _Phrase(f"…{text[clause.end() :]}", at, form * (0.9 if closing else 0.75))


def _form(sentence: Sentence) -> float:
    if sentence.kind != "prose":
        return 0.55
    cues = sentence.cues
    if "aside" in cues and not cues & {"question", "ask", "problem"}:
        return 0.3
    form = (
        1.3
        if "ask" in cues
        else 1.2
        if cues & {"question", "news"}
        else 1.1
        if "problem" in cues
        else 1.0
    )
    return form * (0.6 if cues & {"thanks", "aside"} else 0.8 if "follows" in cues else 1.0)


def _shortened(text: str) -> str:
    """Without the polite wrapping, and then without what is in brackets."""
    if frame := lexicon().frame.match(text):
        text = f"…{text[frame.end() :]}"
    return _BRACKETED.sub("…", text) if len(text) > LIMIT and "`" not in text else text


def _one_line(text: str) -> str:
    line = " ".join(clip(text, 1000).split())
    line = _SMILEYS.sub("", LINK.sub(lambda link: _link_label(link[0]), line))
    # A dot after a space or another dot may be a command's argument.
    return line if line.endswith(("..", " .")) else line.removesuffix(".").rstrip("。．")


def _link_label(link: str) -> str:
    """The last part of a link's path that has words in it, else its host. A title has no room for the rest."""
    host, *path = re.split(r"[?#]", link.partition("://")[2])[0].rstrip("/").split("/")
    for at in reversed(range(len(path))):
        if _WORDY.search(unquote(path[at])):
            if any(len(each) > 8 for each in path[at + 1 :]) or (
                len(path) == 1 and path[0].isalpha()
            ):
                break
            start = max(0, at - 1) if len(path[at]) < 8 or path[at].startswith("index.") else at
            return "…/" + "/".join(path[start:])
    return host
