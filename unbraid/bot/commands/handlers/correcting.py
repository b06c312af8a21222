"""Opening a conversation, and correcting it.

A correction pins every message of the conversations that it touches, so that they stay as the person left them.
Later messages join them as they would any other.
"""

import secrets
from collections.abc import Collection, Sequence
from dataclasses import replace

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, button, message_menu
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.times import NEVER
from unbraid.bot.contract.view import Code, Prompt, View
from unbraid.bot.store import ingest, reading
from unbraid.bot.store.reading import Note
from unbraid.bot.views.conversation import Opened
from unbraid.bot.views.parts import Entry, one_line

RENAME = Prompt("Rename the conversation", "Title", 100)

_PINNED = "~"
_REMARKS = {
    "move": "Moved.",
    "alone": "Moved.",
    "split": "Split off.",
    "merge": "Merged.",
    "rename": "Renamed.",
    "solve": "Marked as solved.",
    "reopen": "No longer marked as solved.",
}
CORRECTIONS = frozenset(_REMARKS)


async def opened_by_reader(context: RequestContext, channel: Channel, message_id: str) -> Opened:
    """The conversation of a message, once the asker's access is checked and the channel is current."""
    await context.bring_up_to_date([(channel, None)])
    return await _opened(context, channel, message_id)


async def _opened(context: RequestContext, channel: Channel, message_id: str) -> Opened:
    if (opened := await context.presenter.open(channel, message_id)) is None:
        raise DeclinedError(
            "Unbraid does not hold that message. It may be deleted, a notice or the bot's own, from someone who "
            "opted out, or older than the history read so far, which ",
            Code(f"/untangle list {context.settings.retention_days}d"),
            " extends.",
        )
    return opened


@message_menu(
    "show_conversation",
    "Show conversation",
    "See the conversation that holds this message",
    access=Access.VIEW,
)
async def show_conversation(context: RequestContext, message_id: str) -> View:
    """Around the message."""
    return await _open(context, Action("show", context.channel.id, message_id))


async def _open(context: RequestContext, action: Action) -> View:
    channel = context.channel
    opened = await opened_by_reader(context, channel, action.message)
    offset = int(action.argument) if action.argument.isdecimal() else 0
    return _view(context, replace(opened, offset=offset), action, focused=action.verb == "show")


def _view(
    context: RequestContext, opened: Opened, action: Action, *, focused: bool, remark: str = ""
) -> View:
    focus = next(
        (
            each
            for each in opened.entry.conversation.messages
            if focused and each.id == action.message
        ),
        None,
    )
    return context.presenter.conversation(
        replace(opened, focus=focus, origin=action.origin), remark=remark
    ).view


async def _correct(context: RequestContext, action: Action, text: str = "") -> View:
    """Carry out a correction, and show the conversation that results."""
    channel = context.channel
    source = (await opened_by_reader(context, channel, action.message)).entry
    if action.verb in ("rename", "solve", "reopen"):
        groups = [
            (_label(source), _ids(source), await _noted(context, source.note, action.verb, text))
        ]
    else:
        target = (
            (await _opened(context, channel, action.argument)).entry
            if action.verb in ("move", "merge")
            else None
        )
        groups = _regrouped(source, _moving(source, action), target)

    pins = {each: label for label, ids, _ in groups for each in ids}
    await reading.correct(context.store, channel, pins, {label: note for label, _, note in groups})
    await context.bring_up_to_date([(channel, None)])
    result = await _opened(context, channel, action.message)
    return _view(
        context, result, action, focused=action.verb == "move", remark=_REMARKS[action.verb]
    )


async def _noted(context: RequestContext, note: Note, verb: str, text: str) -> Note:
    if verb != "rename":
        return replace(note, solved=verb == "solve")
    if not (title := one_line(text, RENAME.max_length)):
        raise DeclinedError("A title needs some text.")
    if (
        await ingest.cutoff_of(context.store, context.request.channel.space, context.request.user)
        == NEVER
    ):
        raise DeclinedError(
            "You opted out, so Unbraid keeps none of your words. See ", Code("/untangle optin"), "."
        )
    return replace(note, title=title, author=context.request.user)


def _ids(entry: Entry) -> list[str]:
    return [each.id for each in entry.conversation.messages]


def _label(entry: Entry | None) -> str:
    """A corrected conversation gets an id that no message has, so that the engine never makes another with it."""
    if entry and entry.conversation.id.startswith(_PINNED):
        return entry.conversation.id
    return _PINNED + secrets.token_hex(6)


def _moving(source: Entry, action: Action) -> Sequence[str]:
    ids = _ids(source)
    if action.verb == "merge":
        return ids
    if action.message not in ids:
        raise DeclinedError("That message was deleted.")
    return ids[ids.index(action.message) :] if action.verb == "split" else [action.message]


def _regrouped(
    source: Entry, moving: Collection[str], target: Entry | None
) -> list[tuple[str, list[str], Note]]:
    """The two conversations that result, each with its messages and its note."""
    if target and target.conversation.id == source.conversation.id:
        return [(_label(source), _ids(source), source.note)]
    leaving = set(moving)
    staying = [each for each in _ids(source) if each not in leaving]
    note = target.note if target else Note()
    if not staying:
        note = replace(
            note if note.title else source.note, solved=note.solved or source.note.solved
        )
    return [
        (_label(source), staying, source.note),
        (_label(target), [*(_ids(target) if target else ()), *moving], note),
    ]


OPEN = button("open", access=Access.VIEW)(_open)
SHOW = button("show", access=Access.VIEW)(_open)
MOVE = button("move", access=Access.CORRECT)(_correct)
ALONE = button("alone", access=Access.CORRECT)(_correct)
SPLIT = button("split", access=Access.CORRECT)(_correct)
MERGE = button("merge", access=Access.CORRECT)(_correct)
SOLVE = button("solve", access=Access.CORRECT)(_correct)
REOPEN = button("reopen", access=Access.CORRECT)(_correct)
RENAME_BUTTON = button("rename", access=Access.CORRECT, prompt=RENAME)(_correct)
