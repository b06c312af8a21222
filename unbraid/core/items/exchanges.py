"""Which messages belong to each item of a conversation, and who owes it an answer."""

from collections.abc import Sequence

from unbraid.core.items.candidates import Candidate
from unbraid.core.items.item import WaitingOn
from unbraid.core.items.parsing import ParsedMessage
from unbraid.core.items.timeline import Timeline


def share_out(
    timeline: Timeline, candidates: Sequence[Candidate], outcomes: Sequence[int | None]
) -> list[list[int]]:
    """The positions of the messages of each of one conversation's items, oldest first.

    An item has its openings, its outcome, and the replies that hang from them. It also has what
    its author said just before, such as a greeting.
    """
    owners: dict[int, int] = {}
    for item, candidate in enumerate(candidates):
        owners |= dict.fromkeys(candidate.openings, item)
    for item, outcome in enumerate(outcomes):
        if outcome is not None:
            owners.setdefault(outcome, item)

    shares: list[list[int]] = [[] for _ in candidates]
    unowned: list[int] = []
    for position in timeline.conversation_at(candidates[0].head):
        owner = owners.get(position, owners.get(int(timeline.parent[position])))
        if owner is None:
            unowned.append(position)
            continue
        if not shares[owner] and (timeline.author[unowned] == timeline.author[position]).all():
            shares[owner] += unowned
        unowned = []
        owners[position] = owner
        shares[owner].append(position)
    return shares


def whose_move(asker: str, exchange: Sequence[ParsedMessage]) -> tuple[WaitingOn, tuple[str, ...]]:
    """Whom an ask waits on and who owes it, when a person and not the reader says it is open."""
    spoken = [parsed for parsed in exchange if parsed.human]
    if spoken and spoken[-1].author != asker and _asks_for_details(spoken[-1], asker):
        return "asker", ()
    return "helpers", who_owes(asker, exchange)


def who_owes(asker: str, exchange: Sequence[ParsedMessage]) -> tuple[str, ...]:
    """Those to whom an unanswered ask was put, given its messages."""
    addressees: dict[str, None] = {}
    for parsed in exchange:
        if parsed.author != asker and "pass" in parsed.cues and "holds" not in parsed.cues:
            addressees.pop(parsed.author, None)
        puts_question = parsed.author == asker and (parsed.asks or parsed is exchange[0])
        hands_on = parsed.author != asker and ("holds" in parsed.cues or not parsed.terms)
        if puts_question or hands_on:
            addressees |= dict.fromkeys(sorted(parsed.addressees - {asker}))
    return tuple(addressees)


def _asks_for_details(reply: ParsedMessage, asker: str) -> bool:
    to_someone_else = bool(reply.addressees) and asker not in reply.addressees
    if to_someone_else or reply.cues & {"pass", "holds", "everyone"}:
        return False
    return "details" in reply.cues or ("question" in reply.cues and "ask" not in reply.cues)
