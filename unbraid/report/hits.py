"""A search's hits as plain text, or as JSON Lines."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import tzinfo

from unbraid.core.search import SearchQuery, snippet
from unbraid.core.search.memory import Result
from unbraid.core.words import count
from unbraid.report.digest import outcome_label, status_label
from unbraid.report.wording import display_name, one_line

_QUOTE_LENGTH = 240

# Each channel's time zone. A log without dates has none.
Zones = Mapping[str, tzinfo | None]


def render_hits(results: Sequence[Result], query: SearchQuery, zones: Zones) -> Iterator[str]:
    """Each hit's item, its matching words and its answer."""
    for number, result in enumerate(results, 1):
        group, item, later, answer = result.group, result.item, result.follow_up, result.answer
        message = later.question if later else group.best.message
        place = f"#{display_name(group.channel)}"
        if zone := zones[group.channel]:
            place += f" · {message.time.astimezone(zone):%Y-%m-%d %H:%M}"
        repeated = " · and more like it" if group.is_repeated else ""
        yield f"{number}. {place} · message {one_line(message.id)}{repeated}\n"
        if item:
            yield f"   {status_label(item)}: {one_line(item.title)}\n"
        if answer is None or answer.message != message.id:
            lead = "Later in it, " if later else ""
            words = snippet(message, query, _QUOTE_LENGTH)
            yield f"   {lead}{display_name(message.name)}: {one_line(words)}\n"
        if item and answer:
            label = "Reply" if later else outcome_label(item)
            yield f"   {label} from {display_name(answer.name)}: {one_line(answer.text)}\n"
        elif result.replies and not later:
            yield f"   {count(result.replies, 'reply', 'replies')}\n"
        yield "\n"


def render_json_lines(results: Sequence[Result], query: SearchQuery, zones: Zones) -> Iterator[str]:
    """One object for each hit."""
    for result in results:
        group, item, answer = result.group, result.item, result.answer
        message, zone = group.best.message, zones[group.channel]
        record = {
            "channel": group.channel,
            "message": message.id,
            "time": message.time.astimezone(zone).isoformat() if zone else None,
            "author": message.author,
            "name": message.name,
            "text": snippet(message, query, _QUOTE_LENGTH),
            "score": round(group.score, 4),
            "repeated": group.is_repeated,
            "item": item.id if item else None,
            "status": item.status if item else None,
            "title": item.title if item else None,
            "answer": asdict(answer) if answer else None,
        }
        # In ASCII, so that no character of people's text can act on a terminal.
        yield json.dumps(record) + "\n"
