"""Conversations for a terminal or a plain text file."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.cells import cell_len, chop_cells
from rich.style import Style

from unbraid.core.message import Conversation
from unbraid.report.contents import STATUS_LABELS, Report, harmless, one_line, speakers

# Mid tones of the 256-colour palette, legible on a light or a dark background.
_PALETTE = (33, 166, 35, 162, 98, 136, 37, 167, 70, 67)
_BAR = "▌ "
_HANG = "      "


@dataclass(frozen=True, slots=True)
class _Pen:
    coloured: bool
    width: int | None
    colour: str = "dim"

    def paint(self, text: str, style: str) -> str:
        return Style.parse(style).render(text) if self.coloured else text

    def lines(self, *pieces: tuple[str, str], hang: str = "") -> Iterator[str]:
        """Styled pieces behind the conversation's bar. Only the last may be long or hold line breaks."""
        *leading, (text, style) = pieces
        lead = "".join(self.paint(*piece) for piece in leading)
        taken = sum(cell_len(piece) for piece, _ in leading)
        for line in text.expandtabs(4).split("\n"):
            for part in self._wrapped(line, taken, len(hang)):
                yield (
                    f"{self.paint(_BAR, self.colour)}{lead}{self.paint(part, style)}".rstrip(" ")
                    + "\n"
                )
                lead, taken = hang, len(hang)

    def _wrapped(self, line: str, taken: int, hang: int) -> Iterator[str]:
        if self.width is None:
            yield line
            return
        room = max(20, self.width - len(_BAR))
        part = ""
        for word in line.split(" "):
            # An address stays whole, to be copied; a script without spaces has to break somewhere.
            for piece in [word] if word.isascii() else chop_cells(word, room - hang):
                if taken > hang and taken + cell_len(piece) > room:
                    yield part.rstrip(" ")
                    part, taken = "", hang
                part, taken = part + piece, taken + cell_len(piece)
            part, taken = part + " ", taken + 1
        yield part.rstrip(" ")


def render_text(
    report: Report, *, coloured: bool = False, width: int | None = None
) -> Iterator[str]:
    """The lines. Open questions and totals come last, where a terminal leaves them in view."""
    plain = _Pen(coloured, width)
    for section in report.sections:
        pen, summary = _Pen(coloured, width, f"color({_PALETTE[section.colour]})"), section.summary
        yield from pen.lines((f"{section.number}. {one_line(summary.title)}", f"bold {pen.colour}"))
        yield from pen.lines((f"{STATUS_LABELS[summary.status]} · {report.byline(summary)}", "dim"))
        yield from _messages(section.conversation, report, pen)
        yield "\n"
    if report.chatter:
        yield from plain.lines(("Greetings and chatter", "bold"))
        for conversation in report.chatter:
            yield from _messages(conversation, report, plain)
        yield "\n"
    if report.open_questions:
        yield plain.paint("Open questions", "bold") + "\n"
        for section in report.open_questions:
            pen = _Pen(coloured, width, f"color({_PALETTE[section.colour]})")
            asker = f"{section.number}. {one_line(section.summary.opening.name)}: "
            yield from pen.lines(
                (asker, pen.colour), (one_line(section.summary.title), "none"), hang=_HANG
            )
        yield "\n"
    yield f"{plain.paint(one_line(report.name), 'bold')} · {report.totals()}\n"


def _messages(conversation: Conversation, report: Report, pen: _Pen) -> Iterator[str]:
    messages = conversation.messages
    for message, time, speaker in zip(
        messages, report.turns(messages), speakers(conversation), strict=True
    ):
        text = harmless(message.text) or "(no text)"
        yield from pen.lines(
            (f"{time} ", "dim"), (f"{speaker}: ", pen.colour), (text, "none"), hang=_HANG
        )
