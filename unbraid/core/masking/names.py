"""Secrets that follow their name: `DB_PASSWORD_PROD=…`, `"api_key": "…"`, `пароль: …`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from unbraid.core.masking.values import Span, end_of, is_joined_words, is_opaque, is_placeholder

_PASSWORD = (
    "password|passwd|passphrase|passcode|pwd|(?:db|database|key|store)[_ -]?pass(?![a-z])|_pass\\b"
    "|passwort|kennwort|adgangskoden?|kodeord(?:et)?|wachtwoord|lösenord(?:et)?|passord(?:et)?|salasana|hasło|heslo|şifre[mn]?"
    "|contrase[ñn]a|mot de passe|palavra-passe|senha|парол[ьяе]|parola|jelszó|bindpw"
    "|κωδικός|kata sandi|mật khẩu|รหัสผ่าน|पासवर्ड|סיסמה|كلمة (?:المرور|السر)"
    "|パスワード|暗証番号|密[码碼钥鑰]|口令|비밀\\s?번호|비번|암호"
)
_KEY = (
    "(?:api|auth|service|account|db|database|priv|private|client|secret|access|signing|encryption"
    "|master|hmac)[_ .-]?key|secret"
)
# These are as often a parser's token, a compiler's pass or a table's key.
_VAGUE = (
    "token|credentials?|authorization|_pat(?![a-z])|токен|ключ|トークン|令牌|토큰"
    "|(?<![a-z])(?:pass|pw|psk|mdp|clave|creds|key|auth|sig|signature|salt|sid|session)(?![a-z])"
    "|sess(?:ion)?_?id"
)
_NAME = re.compile(
    rf"(?:(?P<password>{_PASSWORD})|(?P<key>{_KEY})|{_VAGUE})"
    r"(?P<suffix>(?-i:[_.-][A-Za-z0-9]{1,20}+|[A-Z][a-z]{1,20}+|\d){0,4}+)",
    re.IGNORECASE,
)
# The same words are found several times faster in lower case, and most messages have none.
_ANY_NAME = re.compile(f"{_PASSWORD}|{_KEY}|{_VAGUE}".replace("(?<![a-z])(?:", "(?:"))
# With one of these after it, a name is that of something about a secret.
_DESCRIBES = re.compile(
    "file|path|dir|ur[il]|name|ref|id$|arn|type|len|size|count|polic|rule|regex|pattern|field|label"
    "|prompt|header|method|mode|algo|encryption|hasher|encoder|auth|reset|change|expir|ttl|time"
    "|age$|min|max|enable|require|version|store|manager|provider|command|env|error|stdin",
    re.IGNORECASE,
)

_CLOSE = r"""[\]"'`*\\]{0,4}+"""
_SPACE = r"[^\S\n]{0,40}+"
_IS = "is|ist|lautet|er|är|es|est|c'est|[éè]|это|[—–]"
_VERB = (
    rf"(?: (?:is now|was|{_IS}|[→|-]|->)(?::| ) ?"
    r"|\s?[是为為は는은][:：]?\s?|\t|%3D)"
)
# What may stand between a name and its value. The colon of an :emoji: is no sign.
_ASSIGNED = re.compile(
    r": [|>][+-]?\n {1,40}+"  # a block of YAML
    rf"|{_CLOSE}{_SPACE}(?P<sign>=>|:=|=(?!=)|：|:(?![a-z_]{{0,40}}:)){_SPACE}(?:\*\* )?"
    rf"|{_CLOSE},?\s{{1,40}}+{_CLOSE}[Vv]alue{_CLOSE}{_SPACE}[:=]{_SPACE}"  # Kubernetes, XML
    rf"|{_CLOSE},{_CLOSE}[Vv]alue{_CLOSE}:"
)
_SAID = re.compile(
    rf"{_VERB}"
    r"|[:：]\s{1,40}+(?:```\s?)?"  # on the next line
    r"""|["'], ?(?=["'])"""  # the next argument
)
# As in "the password for staging is", and "I set the password to".
_SAID_LATER = re.compile(rf"(?: [^\s:=,.?!]{{1,30}}+){{0,4}}?(?: (?:{_IS}|to|на)| ?:) ")
# Words that are joined as a person would for a password, and not as in "base64-encoded".
_PHRASE = re.compile(r"(?=.{8})[A-Za-z]{3}.*\d!?|[A-Za-z]++(?:[-_.][A-Za-z]++){3,}+")
_NEXT_WORD = re.compile(r" \w{1,30}+")
_AFTER_SPACE = re.compile(" ")
_OPTION = re.compile(r"(?<![\w-])--?(?!no-|ask-)[\w.-]{0,30}$")
_NO_ARGUMENT = re.compile(r"-|flag|option|arg|param|switch|instead|.{0,5}$")

