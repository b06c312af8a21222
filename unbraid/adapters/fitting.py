"""What every adapter does to a view before its markup: find the code in it, and make it fit."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

from unbraid.bot.contract.view import (
    MAX_BUTTONS,
    MAX_MENUS,
    MAX_OPTIONS,
    MAX_SECTIONS,
    Code,
    Inline,
    Line,
    Quote,
    Section,
    Text,
    View,
)

_ZERO_WIDTH_SPACE = "\u200b"
BACKTICK_LOOKALIKE = "\u02cb"

# Control characters, halves of surrogate pairs, and the marks that turn the rest of a line around.
_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]+")
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`)(.+?)(?<!`)\1(?!`)")
_ASCII_WORD = re.compile(r"([!-~]+)")
_LINE_MARK = re.compile(r"[#>+-]|&gt;|\d+\.(?:\s|$)")
_BROADCAST = re.compile(r"@(?=here|everyone|channel)")


def one_line(text: str) -> str:
    """The text with a space in place of each line break and control character."""
    return _UNSEEN.sub(" ", text)


def length(text: str) -> int:
    """The length in UTF-16 units, which is never less than a platform's own count."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def label(text: str, limit: int) -> str:
    """The text as a label: on one line, never blank, and within a limit."""
    text = one_line(text[: limit + 1]).strip()
    if length(text) <= limit:
        return text or "…"
    while length(text) >= limit:
        text = text[:-1]
    return text + "…"


def inert(
    text: str,
    *,
    risky: re.Pattern[str],
    plain: Callable[[str], str],
    code: Callable[[str], str],
    bold: str = "",
) -> str:
    """Mark up a text so that it shows as it was typed.

    What its author set in backticks stays code. So does each `risky` word, one that the platform
    would otherwise act on: code is the one form that is both inert and exact when copied. `plain`
    and `code` escape the two kinds. The `bold` mark goes around the plain parts only, because a
    mark within code could close it.
    """
    pieces: list[tuple[bool, str]] = []
    parts = _CODE_SPAN.split(one_line(text))
    for prose, quoted in zip(parts[::3], [*parts[2::3], ""], strict=True):
        pieces += [(bool(risky.search(word)), word) for word in _ASCII_WORD.split(prose) if word]
        if quoted:
            pieces.append((not quoted.isspace(), quoted.strip() or " "))
    marked = []
    for is_code, run in groupby(pieces, key=lambda piece: piece[0]):
        joined = "".join(piece for _, piece in run)
        if is_code:
            marked.append(f"`{code(joined.replace('`', BACKTICK_LOOKALIKE))}`")
        else:
            marked.append(_between(bold, plain(_BROADCAST.sub(f"@{_ZERO_WIDTH_SPACE}", joined))))
    return "".join(marked)


def marked_line(line: Line, mark_up: Callable[[Inline], str]) -> str:
    """Join a line's spans, keeping apart the marks of neighbours, which would merge."""
    joined = ""
    for part in map(mark_up, line):
        touching = joined and part and joined[-1] in "`*" and part[0] in "`*"
        joined += _ZERO_WIDTH_SPACE + part if touching else part
    return _guard_start(joined.strip())


def shrink(view: View, fits: Callable[[View], bool]) -> View:
    """The view itself if it fits.

    Otherwise, as a last resort, cut its long texts and then its last lines.
    """
    if fits(view):
        return view
    menus = tuple(
        replace(menu, options=menu.options[:MAX_OPTIONS]) for menu in view.menus[:MAX_MENUS]
    )
    sections = [
        replace(section, lines=tuple(map(_clipped, section.lines))) for section in view.sections
    ]
    view = replace(view, sections=tuple(sections), menus=menus, buttons=view.buttons[:MAX_BUTTONS])
    cut = Section(((Text("The rest did not fit."),),), minor=True)
    del sections[MAX_SECTIONS:]
    while not fits(view) and sections:
        last = sections.pop()
        if len(last.lines) > 1:
            sections.append(replace(last, lines=last.lines[: len(last.lines) // 2]))
        view = replace(view, sections=(*sections, cut))
    while not fits(view) and view.menus:
        view = replace(view, menus=view.menus[:-1])
    return view


def _clipped(line: Line) -> Line:
    return tuple(
        replace(span, text=label(span.text, 200))
        if isinstance(span, Text | Quote | Code) and span.text[200:]
        else span
        for span in line
    )


def _between(mark: str, marked: str) -> str:
    """Put marks around a text, inside the spaces at its ends, where both platforms need them."""
    core = marked.strip()
    return marked.replace(core, f"{mark}{_guard_start(core)}{mark}", 1) if core and mark else marked


def _guard_start(marked: str) -> str:
    """Keep a text from opening a heading, a list or a block quotation."""
    return _ZERO_WIDTH_SPACE + marked if _LINE_MARK.match(marked) else marked
