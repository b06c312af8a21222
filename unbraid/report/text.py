"""Conversations and their digest, for a terminal or a plain text file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from rich.cells import cell_len, chop_cells
from rich.style import Style

from unbraid.core.items import Item
from unbraid.core.message import Conversation
from unbraid.report.contents import OTHER_MESSAGES, ListedConversation, Report, speakers
from unbraid.report.digest import GIST, outcome_label, status_label, title_of
from unbraid.report.wording import display_name, harmless

# Mid tones of the 256-colour palette, legible on a light or a dark background.
_PALETTE = (33, 166, 35, 162, 98, 136, 37, 167, 70, 67)
_BAR = "▌ "
_INDENT = "      "


@dataclass(frozen=True, slots=True)
class _LineWriter:
    """Writes lines behind a bar in a conversation's colour, wrapped if there is a width."""

    coloured: bool
    width: int | None
    colour: str = "dim"

    def for_conversation(self, listed: ListedConversation) -> "_LineWriter":
        return replace(self, colour=f"color({_PALETTE[listed.colour]})")

    def styled(self, text: str, style: str) -> str:
        return Style.parse(style).render(text) if self.coloured else text

    def lines(self, *pieces: tuple[str, str]) -> Iterator[str]:
        """Pieces of text with their styles. Only the last may be long or hold line breaks."""
        *leading, (text, style) = pieces
        bar = self.styled(_BAR, self.colour)
        prefix = "".join(self.styled(*piece) for piece in leading)
        used = sum(cell_len(piece) for piece, _ in leading)
        for line in text.expandtabs(4).split("\n"):
            for part in self._wrapped(line, used):
                written = f"{bar}{prefix}{self.styled(part, style)}"
                yield written.rstrip(" ") + "\n"
                prefix, used = _INDENT, len(_INDENT)

    def _wrapped(self, line: str, used: int) -> Iterator[str]:
        if self.width is None:
            yield line
            return
        room = max(20, self.width - len(_BAR))
        indent = len(_INDENT)
        part = ""
        for word in line.split(" "):
            # An address stays whole, to be copied; a script without spaces has to break somewhere.
            pieces = [word] if word.isascii() else chop_cells(word, room - indent)
            for piece in pieces:
                if used > indent and used + cell_len(piece) > room:
                    yield part.rstrip(" ")
                    part, used = "", indent
                part += piece
                used += cell_len(piece)
            part += " "
            used += 1
        yield part.rstrip(" ")


def render_text(
    report: Report, *, coloured: bool = False, width: int | None = None
) -> Iterator[str]:
    """The lines. The digest and the totals come last, where a terminal leaves them in view."""
    writer = _LineWriter(coloured, width)
    for listed in report.listed.values():
        yield from _conversation(listed, report, writer.for_conversation(listed))
        yield "\n"
    if report.unlisted:
        yield from writer.lines((OTHER_MESSAGES, "bold"))
        for conversation in report.unlisted:
            yield from _messages(conversation, report, writer)
        yield "\n"
    # In reverse, so that the open questions and the news end up nearest the prompt.
    for heading, items in reversed(list(report.digest.items())):
        yield writer.styled(heading, "bold") + "\n"
        for item in items:
            listed = report.listed[item.conversation]
            yield from _digest_entry(item, report, writer.for_conversation(listed))
        yield "\n"
    yield f"{writer.styled(display_name(report.name), 'bold')} · {report.totals()}\n"


def _conversation(listed: ListedConversation, report: Report, writer: _LineWriter) -> Iterator[str]:
    bold = f"bold {writer.colour}"
    for item in listed.items:
        heading = f"{listed.number}. {status_label(item)}: "
        yield from writer.lines((heading, writer.colour), (title_of(item), bold))
    yield from writer.lines((report.byline(listed.conversation), "dim"))
    yield from _messages(listed.conversation, report, writer)


def _messages(conversation: Conversation, report: Report, writer: _LineWriter) -> Iterator[str]:
    rows = zip(
        conversation.messages, report.times(conversation), speakers(conversation), strict=True
    )
    for message, time, speaker in rows:
        text = harmless(message.text) or "(no text)"
        yield from writer.lines(
            (f"{time} ", "dim"), (f"{speaker}: ", writer.colour), (text, "none")
        )


def _digest_entry(item: Item, report: Report, writer: _LineWriter) -> Iterator[str]:
    yield from writer.lines(
        (f"{report.listed[item.conversation].number}. ", writer.colour),
        (f"{status_label(item)} · ", "dim"),
        (f"{display_name(item.opening.name)}: ", writer.colour),
        (title_of(item), "none"),
    )
    if item.outcome:
        source = f"{_INDENT}{outcome_label(item)} from {display_name(item.outcome.name)}: "
        yield from writer.lines((source, "dim"), (harmless(item.outcome.text), "none"))
    if replies := report.unquoted_answer(item):
        yield from writer.lines((f"{_INDENT}{replies}", "dim"))
    if item.gist:
        yield from writer.lines((f"{_INDENT}{GIST}: ", "dim"), (harmless(item.gist), "none"))
