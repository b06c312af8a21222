"""From the reader's findings to records: each item's messages, title and quotes, by id."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from unbraid.core.items.candidates import Candidate
from unbraid.core.items.excerpts import as_answer, as_opening, best_range
from unbraid.core.items.exchanges import share_out, who_owes
from unbraid.core.items.features.words import Subject
from unbraid.core.items.findings import Finding
from unbraid.core.items.forest import Forest
from unbraid.core.items.item import ItemRecord, TextRange, WaitingOn
from unbraid.core.items.timeline import Timeline
from unbraid.core.items.titles import choose_titles, names_a_subject, plain_title

_TITLE_OPENINGS = 4
_TITLE_REPLIES = 12


def to_records(
    timeline: Timeline, findings: Sequence[Finding], title_forest: Forest
) -> list[ItemRecord]:
    """The record of each finding. Give all the findings of a conversation together."""
    subjects = []
    for finding in findings:
        subject = subject_of(timeline, finding.candidate)
        subjects.append(replace(subject, is_news=finding.verdict.kind == "news"))
    titles = dict(zip(findings, choose_titles(subjects, title_forest), strict=True))
    by_conversation = defaultdict(list)
    for finding in findings:
        by_conversation[timeline.conversation[finding.candidate.head]].append(finding)

    records = []
    for siblings in by_conversation.values():
        candidates = [finding.candidate for finding in siblings]
        shares = share_out(timeline, candidates, [finding.outcome for finding in siblings])
        for finding, share in zip(siblings, shares, strict=True):
            records.append(_record(timeline, finding, share, titles[finding]))
    return records


def subject_of(timeline: Timeline, candidate: Candidate) -> Subject:
    """The messages that a candidate's title is chosen from, and by."""
    others = [position for position in candidate.openings if position != candidate.head]
    openings = [candidate.head, *others][:_TITLE_OPENINGS]
    members = timeline.conversation_at(candidate.head)
    place = members.index(candidate.head)
    replies = [at for at in members[place + 1 : place + 1 + _TITLE_REPLIES] if at not in others]
    # "Anyone seen this?" leaves its subject to a message nearby.
    nearby = [*members[max(0, place - 2) : place + 3], members[0], *replies]
    nearby.sort(key=lambda at: timeline.author[at] != timeline.author[candidate.head])
    for position in nearby:
        if any(names_a_subject(timeline.messages[at].text) for at in openings):
            break
        if position not in openings and names_a_subject(timeline.messages[position].text):
            openings.append(position)
    return Subject(
        [timeline.parsed[position] for position in openings],
        [timeline.parsed[position] for position in replies],
    )


def _record(
    timeline: Timeline, finding: Finding, share: list[int], title: tuple[TextRange, ...]
) -> ItemRecord:
    candidate, verdict = finding.candidate, finding.verdict
    opening = timeline.parsed[candidate.head]
    outcome = None
    if finding.outcome is not None:
        outcome = best_range(timeline.parsed[finding.outcome], as_answer)
    if opening.message.title:
        title = plain_title(opening)
    waiting_on: WaitingOn | None = None
    addressees: tuple[str, ...] = ()
    if verdict.waits_on_asker:
        waiting_on = "asker"
    elif verdict.status == "unanswered":
        waiting_on = "helpers"
        exchange = [timeline.parsed[at] for at in share if at >= candidate.first]
        addressees = who_owes(opening.author, exchange)
    return ItemRecord(
        id=timeline.messages[candidate.first].id,
        conversation=timeline.placements[candidate.head].conversation,
        messages=tuple(timeline.messages[position].id for position in share),
        kind=verdict.kind,
        status=verdict.status,
        waiting_on=waiting_on,
        title=title,
        opening=best_range(opening, as_opening),
        outcome=outcome,
        importance=verdict.importance,
        confidence=verdict.confidence,
        addressees=addressees,
        outcome_chance=round(finding.outcome_chance, 3),
    )
