"""From a title's ranges to the line that is shown."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from unbraid.core.items.excerpts import clip, without_emphasis
from unbraid.core.items.item import TextRange
from unbraid.core.items.parsing import LINK, split_sentences
from unbraid.core.masking import mask_secrets
from unbraid.core.message import Message

LIMIT = 100
_SMILEY = r"(?::[a-z+][\w+-]{0,40}:|[:;]-?[()DP/|])"
_SMILEYS = re.compile(rf"^(?:{_SMILEY}\s)+|(?:\s{_SMILEY}){{1,20}}$")
_WORDY = re.compile(r"[^\W\d]{3}[-_][^\W\d]{2}|^[^\W\d]{3,}(?:\.\w+)?$")
_BETWEEN_WORDS = re.compile(r"[-_/+]+|%20")
_SENTENCE_ENDS = tuple('.?!…:`\n。．？！）)"”')


def title_at(message: Message, ranges: Sequence[TextRange]) -> str:
    """The line that some ranges of a message make, with `…` where a sentence is cut.

    A forum post has a title of its own.
    """
    if message.title:
        return clip(" ".join(mask_secrets(message.title).split()), LIMIT)
    text = mask_secrets(message.text)
    start, stop = ranges[0].start, ranges[-1].stop
    runs = [[start, ranges[0].stop]]
    for later in ranges[1:]:
        gap = text[runs[-1][1] : later.start]
        # Neighbours on one line read on as they were written.
        if len(gap) <= 2 and "\n" not in gap:
            runs[-1][1] = later.stop
        else:
            runs.append([later.start, later.stop])
    line = " … ".join(one_line(text[first:last]) for first, last in runs)
    if _ends_mid_sentence(text[max(0, start - LIMIT) : start]):
        line = f"…{line}"
    if text[stop : stop + 1] in tuple(",;、，"):
        line += "…"
    return clip(line, LIMIT)


def one_line(text: str) -> str:
    """Text without line breaks, emphasis, smileys or a full stop, and with short links."""
    line = " ".join(without_emphasis(clip(text, 1000)).split())
    line = line.removeprefix("- ").removeprefix("• ")
    if LINK.fullmatch(line) and (label := _link_label(line)).startswith("…/"):
        return " ".join(_BETWEEN_WORDS.split(label.removeprefix("…/")))
    line = LINK.sub(lambda link: _link_label(link[0]), line)
    line = _SMILEYS.sub("", line)
    # A dot after a space or another dot may be a command's argument.
    if line.endswith(("..", " .")):
        return line
    return line.removesuffix(".").rstrip("。．") or line


def _ends_mid_sentence(before: str) -> bool:
    """Whether more than a greeting or a name leads up to the title in its sentence."""
    sentences, _ = split_sentences(before, {})
    if not sentences or before.rstrip(" \u3000").endswith(_SENTENCE_ENDS):
        return False
    last = sentences[-1]
    said = before[last.start : last.end]
    return last.kind == "prose" and (" " in said or not said.isascii())


def _link_label(link: str) -> str:
    """The last part of a link's path that has words in it, else its host."""
    address = re.split(r"[?#]", link.partition("://")[2])[0]
    host, *path = address.rstrip("/").split("/")
    for at in reversed(range(len(path))):
        if not _WORDY.search(unquote(path[at])):
            continue
        has_long_tail = any(len(part) > 8 for part in path[at + 1 :])
        if has_long_tail or (len(path) == 1 and path[0].isalpha()):
            break
        says_little = len(path[at]) < 8 or path[at].startswith("index.")
        start = max(0, at - 1) if says_little else at
        return "…/" + "/".join(path[start:])
    return host
