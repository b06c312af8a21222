"""What a value looks like: a placeholder, a name made of words, or chance."""

import re
from itertools import pairwise

Span = tuple[int, int]

# The letters that follow each letter in 96% of the pairs of developers' English.
_FOLLOWERS = {
    "a": "bcdfgiklmnprstuvwy",
    "b": "aeilorsu",
    "c": "acehiklorstu",
    "d": "adeilorsuy",
    "e": "abcdefgilmnopqrstvwxy",
    "f": "aefilortu",
    "g": "aeghilnorsu",
    "h": "aeiortu",
    "i": "abcdefgklmnoprstvxz",
    "j": "eo",
    "k": "aeis",
    "l": "adeilostuvy",
    "m": "abeimopsu",
    "n": "acdefgiklnostuvy",
    "o": "abcdfgiklmnoprstuvw",
    "p": "aehiloprstuy",
    "q": "u",
    "r": "acdefgiklmnoprstuvy",
    "s": "acehiklmopstuwy",
    "t": "acehilorstuwy",
    "u": "abcdegilmnprst",
    "v": "aeio",
    "w": "aehinors",
    "x": "eipt",
    "y": "einopst",
    "z": "aei",
}
_RUN = re.compile(r"[A-Za-z0-9]+")
_HEX = re.compile(r"[0-9a-fA-F]+")
# Of the pairs of neighbours, about a seventh are odd in an identifier, and three quarters in a
# string of random letters and digits.
_RANDOM_FROM = 0.5
_WORDS_BELOW = 0.4
_PLACEHOLDER = re.compile(
    r"\$\{?[A-Z_]+\}?|\$[({].*|\$[a-z_]+|<.*|\{.*|%[s(].*|[*•.…?_-]*|\W{1,3}|x+|X+"
    r"|(?:~|\.\.?|/(?:home|Users|root|usr|etc|var|tmp|opt|mnt|run))/.*|https?://.*"
    r"|v\d{1,4}(?:\.\d{1,4}){1,3}|\d{4}-\d\d-\d\dT[\d:.]{5,15}Z?"
    r"|(?i:none|null|nil|true|false|yes|no|undefined|&?str|string|text|required"
    r"|missing|empty|unset|invalid|incorrect|wrong|expired|denied|failed|changed|hidden|optional"
    r"|(?:your|my|the)?[_-]?(?:pass|password|passwd|pwd|token|key|api[_-]?key)(?:[_-]here)?"
    r"|your[_-][a-z_-]{1,60})"
)
_JOINED_WORDS = re.compile(r"[A-Za-z]++\d{0,4}+(?:[-_./+][A-Za-z0-9]{1,20}+)++")
_FINAL_DIGITS = re.compile(r"(?<!\d)\d++(?![A-Za-z])")


def is_placeholder(value: str) -> bool:
    """Whether it stands for a secret, as a variable, a file or a link does, or is a state."""
    return _PLACEHOLDER.fullmatch(value) is not None


def is_joined_words(value: str) -> bool:
    """Whether it is a name such as `created_at_v2` or `ubuntu-22.04-server`."""
    if not _JOINED_WORDS.fullmatch(value):
        return False
    return oddness(_FINAL_DIGITS.sub("", value)) < _WORDS_BELOW


def is_opaque(value: str, least: int = 6) -> bool:
    """Whether it could be a password or a token, and is no word, name, number or version."""
    if len(value) < least or not value.isascii() or not set(value).isdisjoint(" ([<"):
        return False
    if is_placeholder(value) or is_joined_words(value) or not any(map(str.isalpha, value)):
        return False
    inside = value.lstrip("&*").rstrip("!*")
    if any(character.isdigit() or character in "!#$%^&*" for character in inside):
        return True
    return len(value) >= 10 and oddness(value) >= _RANDOM_FROM


def is_hexadecimal(value: str) -> bool:
    """Whether it has only the digits of a hash."""
    return _HEX.fullmatch(value) is not None


def oddness(value: str) -> float:
    """The share of its neighbouring letters and digits that would be odd in a word or a name."""
    pairs = odd = 0
    for run in _RUN.findall(value):
        for first, second in pairwise(run):
            if not (first.isdigit() and second.isdigit()):
                pairs += 1
                odd += _is_odd(first, second)
    return odd / pairs if pairs else 0.0


def _is_odd(first: str, second: str) -> bool:
    if first.isdigit() or (first.islower() and second.isupper()):
        return True
    return second != first and second.lower() not in _FOLLOWERS[first.lower()]


def end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    """Where a match at `start` ends."""
    match = pattern.match(text, start)
    return match.end() if match else start
