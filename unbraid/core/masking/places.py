"""Places where only a secret can stand: in an address, a command, a statement or a header."""

import re
from collections.abc import Iterator, Sequence

from unbraid.core.masking.values import Span, is_opaque, is_placeholder

_QUOTED = r"""(?:(?<=["'])[^"'\n]{1,256}+(?=["'])|[^\s"'`]{1,256}+)"""
_ARGUMENT = rf"""["']?(?!-)(?P<value>{_QUOTED})"""
_STRING = r"""['"](?P<value>[^'"\n]{1,256}+)['"]"""
_BEFORE_HOST = r"(?P<value>[^\s@?]{1,256}+)(?<!/)@\w"
_CREDENTIALS = r"(?P<value>[A-Za-z0-9_.~+/=-]{12,})"
# The rest of one command, which may go on after a backslash.
_SAME_COMMAND = r"(?:[^\n|;&`\\]|\\\n?){0,200}?"

_ECHOED = r"""echo (?:-n )?["']?(?:\w{1,32}+:)?(?P<value>[^\s"'|]{1,256}+)["']?"""
_USERS = ("admin", "root")
_USER_THEN = r"[\w.@-]{1,64}+(?::(?!//)| / )"
_ANY_VALUE = r"""["'`]?(?P<value>[^\s"'`]{6,256})(?<![.,;?)])"""

