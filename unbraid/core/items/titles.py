"""The few words of an item's opening that best say what it is about."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from unbraid.core.items.cues import lexicon
from unbraid.core.items.excerpts import clip
from unbraid.core.items.features.words import MAX_SENTENCES, Subject, stem, word_features
from unbraid.core.items.forest import Forest
from unbraid.core.items.item import TextRange
from unbraid.core.items.parsing import CODE, ParsedMessage, Sentence
from unbraid.core.items.title_text import LIMIT, one_line
from unbraid.core.words import words

# A good title has about this many words of three letters or more.
_TITLE_WORDS = 7
# The chance that a word with no weight of its own, such as "the", is in a good title.
_COMMON_WORD = 0.06
_PHRASES_TO_PAIR = 5
# The form of an apology or of thanks, which is never worth adding to another phrase.
_ASIDE = 0.5
_CLAUSE = re.compile(r"(?<=[\w)`])(?:[,;:]\s+(?=\w)|\s[-–—]\s+(?=\w)|\s(?=but ))|[、，]\s*")
# A clause that starts like this makes no sense without the one before it.
_DEPENDENT = re.compile(r"(?:with|without|which|where|because|like|such|since|as|to|for)\b")
_REFERS_BACK = re.compile(r"(?i)(?:it|they|that)\b")
_ERROR_LINE = re.compile(r"(?im)^.{0,80}(?:error|exception|fatal|panic|failed|denied)[^\n`]*")
_HOST_OR_NAME = re.compile(r"(?<!\S)(?:@\S+|(?:[\w-]+\.)+(?:com|org|net|io|example)(?!\S))")
_FILE_PATH = re.compile(r"(?<![!-~…])[!-~]*?(?:[/\\][\w.@-]++){3}[!-~]*")
_SYMBOL = re.compile(r"[=(){}\[\];:<>|\\_$#@~\"]")


@dataclass(frozen=True, slots=True)
class _Phrase:
    """A possible title, or half of one. `form` is how well its kind suits a title, around 1."""

    where: TextRange
    length: int
    stems: frozenset[str]
    form: float


def choose_titles(subjects: Sequence[Subject], forest: Forest) -> list[tuple[TextRange, ...]]:
    """For each subject, the one or two phrases that share most with a title that a person wrote."""
    subject_words, columns = word_features(subjects)
    chances = iter(forest.probability(columns).tolist() if columns else [])
    titles = []
    for subject, own_words in zip(subjects, subject_words, strict=True):
        worth: dict[str, float] = {}
        for word in own_words:
            worth[stem(word)] = max(next(chances), worth.get(stem(word), 0.0))
        titles.append(_best_title(subject, worth))
    return titles


def plain_title(parsed: ParsedMessage) -> tuple[TextRange, ...]:
    """A message's start, after any greeting or apology."""
    sentences = [each for each in parsed.sentences if _form(each) > _ASIDE] or parsed.sentences
    start = sentences[0].start if sentences else 0
    return (TextRange(parsed.message.id, start, len(parsed.message.text)),)


def names_a_subject(text: str) -> bool:
    """Whether a text, as a title would show it, has a word that says what it is about."""
    _, terms = lexicon().read(_FILE_PATH.sub(" ", _HOST_OR_NAME.sub(" ", one_line(text))))
    return bool(terms - lexicon().vague)


def _best_title(subject: Subject, worth: Mapping[str, float]) -> tuple[TextRange, ...]:
    def score(phrases: Sequence[_Phrase]) -> float:
        """The expected overlap with a good title, weighted by how well the phrases read."""
        stems = sorted(frozenset[str]().union(*(phrase.stems for phrase in phrases)))
        overlap = sum(worth.get(each, _COMMON_WORD) for each in stems) / (len(stems) + _TITLE_WORDS)
        forms = [phrase.form for phrase in phrases]
        return overlap * (max(forms) + min(forms)) / 2 * (1.0 if len(phrases) == 1 else 0.97)

    options: list[tuple[_Phrase, ...]] = []
    for opening in subject.openings:
        phrases = sorted(_phrases(opening, subject.is_news), key=lambda phrase: -score([phrase]))
        options += [(phrase,) for phrase in phrases]
        halves = [phrase for phrase in phrases if phrase.form > _ASIDE][:_PHRASES_TO_PAIR]
        in_order = sorted(halves, key=lambda phrase: phrase.where.start)
        for first, second in combinations(in_order, 2):
            apart = first.where.stop <= second.where.start
            if apart and first.length + second.length + 5 <= LIMIT:
                options.append((first, second))
    if not options:
        return plain_title(subject.openings[0])
    return tuple(phrase.where for phrase in max(options, key=score))


