"""A search's hits as plain text, or as JSON Lines."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import tzinfo

from unbraid.core.items import Excerpt, Item
from unbraid.core.search import Group, SearchQuery, snippet
from unbraid.core.search.follow_ups import FollowUp
from unbraid.report.digest import outcome_label, status_label
from unbraid.report.wording import display_name, one_line

_QUOTE_LENGTH = 240

Hits = Sequence[tuple[Group, FollowUp | None]]
# Each channel's time zone. A log without dates has none.
Zones = Mapping[str, tzinfo | None]


def render_hits(hits: Hits, query: SearchQuery, zones: Zones) -> Iterator[str]:
    """Each hit's item, its matching words and its answer."""
    for number, (group, later) in enumerate(hits, 1):
        message, item = later.question if later else group.best.message, _item_of(group)
        place = f"#{display_name(group.channel)}"
        if zone := zones[group.channel]:
            place += f" · {message.time.astimezone(zone):%Y-%m-%d %H:%M}"
        repeated = " · and more like it" if group.is_repeated else ""
        yield f"{number}. {place} · message {one_line(message.id)}{repeated}\n"
        if item:
            yield f"   {status_label(item)}: {one_line(item.title)}\n"
        answer = _answer(item, later)
        if answer is None or answer.message != message.id:
            lead = "Later in it, " if later else ""
            words = snippet(message, query, _QUOTE_LENGTH)
            yield f"   {lead}{display_name(message.name)}: {one_line(words)}\n"
        if item and answer:
            label = "Reply" if later else outcome_label(item)
            yield f"   {label} from {display_name(answer.name)}: {one_line(answer.text)}\n"
        yield "\n"


def render_json_lines(hits: Hits, query: SearchQuery, zones: Zones) -> Iterator[str]:
    """One object for each hit."""
    for group, later in hits:
        message, item, zone = group.best.message, _item_of(group), zones[group.channel]
        answer = _answer(item, later)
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


def _item_of(group: Group) -> Item | None:
    return group.best.item if isinstance(group.best.item, Item) else None


def _answer(item: Item | None, later: FollowUp | None) -> Excerpt | None:
    if later:
        return later.quote_answer(_QUOTE_LENGTH)
    return item.outcome if item else None
