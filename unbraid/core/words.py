"""Words of any script."""

import re
import unicodedata
from datetime import timedelta

# Han, kana, Hangul, Thai, Lao, Myanmar and Khmer: spaces do not mark their words, or not their
# stems.
UNSPACED_LETTERS = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
# `\w` leaves out combining marks, which Indic, Arabic and Hebrew words are written with.
_MARKS = "".join(
    chr(point) for point in range(0x300, 0xE00) if unicodedata.category(chr(point)).startswith("M")
)
_WORD = re.compile(rf"([{UNSPACED_LETTERS}]+)|((?:[^\W{UNSPACED_LETTERS}]+|[{_MARKS}]+)+)")
_ASCII_WORD = re.compile(r"\w+", re.ASCII)


def words(text: str) -> list[str]:
    """The text's words, case-folded.

    A script without spaces yields each pair of neighbouring characters.
    """
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    found: list[str] = []
    for unspaced, word in _WORD.findall(unicodedata.normalize("NFKC", text).casefold()):
        if word:
            found.append(word)
        else:
            found.extend(unspaced[at : at + 2] for at in range(max(1, len(unspaced) - 1)))
    return found


def count(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(span: timedelta) -> str:
    """A wait, in the one unit that suits it."""
    minutes = span / timedelta(minutes=1)
    if minutes < 90:
        return f"{max(1, round(minutes))} min"
    hours = minutes / 60
    return f"{hours:.0f} h" if hours < 48 else f"{hours / 24:.0f} days"
