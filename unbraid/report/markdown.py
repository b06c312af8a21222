"""Conversations as Markdown, in which people's text forms no link, mention, heading or HTML."""

import re
from collections.abc import Iterator

from unbraid.core.message import Conversation
from unbraid.report.contents import STATUS_LABELS, Report, harmless, one_line, speakers

_CODE_BLOCK = re.compile(r"```(?:[\w+-]*\n)?(.+?)```", re.DOTALL)
# A renderer links addresses and pings mentions even when they are escaped, but never inside code.
_VERBATIM = re.compile(r"`([^`\n]+)`|(?<![^\s`])((?=[^\s`]*?(?:://|[wW]{3}\.|@\w|#\d))[^\s`]+)")
_SPECIAL = re.compile(r"[\\`*_\[\]<>&~|#$]|^[-+=]|(?<=\d)[.)](?= |$)")


def render_markdown(report: Report) -> Iterator[str]:
    """The document, piece by piece: open questions first, then each conversation whole."""
    yield f"# {_inline(one_line(report.name))}\n\n{report.totals()}\n"
    if report.open_questions:
        yield "\n## Open questions\n\n"
        for section in report.open_questions:
            asker, title = (
                _inline(one_line(text))
                for text in (section.summary.opening.name, section.summary.title)
            )
            yield f"- {asker}: {title} (conversation {section.number})\n"
    for section in report.sections:
        summary = section.summary
        yield f"\n## {section.number}. {_inline(one_line(summary.title))}\n\n"
        yield f"**{STATUS_LABELS[summary.status]}** · {_inline(report.byline(summary))}\n\n"
        if outcome := summary.outcome:
            yield f"> {_inline(one_line(f'{outcome.name}: {outcome.text}'))}\n\n"
        yield from _messages(section.conversation, report)
    if report.chatter:
        yield "\n## Greetings and chatter\n\n"
        for conversation in report.chatter:
            yield from _messages(conversation, report)


def _messages(conversation: Conversation, report: Report) -> Iterator[str]:
    messages = conversation.messages
    for message, time, speaker in zip(
        messages, report.turns(messages), speakers(conversation), strict=True
    ):
        body = _body(harmless(message.text)) or "(no text)"
        yield (
            f"- {time} **{_inline(speaker) or '?'}:** {body}".rstrip().replace("\n", "\n  ") + "\n"
        )


def _body(text: str) -> str:
    parts = []
    for at, part in enumerate(_CODE_BLOCK.split(text)):
        if at % 2:
            fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", part)))
            code = part.strip("\n")
            parts.append(f"\n{fence}\n{code}\n{fence}\n")
        else:
            parts.append(
                "\\\n".join(_inline(line.strip()) for line in part.split("\n") if line.strip())
            )
    return "".join(parts)


def _inline(text: str) -> str:
    """One line, with what must stay verbatim in code spans and the rest escaped."""
    pieces = _VERBATIM.split(text)
    written = ""
    for plain, code, address in zip(
        pieces[::3], [*pieces[1::3], None], [*pieces[2::3], None], strict=True
    ):
        written += _SPECIAL.sub(r"\\\g<0>", plain)
        if verbatim := code or address:
            # Two spans that touch would run their backticks together.
            written += f"{' ' if written.endswith('`') else ''}`{verbatim}`"
    return written
