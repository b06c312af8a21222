"""The digest and the conversations as Markdown.

People's text forms no link, mention, heading or HTML in it.
"""

import re
from collections.abc import Iterator

from unbraid.core.items import Item
from unbraid.core.message import Conversation
from unbraid.report.contents import OTHER_MESSAGES, ListedConversation, Report, speakers
from unbraid.report.digest import GIST, outcome_label, status_label, title_of
from unbraid.report.wording import display_name, harmless, one_line

_CODE_BLOCK = re.compile(r"```(?:[\w+-]*\n)?(.+?)```", re.DOTALL)
# A renderer links addresses and pings mentions even when they are escaped, but never inside code.
_VERBATIM = re.compile(
    r"`(?P<code>[^`\n]+)`"
    r"|(?<![^\s`])(?P<address>(?=[^\s`]*?(?:://|[wW]{3}\.|@\w|#\d))[^\s`]+)"
)
_SPECIAL = re.compile(r"[\\`*_\[\]<>&~|#$]|^[-+=]|(?<=\d)[.)](?= |$)")


def render_markdown(report: Report) -> Iterator[str]:
    """The document, piece by piece: the digest first, then each conversation whole."""
    yield f"# {_inline(one_line(report.name))}\n\n{report.totals()}\n"
    for heading, items in report.digest.items():
        yield f"\n## {heading}\n\n"
        for item in items:
            yield _digest_entry(item, report)
    for listed in report.listed.values():
        yield from _conversation(listed, report)
    if report.unlisted:
        yield f"\n## {OTHER_MESSAGES}\n\n"
        for conversation in report.unlisted:
            yield from _messages(conversation, report)


def _digest_entry(item: Item, report: Report) -> str:
    author = _inline(display_name(item.opening.name))
    title = _inline(title_of(item))
    place = f"conversation {report.listed[item.conversation].number}"
    if link := report.link(report.by_id[item.opening.message]):
        place += f", [original]({link})"
    entry = f"**{status_label(item)}** · {author}: {title} ({place})"
    if item.outcome:
        source = f"{outcome_label(item)} from {_inline(display_name(item.outcome.name))}"
        entry += f"\\\n{source}: {_body(item.outcome.text)}"
    if replies := report.unquoted_answer(item):
        entry += f"\\\n{replies}"
    if item.gist:
        entry += f"\\\n{GIST}: {_body(item.gist)}"
    return _list_item(entry)


def _conversation(listed: ListedConversation, report: Report) -> Iterator[str]:
    first, *later = listed.items
    yield f"\n## {listed.number}. {_inline(title_of(first))}\n\n"
    yield f"**{status_label(first)}** · {_inline(report.byline(listed.conversation))}\n\n"
    for item in later:
        yield f"Also here: {_inline(title_of(item))} · **{status_label(item)}**\n\n"
    yield from _messages(listed.conversation, report)


def _messages(conversation: Conversation, report: Report) -> Iterator[str]:
    rows = zip(
        conversation.messages, report.times(conversation), speakers(conversation), strict=True
    )
    for message, time, speaker in rows:
        body = _body(message.text) or "(no text)"
        yield _list_item(f"{time} **{_inline(speaker) or '?'}:** {body}")


def _list_item(content: str) -> str:
    indented = content.rstrip().replace("\n", "\n  ")
    return f"- {indented}\n"


def _body(text: str) -> str:
    """Text of any length, with its line breaks and its code blocks kept."""
    parts = []
    for position, part in enumerate(_CODE_BLOCK.split(harmless(text))):
        is_code = position % 2 == 1
        if is_code:
            longest_run = max(map(len, re.findall("`*", part)))
            fence = "`" * max(3, longest_run + 1)
            code = part.strip("\n")
            parts.append(f"\n{fence}\n{code}\n{fence}\n")
        else:
            lines = [_inline(line.strip()) for line in part.split("\n") if line.strip()]
            parts.append("\\\n".join(lines))
    return "".join(parts)


def _inline(text: str) -> str:
    """One line, with what must stay verbatim in code spans and the rest escaped."""
    parts = []
    done = 0
    for match in _VERBATIM.finditer(text):
        before = _escaped(text[done : match.start()])
        # Backticks that touch would run together.
        if before.endswith("`") or (done and not before):
            before += " "
        parts.append(f"{before}`{match['code'] or match['address']}`")
        done = match.end()
    parts.append(_escaped(text[done:]))
    return "".join(parts)


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)
