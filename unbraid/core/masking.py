"""Masks the secrets that people paste into chat, so that Unbraid never repeats one.

The formats of providers' tokens and the names that passwords go by come from detect-secrets. Only
its patterns are used, never its scanner, which would ask each provider whether a secret is live.
"""

import re
import warnings
from collections.abc import Iterator

# Importing the library redirects the whole program's warnings, and leaving this block undoes that.
with warnings.catch_warnings():
    from detect_secrets.plugins import (
        aws,
        discord,
        github_token,
        jwt,
        keyword,
        mailchimp,
        sendgrid,
        slack,
        square_oauth,
        stripe,
        twilio,
    )

MASK = "•"

_Range = tuple[int, int]

_LIBRARY_FORMATS = (
    aws.AWSKeyDetector.denylist[0],  # the key's id; its secret is found by the name before it
    *discord.DiscordBotTokenDetector.denylist,
    *github_token.GitHubTokenDetector.denylist,
    *jwt.JwtTokenDetector.denylist,
    *mailchimp.MailchimpDetector.denylist,
    *sendgrid.SendGridDetector.denylist,
    *slack.SlackDetector.denylist,
    *square_oauth.SquareOAuthDetector.denylist,
    *stripe.StripeDetector.denylist,
    twilio.TwilioKeyDetector.denylist[1],  # the key, not the account's id
)
# Formats that the library lacks. The look-ahead spares words such as `sk-learn-…`.
_OTHER_FORMATS = re.compile(
    r"\b(?:github_pat_|gl(?:pat|dt|rt|ptt)-|xapp-|xox[a-z][-.]|sk-|[rs]k_test_|whsec_|hf_|gsk_"
    r"|npm_|pypi-|dckr_pat_|do[por]_v1_|shp(?:at|ss)_|AIza|GOCSPX-|ya29\.)"
    r"(?=[a-z_-]{0,20}[A-Z0-9]|[a-z]{20})[\w-]{20}"
    r"|(?<!\d)\d{8,10}:AA[\w-]{33}"  # Telegram
    r"|discord(?:app)?\.com/api/(?:v\d\d?/)?webhooks/\d{15,22}/[\w-]{20}",
    re.ASCII,
)
_LONG_WORD = re.compile(r"[\w.:/+=-]{20,}", re.ASCII)
_REST_OF_TOKEN = re.compile(r"[\w-]*(?:\.[\w-]+)*", re.ASCII)
# Some of the library's patterns take quadratic time, so they see only this much of a word at once.
_WINDOW = 1024

_PRIVATE_KEY = re.compile(
    r"(?:BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY|Private-Lines:)(?P<body>.*?)(?P<end>-- ?END |\Z)",
    re.DOTALL,
)
_BASE64 = re.compile(r"[A-Za-z0-9+/=]{20,}")
# Places where only a secret can stand: in a URL, after curl's `-u`, and in XML.
_SECRET_PLACES = (
    re.compile(r"://[^\s:/]{0,128}+:(?P<value>[^\s/]{1,256})@"),
    re.compile(r"://(?P<value>[A-Za-z0-9]{20,256}+)@"),
    re.compile(r"""\s(?:-u|--user) ["']?[A-Za-z][\w.@-]{0,64}+:(?!//)(?P<value>[^\s"'`]{6,})"""),
    re.compile(r"<[Pp]assword>(?P<value>[^<\n]+)</"),
)
_HEADER = re.compile(
    r"\b(?:Bearer|Basic|Token) (?P<value>[\w.~+/=-]{12,})", re.ASCII | re.IGNORECASE
)

# "token" is judged apart, as a weaker sign, and a name with `.*` in it would take quadratic time.
_LIBRARY_NAMES = "|".join(
    name.replace("_?", "[_ -]?") for name in keyword.DENYLIST if name != "token" and "*" not in name
)
_NAME_AND_SIGN = re.compile(
    rf"(?:(?P<password>{_LIBRARY_NAMES}|(?:api|secret|access)[_ -]?key|passphrase|パスワード)"
    r"|(?P<short>token|(?<![a-z])(?:pass|pw))|(?<![a-z])(?:key|auth|sig))"
    r"""\d?[\]"'`*]{0,3}"""
    r"(?P<sign>[^\S\n]{0,40}+(?:=>|:=|=(?!=)|：|:(?![a-z_]{0,40}:))[^\S\n]{0,40}+"  # not :emoji:
    r"| is:? |(?<=--password) )"
    r"(?:\*\* )?",
    re.IGNORECASE,
)
_VALUE = re.compile(
    r"""["“](?P<double>[^"”\n]{1,256}+)["”]|['‘](?P<single>[^'’\n]{1,256}+)['’]"""
    r"""|`(?P<code>[^`\s]{1,256}+)`|["'“‘]?(?P<bare>(?:(?![&;,]\w{1,40}=)[^\s"`、。]){1,256})"""
)
_REST_OF_WORD = re.compile(r"\S*")
_MORE_WORDS = re.compile(r" [^\W\d]{1,40}+(?![:=])")
_PLACEHOLDER = re.compile(
    r"\$\{?[A-Z_]+\}?|\$[({].*|\$[a-z_]+|<.*|\{.*|%[s(].*|[*•.…?_-]*|\W{1,3}|x+"
    r"|(?:~|\.\.?|/(?:home|Users|root|usr|etc|var|tmp|opt|mnt|run))/.*"
    r"|(?i:none|null|nil|true|false|yes|no|undefined|&?str|string|text|required"
    r"|(?:your|my|the)?[_-]?(?:pass|password|passwd|pwd|token|key|api[_-]?key)(?:[_-]here)?)"
)
# A call, an index, or a field such as `self.password`.
_CODE = re.compile(
    r"\A[&*]?(?:[a-z_.:>-]++[(\[<]\D*$|[a-z_]++(?:\.|::|->)\D*(?:pass|pw|token|key|secret))",
    re.IGNORECASE,
)


