"""Text as it is compared, and the terms under which a message is found.

Stored indexes hold these terms, so a change to them needs a migration that indexes again.
"""

import re
import unicodedata

from unbraid.core.items.cues import lexicon
from unbraid.core.message import Message
from unbraid.core.words import words

_MAX_CHARACTERS = 8000
_MAX_TERMS = 400
_STEM = 5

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
_CONTRACTION = re.compile(r"'(?=(?:t|s|m|d|re|ve|ll)\b)")
_CAMEL_CASE = re.compile(r"(?<![A-Za-z])[A-Za-z][a-z]{0,30}(?:[A-Z][a-z]{1,30}){1,10}")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_COMPOUND = re.compile(r"(?<![a-z0-9])[a-z0-9]{1,40}(?:(?:[_.]|::)[a-z0-9]{1,40}){1,10}")
_HAN = re.compile("[\u3400-\u9fff]")


def fold(text: str) -> str:
    """Text without its case, accents, curly quotes, full-width letters and line breaks."""
    text = text.casefold()
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", text.translate(_PLAIN_LETTERS))
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed)).casefold()
    return " ".join(text.split())


def terms_of(text: str) -> list[str]:
    """The stems of the words that say something, and identifiers both whole and in parts."""
    text = text[:_MAX_CHARACTERS]
    humps = [_HUMP.sub(" ", identifier) for identifier in _CAMEL_CASE.findall(text)]
    folded = fold(" ".join([text, *humps]))
    common = lexicon().common
    spoken = words(_CONTRACTION.sub("", folded).replace("_", " "))
    stems = [_stem(word) for word in spoken if word not in common]
    return list(dict.fromkeys([*stems, *_COMPOUND.findall(folded)]))[:_MAX_TERMS]


def _stem(word: str) -> str:
    """Cutting a word short is a stemmer for any alphabet."""
    if not word.isalpha():
        return word
    is_plural = len(word) > 3 and word.endswith("s") and not word.endswith("ss")
    return (word[:-1] if is_plural else word)[:_STEM]


def searched_text(message: Message) -> str:
    """All of a message in which words are looked for."""
    return f"{message.title}\n{message.text}" if message.title else message.text


def author_term(name: str) -> str:
    """The term of a person's id or name, or of one word of the name."""
    return f"@{fold(name)}"


def index_terms(message: Message) -> tuple[list[str], int]:
    """All the terms under which a message is found, and how many of them are its words.

    Japanese and Chinese are indexed by pairs of characters, and a query may be a single one.
    """
    text = searched_text(message)
    terms = terms_of(text)
    names = [message.author, message.name, *message.name.split()]
    others = [*map(author_term, names), *_HAN.findall(text[:_MAX_TERMS])]
    return list(dict.fromkeys([*terms, *others])), len(terms)