def _phrases(parsed: ParsedMessage, is_news: bool) -> Iterator[_Phrase]:
    text = parsed.message.text
    states_trouble = any(_states_trouble(sentence) for sentence in parsed.sentences)
    for sentence in parsed.sentences[:MAX_SENTENCES]:
        form = _form(sentence)
        # In news a question is only a hook. Elsewhere, a plain statement is usually the set-up.
        if is_news:
            form *= 0.4 if sentence.asks else 1.0
        elif states_trouble and not _states_trouble(sentence):
            form *= 0.85
        if sentence is not parsed.sentences[0] and _REFERS_BACK.match(text, sentence.start):
            form *= 0.8
        for start, stop, wholeness in _cuts(text, sentence):
            line = one_line(text[start:stop])
            shown = clip(line, LIMIT)
            stems = frozenset(stem(word) for word in words(shown) if _counts(word))
            if stems:
                reads = wholeness * (1.0 if shown == line else 0.9) * (1 - 0.6 * _is_pasted(shown))
                reads *= 1.0 if names_a_subject(text[start:stop]) else 0.05
                where = TextRange(parsed.message.id, start, stop)
                yield _Phrase(where, len(shown), stems, form * reads)


def _counts(word: str) -> bool:
    return len(word) > 2 or not word.isascii()


def _cuts(text: str, sentence: Sentence) -> Iterator[tuple[int, int, float]]:
    """The ranges of a sentence that can stand alone, and how whole each reads."""
    start, end = sentence.start, sentence.end
    if sentence.kind != "prose":
        errors = list(_ERROR_LINE.finditer(text, start, end))[-2:]
        for error in errors:
            yield error.end() - len(error[0].lstrip("`> ")), error.end(), 1.3
        if not errors:
            start = end - len(text[start:end].lstrip("`> \n"))
            yield start, start + len(text[start:end].partition("\n")[0].rstrip("` ")), 1.0
        return
    yield start, end, 1.0
    if end - start <= LIMIT:
        return
    starts = [(start, 1.0)]
    if frame := lexicon().frame.match(text, start, end):
        starts.append((frame.end(), 1.0))
        yield frame.end(), end, 1.0
    for clause in _CLAUSE.finditer(text, start, min(end, start + 4 * LIMIT)):
        before = text[start : clause.end()]
        if before.count("`") % 2 or before.count("(") != before.count(")"):
            continue
        if not _DEPENDENT.match(text, clause.end()):
            yield clause.end(), end, 0.95
        starts.append((clause.end(), 0.95))
        # What comes before a "but" is the set-up, and never a title by itself.
        if not text.startswith("but ", clause.end()):
            for earlier, wholeness in starts[-3:-1]:
                if 0 < clause.start() - earlier < LIMIT:
                    yield earlier, clause.start(), 0.92 * wholeness


def _states_trouble(sentence: Sentence) -> bool:
    return bool(sentence.terms) and (sentence.asks or "problem" in sentence.cues)


def _form(sentence: Sentence) -> float:
    if sentence.kind != "prose":
        return 0.7
    if sentence.cues & {"aside", "thanks"} and not _states_trouble(sentence):
        return _ASIDE
    return 1.0


def _is_pasted(text: str) -> bool:
    """Code and logs are thick with symbols."""
    return len(_SYMBOL.findall(CODE.sub("", text))) > max(3, len(text) / 10)
