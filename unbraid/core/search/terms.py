"""Text as it is compared, the terms under which it is found, and those that a query looks up.

A term is a word (`retries`), a stem with its language (`english~retri`), either of those as a part
of a longer word (`+german~druck`), an author (`@ada`) or an item's status (`?solved`).
Stored indexes hold them, so a change to them needs a migration that indexes again.
"""

import re
import unicodedata
from collections.abc import Sequence

from unbraid.core.masking import mask_secrets
from unbraid.core.message import Message
from unbraid.core.search import stems
from unbraid.core.words import words

# What a message counts for that has a query's very word, a word of its stem, or only a part.
VERY_WORD, RELATIVE, PART = 1.0, 0.85, 0.6

STATUS_MARK = "?"

_MAX_CHARACTERS = 8000
_MAX_WORDS = 400
_MAX_TERMS = 800
_MAX_LETTERS = 60
# A query with so many of one language's stop words is not tried in the other languages.
_SURE_OF_LANGUAGE = 3

_PLAIN_LETTERS = str.maketrans(
    {
        **dict.fromkeys("‘’ʼ´", "'"),
        **dict.fromkeys("“”„«»＂", '"'),
        "æ": "ae",
        "œ": "oe",
        "ø": "o",
        "ł": "l",
        "đ": "d",
        "ı": "i",
    }
)
# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and invisible characters.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u00ad\u200b-\u200f\ufe0f]")
_CONTRACTION = re.compile(r"['‘’ʼ´](?=(?:t|s|m|d|re|ve|ll)\b)", re.IGNORECASE)
_ELISION = re.compile(r"\b[cdjlmnst]['’](?=\w)", re.IGNORECASE)
_CAMEL_CASE = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z0-9][a-z0-9]{0,30}[A-Z])[A-Za-z0-9]{2,80}")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_VERSION = re.compile(r"(?:\b[vV])?(?<!\d)(\d{1,10}(?:\.\d{1,10}){1,5})")
_COMPOUND = re.compile(
    r"(?<![a-z0-9])(?:[a-z0-9]{1,40}(?:(?:[_.]|::)[a-z0-9]{1,40}){1,10}|[a-z](?:\+\+|#))"
)
_NO_LETTER = re.compile(r"[\d_.:+#]")
# Han and Hangul are indexed by pairs of characters, and a word may be a single one.
_SHORT_WORD = re.compile("[\u3400-\u9fff]|^[\uac00-\ud7af]")
# Japanese writes its grammar in hiragana.
_GRAMMAR = re.compile("[\u3040-\u309f]+")


def fold(text: str) -> str:
    """Text without its case, accents, curly quotes, full-width letters and line breaks."""
    text = text.casefold()
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", text.translate(_PLAIN_LETTERS))
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed)).casefold()
    return " ".join(text.split())


def words_of(text: str) -> list[str]:
    """The distinct words that say something, folded. Identifiers are there whole and in parts."""
    return list(dict.fromkeys(map(fold, _meaningful(_spoken(text)))))


def text_terms(text: str) -> list[str]:
    """All the terms under which a text is found."""
    return _terms(_spoken(text))


def query_words(text: str) -> dict[str, dict[str, float]]:
    """For each word of a query, the terms to look up and what each counts for."""
    spoken = _spoken(text)
    language, evidence = stems.language_of(spoken)
    is_sure = evidence >= _SURE_OF_LANGUAGE
    languages = (stems.ENGLISH, language) if is_sure else stems.LATIN_LANGUAGES
    return {fold(word): _lookups(word, languages) for word in _meaningful(spoken)}


def _spoken(text: str) -> list[str]:
    """Every word in lower case, but with its accents, which stemmers need."""
    text = unicodedata.normalize("NFKC", text[:_MAX_CHARACTERS])[:_MAX_CHARACTERS]
    versions = _VERSION.findall(text)
    text = _VERSION.sub(" ", _ELISION.sub("", _CONTRACTION.sub("", _ACCENTS.sub("", text))))
    humps = [_HUMP.sub(" ", identifier) for identifier in _CAMEL_CASE.findall(text)]
    plain = words(" ".join([text, *humps]).replace("_", " "))
    return [*plain, *versions, *_COMPOUND.findall(text.lower())]


def _meaningful(spoken: Sequence[str]) -> list[str]:
    kept = []
    for word in dict.fromkeys(spoken):
        if word not in stems.STOP_WORDS and not _GRAMMAR.fullmatch(word):
            kept.append(word)
    return kept[:_MAX_WORDS]


def _terms(spoken: Sequence[str]) -> list[str]:
    language, _ = stems.language_of(spoken)
    terms = []
    for word in _meaningful(spoken):
        terms += _word_terms(word, language)
    return list(dict.fromkeys(terms))[:_MAX_TERMS]


def _word_terms(word: str, latin: str) -> list[str]:
    terms = [fold(word)]
    for language, stemmed in _stems(word, [latin]):
        # Most English words are their own stems, and the index is a third smaller without those.
        if language != stems.ENGLISH or stemmed != terms[0]:
            terms.append(f"{language}~{stemmed}")
        terms += [f"+{language}~{part}" for part in stems.compound_parts(stemmed, language)]
    terms += [f"+{fold(spelling)}" for spelling in stems.other_spellings(word)]
    terms += [f"+{letter}" for letter in _SHORT_WORD.findall(word)]
    if _VERSION.fullmatch(word) and word.count(".") > 1:
        terms.append(f"+{word.rpartition('.')[0]}")
    return terms


def _lookups(word: str, latin: Sequence[str]) -> dict[str, float]:
    """A later line of this overrules an earlier one, so the strongest come last."""
    found = _stems(word, latin)
    lookups = dict.fromkeys([f"+{fold(word)}", *map(fold, stems.other_spellings(word))], PART)
    for language, stemmed in found:
        if language in stems.JOINING_LANGUAGES:
            lookups[f"+{language}~{stemmed}"] = PART
        for part in stems.compound_parts(stemmed, language):
            lookups[f"{language}~{part}"] = PART
    for language, stemmed in found:
        lookups[f"{language}~{stemmed}"] = RELATIVE
        if language == stems.ENGLISH:
            lookups[stemmed] = RELATIVE
    lookups[fold(word)] = VERY_WORD
    return lookups


def _stems(word: str, latin: Sequence[str]) -> list[tuple[str, str]]:
    """Each language that suits the word, with its stem in that language."""
    if len(word) > _MAX_LETTERS or _NO_LETTER.search(word):
        return []
    languages = stems.languages_for(word, latin)
    return [(language, fold(stems.stem(word, language))) for language in languages]


def searched_text(message: Message) -> str:
    """All of a message in which words are looked for. A search must not confirm a secret."""
    return mask_secrets(message.titled_text)


def author_term(name: str) -> str:
    """The term of a person's id or name, or of one word of the name."""
    return f"@{fold(name)}"


def author_terms(message: Message) -> list[str]:
    """Those under which `from:` finds a message."""
    names = [message.author, message.name, *message.name.split()]
    return list(dict.fromkeys(map(author_term, names)))


def status_term(status: str) -> str:
    """The term of every message of an item with this status."""
    return STATUS_MARK + status


def index_terms(message: Message) -> tuple[list[str], int]:
    """All the terms that a message itself gives, and how many words it has."""
    spoken = _spoken(searched_text(message))
    return [*_terms(spoken), *author_terms(message)], len(_meaningful(spoken))
