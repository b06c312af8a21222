"""A workspace as the JSON that the page's `workspace.js` reads.

Within a channel, messages, people and conversations refer to each other by position. The messages
come as one list for each field, which keeps a long chat's page small.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, tzinfo
from os.path import commonprefix

from unbraid.core.items import Excerpt, Item
from unbraid.core.items.desk import QUEUE_HEADINGS, Question, waiting_since
from unbraid.core.message import Message
from unbraid.core.search.follow_ups import follow_ups_in
from unbraid.report.contents import OTHER_MESSAGES, Report
from unbraid.report.desk import questions_of, stats_data, wait_data
from unbraid.report.digest import GIST, HEADINGS, outcome_label, standing, status_label, title_of
from unbraid.report.search_index import SearchIndex
from unbraid.report.wording import harmless, one_line
from unbraid.report.workspace import Workspace


def page_data(workspace: Workspace, advance: Callable[[int], None]) -> dict[str, object]:
    """Everything that the page shows. `advance` is told how many more messages are done."""
    reports, present = workspace.channels, workspace.last_time
    channels, every_question, index = [], [], SearchIndex()
    for report in reports:
        questions = questions_of(report)
        every_question += questions
        channels.append(_channel(report, present) | _totals([report], questions))
        for message in report.messages:
            index.add(message)
            advance(1)
    zone = reports[0].zone
    return {
        "name": one_line(workspace.name),
        "dated": all(report.dated for report in reports),
        "zone": str(zone),
        "lastTime": present and _wall_clock(present, zone),
        "leftOut": workspace.left_out,
        "otherMessages": OTHER_MESSAGES,
        "digestHeadings": HEADINGS,
        "queueHeadings": {side: QUEUE_HEADINGS[side] for side in ("helpers", "asker")},
        "channels": channels,
        "index": index.data(),
        **_totals(reports, every_question),
    }


def _totals(reports: Sequence[Report], questions: Sequence[Question]) -> dict[str, object]:
    spoken = [each for report in reports for each in report.messages if not each.system]
    totals = {
        "messages": len(spoken),
        "people": len({message.author for message in spoken if not message.bot}),
        "conversations": sum(len(report.listed) for report in reports),
    }
    return {"totals": totals, "stats": stats_data(reports, questions)}


def _channel(report: Report, present: datetime | None) -> dict[str, object]:
    messages, placements = report.messages, report.placements
    positions = {message.id: position for position, message in enumerate(messages)}
    names = {message.author: one_line(message.name) for message in messages}
    people = {author: position for position, author in enumerate(names)}
    conversation_ids = dict.fromkeys(placement.conversation for placement in placements)
    conversations = {key: position for position, key in enumerate(conversation_ids)}
    colours = {key: listed.colour for key, listed in report.listed.items()}
    links = [report.link(message) for message in messages]
    link_start = commonprefix(list(filter(None, links)))  # noqa: RUF071
    parents = {placement.id: placement.parent for placement in placements}
    items, follow_ups = [], []
    for heading, group in report.digest.items():
        for item in group:
            items.append({"heading": heading, **_item(item, report, positions, present)})
            for later in follow_ups_in(item, report.messages_of(item), parents):
                answer = later.answer and positions[later.answer.id]
                follow_ups.append((positions[later.question.id], answer))
    return {
        "name": one_line(report.name).removeprefix("#"),
        "isPrivate": report.is_private,
        "linkStart": link_start,
        "people": [{"id": harmless(author), "name": name} for author, name in names.items()],
        "colours": [colours.get(key) for key in conversations],
        "items": items,
        "followUps": follow_ups,
        "messages": {
            "id": [harmless(message.id) for message in messages],
            "time": [_wall_clock(message.time, report.zone) for message in messages],
            "author": [people[message.author] for message in messages],
            "text": [harmless(message.titled_text) for message in messages],
            "kind": [_kind(message) for message in messages],
            "conversation": [conversations[placement.conversation] for placement in placements],
            "parent": [positions.get(placement.parent or "") for placement in placements],
            "confidence": [round(placement.confidence, 2) for placement in placements],
            "linkEnd": [link and link.removeprefix(link_start) for link in links],
        },
    }


def _wall_clock(moment: datetime, zone: tzinfo) -> int:
    """A time in the report's zone, as if that were UTC, so that every reader sees the same."""
    return int(moment.astimezone(zone).replace(tzinfo=UTC).timestamp())


def _kind(message: Message) -> str:
    if message.system:
        return "notice"
    return "bot" if message.bot else ""


def _item(
    item: Item, report: Report, positions: Mapping[str, int], present: datetime | None
) -> dict[str, object]:
    waited = None
    if present and standing(item) == "unanswered":
        waited = present - waiting_since(item, report.messages_of(item))
    return {
        "title": title_of(item),
        "standing": standing(item),
        "doubtful": item.doubtful,
        "importance": round(item.importance, 3),
        "label": status_label(item),
        "remark": status_label(item) if item.doubtful or item.taken_by else None,
        "waitingOn": item.waiting_on or "helpers",
        "waited": wait_data(waited),
        "outcomeLabel": outcome_label(item),
        "unquotedAnswer": report.unquoted_answer(item),
        "messages": [positions[message] for message in item.messages],
        "opening": _excerpt(item.opening, positions),
        "outcome": _excerpt(item.outcome, positions) if item.outcome else None,
        "gist": {"label": GIST, "text": item.gist} if item.gist else None,
    }


def _excerpt(excerpt: Excerpt, positions: Mapping[str, int]) -> dict[str, object]:
    return {"message": positions[excerpt.message], "text": harmless(excerpt.text)}
