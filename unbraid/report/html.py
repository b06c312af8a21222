"""One HTML file that works offline. The chat travels as JSON, and the page's script only ever sets it as text."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from datetime import UTC
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from unbraid.core.engine.grouping import conversations
from unbraid.core.message import Message, Placement
from unbraid.core.network import network
from unbraid.report.contents import STATUS_LABELS, Report, Section, harmless, one_line

_PAGE = files("unbraid.report") / "page"
_SCRIPTS = ("dom.js", "list.js", "rows.js", "arcs.js", "timeline.js", "graph.js", "page.js")


def render_html(report: Report) -> str:
    """The whole page."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, keep_trailing_newline=True
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    style = _read("page.css")
    script = "\n".join(map(_read, _SCRIPTS))
    return environment.from_string(_read("page.html")).render(
        name=one_line(report.name),
        period=report.period(),
        messages=sum(not message.system for message in report.messages),
        people=len(
            {
                message.author
                for message in report.messages
                if not message.system and not message.bot
            }
        ),
        conversations=len(report.sections),
        questions=len(report.open_questions),
        data=_data(report),
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}",
    )


def _data(report: Report) -> dict[str, object]:
    """Messages, people and conversations refer to each other by position."""
    names = {message.author: one_line(message.name) for message in report.messages}
    person = {author: at for at, author in enumerate(names)}
    position = {message.id: at for at, message in enumerate(report.messages)}
    found = conversations(report.messages, report.placements)
    group = {conversation.id: at for at, conversation in enumerate(found)}
    sections = {section.conversation.id: section for section in report.sections}
    return {
        "dated": report.dated,
        "people": list(names.values()),
        "ties": _ties(report.messages, report.placements, person),
        "conversations": [
            _section(sections[each.id], person) if each.id in sections else {} for each in found
        ],
        "messages": [
            {
                "id": harmless(message.id),
                # The wall clock of the report's zone, so that every reader sees the same times.
                "time": int(message.time.astimezone(report.zone).replace(tzinfo=UTC).timestamp()),
                "author": person[message.author],
                "text": harmless(message.text),
                "conversation": group[placement.conversation],
                "parent": position.get(placement.parent or ""),
                "confidence": round(placement.confidence, 2),
                **(
                    {"kind": "notice" if message.system else "bot"}
                    if message.system or message.bot
                    else {}
                ),
            }
            for message, placement in zip(report.messages, report.placements, strict=True)
        ],
    }


def _section(section: Section, person: Mapping[str, int]) -> dict[str, object]:
    summary = section.summary
    return {
        "colour": section.colour,
        "title": one_line(summary.title),
        "status": summary.status,
        "label": STATUS_LABELS[summary.status],
        "importance": round(summary.importance, 3),
        "people": [person[each.author] for each in summary.participants],
        "ties": _ties(section.conversation.messages, section.conversation.placements, person),
        **{
            key: {"author": person[excerpt.author], "text": harmless(excerpt.text)}
            for key, excerpt in (("opening", summary.opening), ("outcome", summary.outcome))
            if excerpt
        },
    }


def _ties(
    messages: Iterable[Message], placements: Iterable[Placement], person: Mapping[str, int]
) -> list[list[int]]:
    return [
        [person[tie.author], person[tie.addressee], tie.replies]
        for tie in network(messages, placements).ties
    ]


def _read(name: str) -> str:
    return (_PAGE / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