# Each program's option for a password.
_OPTIONS = {
    r"mysql\w{0,8}|mariadb(?:-\w{1,8})?|7za?|unrar": r"-p(?! )",
    r"(?:redis|valkey|keydb)-(?:cli|benchmark)": r"-a ",
    r"(?:docker|podman|buildah|skopeo|oras|registry|az|oc|cf) login|mongo\w{0,7}": r"-p ?",
    r"useradd|usermod": r"-p ",
    r"ssh-keygen": r"-[NP] ",
    r"snmp\w{3,8}": r"-[cAX] (?!public\b)",
    r"sqlcmd|bcp|ipmitool|mosquitto_\w{3}|(?:un)?zip": r"-P ?",
    r"ldap\w{3,6}": r"-w ",
    r"smbclient|rpcclient": r"-U ?[^\s%]{1,64}+%",
    r"openssl (?:enc|aes[\w-]{0,12})": r"-k ",
    r"htpasswd": r"-\w{0,4}b\w{0,4} \S{1,200}+ \S{1,64}+ ",
}
_COMMANDS = [
    rf"(?<![\w.])(?:{programs})(?= ){_SAME_COMMAND} {option}{_ARGUMENT}"
    for programs, option in _OPTIONS.items()
]
# Patterns are listed under a sign that their text has in lower case, which most messages lack.
_SURE_PLACES = {
    " -": [
        *_COMMANDS,
        rf"sshpass -p ?{_ARGUMENT}",
        rf" -pass(?:in|out|word)? pass:{_ARGUMENT}",
        r""" (?:-u ?|--user[ =])["']?[A-Za-z][\w.@-]{0,64}+:(?!//)(?P<value>[^\s"'`]{6,})""",
    ],
    "echo ": [rf"{_ECHOED} ?\|{_SAME_COMMAND}(?:sudo -S|--password-stdin|(?<!/)passwd\b)"],
    "net user": [r"net user [\w.-]{1,64}+ (?![/*])(?P<value>[^\s`]{1,256}+)(?= /)"],
    "pin": [r"(?i:\bpin(?: code)?(?::| is)) (?P<value>\d{4,8}+)(?![\w-]|\.\d)"],
    # Kubernetes' pair, with the value first.
    "value": [
        rf"""value"?: ?["']?(?P<value>{_QUOTED})["']?(?:\n {{1,40}}+|, ?")name"?: ?["']?"""
        r"[\w-]{0,64}?(?i:password|secret|token|api_key)\b"
    ],
    "securestring": [rf"(?i:ConvertTo-SecureString (?:-String )?){_STRING}"],
    "@": [
        r"://[^\s:/]{0,128}+:(?P<value>[^\s/]{1,256})@",
        # With a slash in it, unless that follows a port, as in `:8080/@ana`.
        rf"://[\w.%-]{{0,128}}+:(?!\d{{1,5}}[/,]|\$|port/){_BEFORE_HOST}",
        rf"://(?<!http://)(?<!https://)[\w%-]{{0,128}}+:(?=\d){_BEFORE_HOST}",
        r"://(?P<value>[A-Za-z0-9]{20,256}+)@",
        r"(?:sqlplus |jdbc:oracle:\w{3,4}:)\w{1,64}+/(?P<value>[^\s@]{1,128}+)@",
    ],
    "(": [r":(?<=\w:)(?!//)(?P<value>\S{1,128}?)@(?:tcp|unix)\("],
    "</": [r"<(?:\w{0,20}[Pp]assword|[Ss]ecret|[Aa]pi[Kk]ey)>(?P<value>[^<\n]{1,256}+)</"],
    "identified": [
        rf"IDENTIFIED (?:WITH \w{{1,40}}+ )?BY {_STRING}",
        rf"(?i:(?:user|to) \S{{1,100}}+ identified (?:with \w{{1,40}}+ )?by) {_STRING}",
    ],
    "password": [
        rf"(?:(?i:(?:with|encrypted|login) password )|PASSWORD[ (]){_STRING}",
        r"(?i:app password)(?: is|:) (?P<value>(?:[a-z]{4} ){3}[a-z]{4})(?![\w ])",
        rf"(?i:set password for) \S{{1,100}}+ ?= ?{_STRING}",
        r"(?:machine \S{1,128}+|default)\s{1,8}login \S{1,128}+\s{1,8}password (?P<value>[^\s`]+)",
    ],
    "requirepass": [rf"requirepass (?=\S{{1,256}}+(?:\n|$| -)){_ARGUMENT}"],
    "rabbitmqctl": [rf"rabbitmqctl (?:add_user|change_password) \S{{1,64}}+ {_ARGUMENT}"],
}
# Prose can stand here too, so the value must look the part.
_LIKELY_PLACES = {
    "bearer ": [rf"(?i:bearer) {_CREDENTIALS}"],
    "basic ": [rf"(?i:basic) {_CREDENTIALS}"],
    "token ": [rf"(?i:token) {_CREDENTIALS}"],
    # After a user's name:
    "-u": [
        rf" --?u(?:ser(?:name)?)? \S{{1,64}}+ --?pw? (?![\d.]{{1,15}}+:){_ANY_VALUE}",
        rf"lftp -u \w{{1,64}}+,{_ANY_VALUE}",
    ],
    " /u": [rf" /u(?:ser)?:\S{{1,64}}+ (?:/p:|(?!/)){_ANY_VALUE}"],
    "(": [rf"""(?i:auth|login|credentials?)\w{{0,20}}+=?\(["'][^"'\n]{{1,64}}+["'], ?{_STRING}"""],
    **{user: [rf"""(?<![\w/]){user}(?: / |["'], ?(?=["'])){_ANY_VALUE}"""] for user in _USERS},
    "password(": [rf"(?i:password)\({_STRING}"],
    "cred": [rf"(?i:cred(?:ential)?s)(?: are| is)?:? {_USER_THEN}{_ANY_VALUE}"],
    "login": [rf"(?i:login)(?: is|:| with| as) {_USER_THEN}{_ANY_VALUE}"],
    " pass ": [rf"(?i:login|user(?:name)?) \S{{1,64}}+ pass {_ANY_VALUE}"],
    "identified": [rf"IDENTIFIED BY {_ANY_VALUE}"],
    ":5432:": [rf":5432:[\w*-]{{1,64}}+:[\w-]{{1,64}}+:{_ANY_VALUE}"],  # a line of .pgpass
    "auth ": [r"(?:\bAUTH|masterauth) (?:[a-z]{1,20}+ )?(?P<value>[^\s`]{6,256}+)"],
    "@": [
        r":(?<=\w:)(?<!mailto:)(?P<value>[^\s/@:]{6,128}+)@(?:[a-z][\w-]{0,64}+[.:/]|[\d.]{7,15}+:)"
    ],
}
_SURE = [(sign, re.compile(each)) for sign in _SURE_PLACES for each in _SURE_PLACES[sign]]
_LIKELY = [(sign, re.compile(each)) for sign in _LIKELY_PLACES for each in _LIKELY_PLACES[sign]]
_COOKIES = re.compile(r"(?i:cookie)[:\"' ]{1,4}+(?P<pairs>(?:[\w.-]{1,64}+=[^\s;'\"`]*+;? ?)++)")
_COOKIE = re.compile(r"=(?P<value>[^\s;]{8,})")


def values_by_place(text: str) -> Iterator[Span]:
    """The passwords in `postgres://ana:…@db`, `mysql -p…`, `Cookie: id=…` and the like."""
    for match in _matches(_SURE, text):
        if not is_placeholder(match["value"]):
            yield match.span("value")
    likely = list(_matches(_LIKELY, text))
    for cookies in _COOKIES.finditer(text):
        likely += _COOKIE.finditer(text, *cookies.span("pairs"))
    for match in likely:
        if is_opaque(match["value"]) or match["value"].endswith("="):
            yield match.span("value")


def _matches(places: Sequence[tuple[str, re.Pattern[str]]], text: str) -> Iterator[re.Match[str]]:
    lowered = text.lower()
    for sign, pattern in places:
        if sign in lowered:
            yield from pattern.finditer(text)