def mask_secrets(text: str) -> str:
    """The text with each character of a secret replaced by `•`, so that offsets into it hold."""
    secrets = [
        *_tokens(text),
        *_private_keys(text),
        *_values_by_place(text),
        *_authorizations(text),
        *_named_values(text),
    ]
    parts, done = [], 0
    for start, stop in sorted(secrets):
        if stop > done:
            parts.append(text[done:start])
            parts.append(MASK * (stop - max(start, done)))
            done = stop
    parts.append(text[done:])
    return "".join(parts)


def _tokens(text: str) -> Iterator[_Range]:
    """Tokens in a provider's format, to their very end: many have outgrown their pattern."""
    for word in _LONG_WORD.finditer(text):
        done = 0
        for match in _format_matches(word[0]):
            if match.end() > done:
                done = _end_of(_REST_OF_TOKEN, word[0], match.end())
            yield word.start() + match.start(), word.start() + done


def _format_matches(word: str) -> list[re.Match[str]]:
    matches: list[re.Match[str]] = []
    for start in range(0, len(word), _WINDOW // 2):
        for pattern in (*_LIBRARY_FORMATS, _OTHER_FORMATS):
            matches += pattern.finditer(word, start, start + _WINDOW)
    return sorted(matches, key=re.Match.start)


def _private_keys(text: str) -> Iterator[_Range]:
    """The body of each key. One that was cut short has no last line, and prose may follow it."""
    for block in _PRIVATE_KEY.finditer(text):
        lines = list(_BASE64.finditer(text, *block.span("body")))
        if lines and block["end"]:
            body = text[lines[0].start() : block.end("body")].rstrip("-\r\n ")
            yield lines[0].start(), lines[0].start() + len(body)
        else:
            yield from (line.span() for line in lines)


def _values_by_place(text: str) -> Iterator[_Range]:
    for pattern in _SECRET_PLACES:
        for match in pattern.finditer(text):
            if not _PLACEHOLDER.fullmatch(match["value"]):
                yield match.span("value")


def _authorizations(text: str) -> Iterator[_Range]:
    for match in _HEADER.finditer(text):
        value = match["value"]
        if _looks_random(value) or value.endswith("="):
            yield match.span("value")


def _named_values(text: str) -> Iterator[_Range]:
    """The values in `password=…`, `"api_key": "…"`, `the token is …` and the like."""
    done = 0
    for name in _NAME_AND_SIGN.finditer(text):
        match = _VALUE.match(text, name.end())
        if name.start() < done or match is None or match.lastgroup is None:
            continue
        start, quoted = match.start(match.lastgroup), match.lastgroup != "bare"
        value = match[match.lastgroup] if quoted else match["bare"].rstrip(".,;:?)]}'")
        in_sentence = _MORE_WORDS.match(text, start + len(value)) is not None
        if _is_secret(name, value, quoted=quoted, in_sentence=in_sentence):
            done = start + len(value)
            if len(match[0]) >= 256:  # as far as `_VALUE` reads
                done = _end_of(_REST_OF_WORD, text, done)
            yield start, done


def _is_secret(name: re.Match[str], value: str, *, quoted: bool, in_sentence: bool) -> bool:
    """Whether what follows a secret's name is the secret, rather than code or more prose."""
    if _PLACEHOLDER.fullmatch(value):
        return False
    if not quoted and _CODE.match(value):
        return False
    sign = name["sign"]
    if name["short"]:  # a token is as often a parser's, and a pass a compiler's
        is_setting = sign == "=" and len(value) >= 8
        return is_setting or _looks_random(value, least=6)
    if not name["password"]:
        return _looks_random(value)
    if quoted or sign == "=":
        return True
    if any(character.isdigit() or character in "!@#$%^&*" for character in value.rstrip("!")):
        return len(value) >= 4
    is_assigned = sign.strip().lower() not in ("", "is", "is:")
    return is_assigned and not in_sentence and len(value) >= 4 and value.isascii()


def _looks_random(value: str, least: int = 12) -> bool:
    """In the alphabet of tokens, and with both letters and digits, or too long for a word."""
    if len(value) < least or not value.isascii() or not set(value).isdisjoint(" :([<"):
        return False
    if len(value) >= 24 and value.isalpha():
        return True
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
