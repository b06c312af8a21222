"""Putting people's marks on items. Each changes only its own fields, so that none is lost."""

from collections.abc import Mapping
from dataclasses import dataclass

from unbraid.bot.commands.access import require_closer
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.errors import DeclinedError, no_longer_works
from unbraid.bot.commands.handlers.opening import current_item
from unbraid.bot.contract.times import NEVER, now, stamp
from unbraid.bot.contract.view import Code, Line, line
from unbraid.bot.store import corrections, ingest
from unbraid.bot.store.notes import VERDICT_FIELDS
from unbraid.bot.views.items import ListedItem


@dataclass(frozen=True, slots=True)
class Done:
    """What is said once a mark is made, and the name of the mark that takes it back."""

    remark: Line
    undo: str = ""


# By the names that are in buttons: the field of the note that each sets, and what is said.
_VERDICTS = {
    "solve": ("solved", Done(line("Marked as solved."), "reopen")),
    "dismiss": ("dismissed", Done(line("Marked as not a question."), "restore")),
    "open": ("reopened", Done(line("It is open again."), "unopen")),
}
_UNDOINGS = {
    "reopen": "No longer marked as solved.",
    "restore": "It counts as a question again.",
    "unanswer": "That is no longer its chosen answer.",
    "unopen": "No longer marked as open.",
}


async def apply_mark(
    context: RequestContext, message_id: str, name: str, *, was_open: bool = False
) -> Done:
    """Put a mark on the item that holds a message, or take one back.

    An item that `was_open` before its mark is open after that is taken back, although it may have
    been open only by an earlier mark.
    """
    listed = (await current_item(context, message_id)).listed
    if name in _VERDICTS:
        field, done = _VERDICTS[name]
        await give_verdict(context, listed, {field: True})
        return done
    if name in _UNDOINGS:
        await _take_verdict_back(context, listed)
        listed = (await current_item(context, message_id)).listed
        is_no_question = name == "restore" and listed.record.kind != "ask"
        if is_no_question or (was_open and not listed.is_open):
            await give_verdict(context, listed, {"reopened": True})
        return Done(line(_UNDOINGS[name]))
    if name == "take":
        return await _take(context, listed)
    if name == "release":
        released = {"taker": None, "taker_name": None, "released": str(stamp(now()))}
        await _change(context, listed, released)
        return Done(line("Nobody has it now."))
    raise no_longer_works()


async def give_verdict(
    context: RequestContext, listed: ListedItem, verdict: Mapping[str, object]
) -> None:
    """Say where an item stands, as far as it has been said, in place of any earlier verdict."""
    if not verdict.get("reopened"):
        await require_closer(context, listed.stored.author)
    fields: dict[str, object] = dict.fromkeys(VERDICT_FIELDS)
    fields.update(verdict, covers=str(stamp(listed.stored.ended)), marked=str(stamp(now())))
    if not await has_opted_out(context, context.person):
        fields.update(marker=context.person, marker_name=context.request.name or None)
    await _change(context, listed, fields)


async def change_note(context: RequestContext, message_id: str, **changes: object) -> None:
    """Change fields of the note on the item that holds a message."""
    await _change(context, (await current_item(context, message_id)).listed, changes)


async def has_opted_out(context: RequestContext, person: str) -> bool:
    """Whether Unbraid may keep neither a person's words nor their name."""
    return await ingest.cutoff_of(context.store, context.channel.space, person) == NEVER


async def require_opted_in(context: RequestContext) -> None:
    """Decline a correction that would keep the words or the name of someone who opted out."""
    if await has_opted_out(context, context.person):
        raise DeclinedError(
            "You opted out, so Unbraid keeps none of your words. See ", Code("/untangle optin"), "."
        )


async def _take_verdict_back(context: RequestContext, listed: ListedItem) -> None:
    fields = dict.fromkeys(VERDICT_FIELDS)
    if listed.note.reopened:
        await require_closer(context, listed.stored.author)
        fields["question"] = None
    await _change(context, listed, fields)


async def _take(context: RequestContext, listed: ListedItem) -> Done:
    await require_opted_in(context)
    taker = {"taker": context.person, "taker_name": context.request.name or None}
    before = await corrections.change_note(
        context.store, context.channel, listed.record.messages, taker, unless_taken=True
    )
    if before.taker and before.taker != context.person:
        first = context.presenter.builder().name(before.taker, before.taker_name or "")
        advice = " already has it. To take it over, open it and choose “Let it go” first."
        return Done(line(first, advice))
    return Done(line("It is yours."), "release")


async def _change(
    context: RequestContext, listed: ListedItem, changes: Mapping[str, object]
) -> None:
    await corrections.change_note(context.store, context.channel, listed.record.messages, changes)