_VALUE = re.compile(
    r"""\\{0,3}+(?:["“„«「](?P<double>[^"”“»」\n]{1,256}?)\\{0,3}+["”“»」]"""
    r"""|['‘](?P<single>[^'’\n]{1,256}?)\\{0,3}+['’]|`(?P<code>[^`\s]{1,256}+)`"""
    r"""|["'“‘]?(?P<bare>(?:(?![&;,]\w{1,40}=)[^\s"`、。，？！]){1,256}))"""
)
_ASCII = re.compile(r"[!-~]{4,}")
_REST_OF_WORD = re.compile(r"\S*")
_MORE_WORDS = re.compile(r" [^\W\d]{1,40}+(?![:=])")
# A call, an index, or a field such as `self.password`.
_CODE = re.compile(
    r"\A[&*]?(?:[a-z_.:>-]++[(\[<]\D*$|[a-z_]++(?:\.|::|->)\D*(?:pass|pw|token|key|secret))",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class _Value:
    text: str
    span: Span
    is_quoted: bool
    in_sentence: bool


def named_values(text: str) -> Iterator[Span]:
    """What follows a secret's name, where that is the secret rather than code or more prose."""
    if not _ANY_NAME.search(text.lower()):
        return
    done = 0
    for name in _NAME.finditer(text):
        if name.start() < done or _DESCRIBES.search(name["suffix"]):
            continue
        if value := _secret_after(name, text):
            done = value.span[1]
            yield value.span


def _secret_after(name: re.Match[str], text: str) -> _Value | None:
    assigned = _ASSIGNED.match(text, name.end())
    value = _value_after(assigned, text)
    if assigned and value:
        is_setting = assigned["sign"] is None or assigned[0].endswith("=")
        return value if _is_assigned_secret(name, value, is_setting=is_setting) else None

    is_vague = not (name["password"] or name["key"])
    said = _value_after(_SAID.match(text, name.end()), text)
    if said and name["password"]:
        is_number = said.text.isdigit() and len(said.text) >= 6
        is_phrase = said.text.isascii() and _PHRASE.fullmatch(said.text)
        if is_number or is_phrase or (said.is_quoted and text[name.end()] == " "):
            return said
    if said and is_opaque(said.text, 10 if is_vague and name[0].lower() != "pw" else 6):
        return said

    is_described = _DESCRIBES.match(text[name.end() + 1 : end_of(_NEXT_WORD, text, name.end())])
    later = _value_after(_SAID_LATER.match(text, name.end()), text)
    if later and not (is_vague or is_described) and is_opaque(later.text):
        return later

    following = _value_after(_AFTER_SPACE.match(text, name.end()), text)
    is_option = _OPTION.search(text, max(0, name.start() - 32), name.start()) is not None
    is_variable = "_" in text[max(0, name.start() - 1) : name.end()]
    if following is None or not (is_option or is_variable or name["password"]):
        return None
    is_argument = is_option and "pass" in name[0].lower() and not _NO_ARGUMENT.match(following.text)
    return following if is_argument or is_opaque(following.text) else None


def _value_after(lead: re.Match[str] | None, text: str) -> _Value | None:
    match = _VALUE.match(text, lead.end()) if lead else None
    if match is None or match.lastgroup is None:
        return None
    start, is_quoted = match.start(match.lastgroup), match.lastgroup != "bare"
    value = match[match.lastgroup]
    if not is_quoted:
        # Chinese, Japanese and Korean go on without a space.
        latin = _ASCII.match(value)
        if latin and value[latin.end() : latin.end() + 1] >= "\u3000":
            value = latin[0]
        value = value.rstrip(".,;:?)]}'\\")
    if is_placeholder(value) or (not is_quoted and _CODE.match(value)):
        return None
    stop = start + len(value)
    in_sentence = _MORE_WORDS.match(text, stop) is not None
    if len(match[0]) >= 256:  # as far as `_VALUE` reads
        stop = end_of(_REST_OF_WORD, text, stop)
    return _Value(value, (start, stop), is_quoted, in_sentence)


def _is_assigned_secret(name: re.Match[str], value: _Value, *, is_setting: bool) -> bool:
    if not (name["password"] or name["key"]):
        is_token = name[0].lower().startswith(("token", "pass", "pw"))
        if is_token and is_setting and len(value.text) >= 8 and not value.text.isdigit():
            return True
        return is_opaque(value.text, 6 if is_token else 10)
    if name["suffix"] and (len(value.text) < 6 or value.text.isdigit()):
        return False
    if is_setting:
        return True
    stands_alone = not name.string[name.start() - 1 : name.start()].strip("\"' \n")
    if name[0].lower() == "secret" and stands_alone and is_joined_words(value.text):
        return False  # The name of a secret, as Kubernetes has them.
    if value.is_quoted:
        return True
    if any(character.isdigit() or character in "!@#$%^&*" for character in value.text.rstrip("!")):
        return len(value.text) >= 4
    is_word = len(value.text) >= 4 and value.text.isascii()
    return is_opaque(value.text) or (is_word and not value.in_sentence)
