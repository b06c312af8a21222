"""Whether a language model's words keep to the conversation, as far as a program can tell."""

import re
import unicodedata
from collections.abc import Sequence

from unbraid.core.items.cues import lexicon
from unbraid.core.items.parsing import CODE, LINK
from unbraid.core.message import Message

# Runs of ASCII that hold a digit, a flag, a path, a domain, an identifier, a mention or a shell
# operator.
_TOKEN = re.compile(r"[A-Za-z0-9_./\\:@#$~=+|&<>!*-]+")
_EXACT = re.compile(r"\d|^--?[A-Za-z]|[/\\_@#$=|~]|&&|\w\.\w")
_PROSE = frozenset({"e.g", "i.e", "and/or"})
_QUOTED = re.compile(r"\"([^\"\n]+)\"|“([^“”\n]+)”|(?<!\w)'([^'\n]+)'(?!\w)|「([^「」\n]+)」")
_RUNS = re.compile(
    r"\b(?:sudo|apt|rm|chmod|chown|curl|wget|git|pip|npm|pnpm|yarn|docker|kubectl|systemctl"
    r"|cargo|brew) [\w-]+",
    re.ASCII,
)
_LEAST_SHARED = 0.3


def unsupported(written: str, messages: Sequence[Message]) -> str | None:
    """What kind of thing `written` holds that the messages do not, or None.

    A wrong claim in plain words passes.
    """
    if any(unicodedata.category(each) in ("Cc", "Cs") for each in written.replace("\n", "")):
        return "a control character"
    source = "\n".join(
        f"{each.name} @{each.name} {each.title or ''} {each.text}" for each in messages
    )
    if not set(LINK.findall(written)) <= set(LINK.findall(source)):
        return "a link that nobody posted"
    spaced = " ".join(source.split())
    code = [each.strip("` \n") for each in CODE.findall(written)] + _RUNS.findall(written)
    if not all(_holds(spaced, " ".join(each.split())) for each in code):
        return "a command that nobody wrote"
    quotations = ["".join(each).rstrip(".,") for each in _QUOTED.findall(written)]
    if not all(_holds(spaced.casefold(), " ".join(each.casefold().split())) for each in quotations):
        return "a quotation that nobody wrote"
    if not _exact_tokens(written) <= _exact_tokens(source):
        return "a version, number or name that nobody wrote"
    said, own = ({term[:5] for term in lexicon().read(each)[1]} for each in (source, written))
    if not own or len(own & said) < _LEAST_SHARED * len(own):
        return "too little in common with the conversation"
    return None


def _holds(source: str, piece: str) -> bool:
    """`rm -rf /` is not in `rm -rf /tmp/build`."""
    return bool(re.search(rf"(?<![\w/.-]){re.escape(piece)}(?![\w/-]|\.\w)", source, re.ASCII))


def _exact_tokens(text: str) -> set[str]:
    tokens = (
        each.rstrip(".:!*>").lstrip("*<")
        for each in _TOKEN.findall(unicodedata.normalize("NFKC", text))
    )
    return {each.casefold() for each in tokens if _EXACT.search(each)} - _PROSE
