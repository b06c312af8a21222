"""A search's hits as plain text."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import tzinfo

from unbraid.core.items import Item
from unbraid.core.search import Group, SearchQuery, snippet
from unbraid.report.digest import outcome_label, status_label
from unbraid.report.wording import display_name, one_line

_QUOTE_LENGTH = 240


def render_hits(
    groups: Sequence[Group], query: SearchQuery, zones: Mapping[str, tzinfo | None]
) -> Iterator[str]:
    """Each hit's item, its matching words and its answer. A log without dates has no zone."""
    for number, group in enumerate(groups, 1):
        message, item = group.best.message, group.best.item
        place = f"#{display_name(group.channel)}"
        if zone := zones[group.channel]:
            place += f" · {message.time.astimezone(zone):%Y-%m-%d %H:%M}"
        yield f"{number}. {place} · message {one_line(message.id)}\n"
        outcome = None
        if isinstance(item, Item):
            yield f"   {status_label(item)}: {one_line(item.title)}\n"
            outcome = item.outcome
        if outcome is None or outcome.message != message.id:
            words = snippet(message, query, _QUOTE_LENGTH)
            yield f"   {display_name(message.name)}: {one_line(words)}\n"
        if isinstance(item, Item) and outcome:
            source = f"{outcome_label(item)} from {display_name(outcome.name)}"
            yield f"   {source}: {one_line(outcome.text)}\n"
        yield "\n"
