"""Strings that look random, wherever they stand, unless their form is known to be harmless."""

import re
from collections.abc import Iterator

from unbraid.core.masking.values import Span, is_hexadecimal, oddness

# Ten characters or more that are not just a word.
_WORD = re.compile(r"(?<![!-~])(?![A-Z]?[a-z]{1,14}+[.,:?!]?(?![!-~]))[!-~]{10,}")
_LINK = re.compile(r"(?:://|(?<![\w.-])(?:[a-z0-9-]{1,63}+\.){1,5}+[a-z]{2,7}+(?::\d{1,5})?/)")
_PARAMETER = re.compile(r"[?&#;](?P<name>[\w.-]{1,64}+)=(?P<value>[^&#\s|>)\]\"'`]{20,})")
_HARMLESS_PARAMETER = re.compile(r"utm_.*|.*id|list|ref|rev|commit|hash|h|q|gist|ved|ei|usg")
# Whoever knows a webhook's address can post to it.
_WEBHOOK = re.compile(r"hooks?[./]|hookb2/", re.IGNORECASE)
_SEGMENT = re.compile(r"[A-Za-z0-9_-]{16,}")

_TOKEN = re.compile(r"(?!-p|(?<= -)p)(?:(?<!/)/)?[A-Za-z0-9+_~-][A-Za-z0-9+/_~-]{9,}+={0,2}")
_RUN = re.compile(r"[A-Za-z0-9]{10,}")
_WITH_SYMBOLS = re.compile(
    r"""(?<![^\s"'`(:=,])[A-Za-z0-9!#$%&*@^_+-]{10,64}+(?=["'`).,;?]{0,4}+$|["'])"""
)
_PATH = re.compile(r"~?/?(?:[a-z_-]{2,20}+/){2}|~/|/[a-z_]{3,20}+/")
_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_HARMLESS = re.compile(
    r"0[0-7][0-9A-HJKMNP-TV-Z]{24}"  # a ULID
    r"|(?:0x[0-9a-fA-F]{1,40}+[UILuil0-9]{0,4}+[+-]?)++"  # addresses
    r"|(?:cus|sub|pi|seti|ch|in|evt|acct|req|price|prod|pm|txn)_[A-Za-z0-9]+"  # a payment's ids
    r"|[\w-]{0,40}20\d{6}T\d{4,9}Z?"  # a time, as in a file's name
    r"|1Z[0-9A-Z]{16}"  # a parcel
    r"|h[0-9a-f]{16}"  # the end of a Rust symbol
    r"|AAAA[BCE][23][NV][zj].*"  # a public key
)
# What a string is called, just before it, when it is only a hash or an id.
_CALLED_HARMLESS = re.compile(
    r"(?:(?i:sha\d{0,3}|md5|digest|(?:check)?sum|hash|commit|fingerprint|container|trace|uuid|guid"
    r"|(?<![a-z])id)|[a-z]I[dD])(?: is| was)?\W{1,6}$"
)
_MANGLED_SYMBOL = re.compile(r"(?<![A-Za-z0-9])_[ZR]N|\$[LG]T\$")
_SUBRESOURCE_HASH = ("sha1-", "sha256-", "sha384-", "sha512-")
_COMMIT_LENGTH, _LONGEST_HEX_ID = 40, 24


def random_strings(text: str) -> Iterator[Span]:
    """Keys, tokens and generated passwords that nothing else gives away."""
    for word in _WORD.finditer(text):
        if _MANGLED_SYMBOL.search(word[0]):
            continue
        start, stop = word.span()
        link = _LINK.search(text, start, stop)
        if link:
            yield from _in_link(text, link.start(), stop)
        for token in _TOKEN.finditer(text, start, link.start() if link else stop):
            if _is_random(token[0]) and not _is_called_harmless(text, token.start()):
                yield token.span()
        for password in _WITH_SYMBOLS.finditer(text, start, link.start() if link else stop):
            if _is_generated_password(password[0]):
                yield password.span()


def _in_link(text: str, start: int, stop: int) -> Iterator[Span]:
    for parameter in _PARAMETER.finditer(text, start, stop):
        if not _HARMLESS_PARAMETER.fullmatch(parameter["name"].lower()):
            value = parameter["value"]
            if _TOKEN.fullmatch(value) and _is_random(value):
                yield parameter.span("value")
    if webhook := _WEBHOOK.search(text, start, stop):
        for segment in _SEGMENT.finditer(text, webhook.end(), stop):
            if _is_random(segment[0]) or _UUID.fullmatch(segment[0]):
                yield segment.span()


def _is_called_harmless(text: str, start: int) -> bool:
    return _CALLED_HARMLESS.search(text, max(0, start - 24), start) is not None


def _is_random(token: str) -> bool:
    if _HARMLESS.fullmatch(token) or _PATH.match(token) or token.startswith(_SUBRESOURCE_HASH):
        return False
    token = _UUID.sub("-", token)
    is_encoded = len(token) >= 19 and 6 * sum(map(token.count, "/_-")) <= len(token)
    if is_encoded and _has_both_cases(token) and oddness(token) >= 0.55:
        return True
    return any(map(_is_random_run, _RUN.findall(token)))


def _is_random_run(run: str) -> bool:
    """The shorter it is, the more evidence it takes, as ids and abbreviations are short too."""
    if is_hexadecimal(run):
        return len(run) > _LONGEST_HEX_ID and len(run) != _COMMIT_LENGTH and not run.isdigit()
    if len(set(run.lower())) < 7:  # "hahahahahaha"
        return False
    has_digit = not run.isalpha()
    if len(run) >= 16:
        return oddness(run) >= (0.45 if has_digit else 0.55)
    return has_digit and _has_both_cases(run) and oddness(run) >= 0.65


def _is_generated_password(word: str) -> bool:
    if "+0x" in word:  # a frame of a stack
        return False
    has_symbol = not set(word[1:-1]).isdisjoint("!#$%&*@^")
    has_digit = any(map(str.isdigit, word))
    return has_symbol and has_digit and _has_both_cases(word) and oddness(word) >= 0.6


def _has_both_cases(value: str) -> bool:
    return value not in (value.lower(), value.upper())
