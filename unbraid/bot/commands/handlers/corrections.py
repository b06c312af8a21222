"""What people say of an item: its title, and that it is solved. None of it regroups anything."""

from dataclasses import replace
from typing import Any

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, button
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.commands.handlers.opening import current_item, item_view
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.times import NEVER
from unbraid.bot.contract.view import Code, Prompt, View
from unbraid.bot.store import corrections, ingest
from unbraid.bot.views.parts import one_line
from unbraid.core.masking import mask_secrets

_RENAME = Prompt("Rename the item", "Title", 100)


@button("rename", access=Access.CORRECT, prompt=_RENAME)
async def rename(context: RequestContext, action: Action, text: str) -> View:
    """Wherever the title is shown, it says who gave it."""
    title = one_line(mask_secrets(text), _RENAME.max_length)
    if not title:
        raise DeclinedError("A title needs some text.")
    await require_opted_in(context)
    name = context.request.name or None
    await change_note(context, action.message, title=title, author=context.person, author_name=name)
    return await item_view(context, action, remark="Renamed.")


@button("untitle", access=Access.CORRECT)
async def undo_renaming(context: RequestContext, action: Action) -> View:
    """The item's own words are its title again."""
    await change_note(context, action.message, title=None, author=None, author_name=None)
    return await item_view(context, action, remark="The renaming is undone.")


@button("solve", access=Access.CORRECT)
async def mark_solved(context: RequestContext, action: Action) -> View:
    """Its quoted answer stays as it is."""
    await change_note(context, action.message, solved=True)
    return await item_view(context, action, remark="Marked as solved.")


@button("reopen", access=Access.CORRECT)
async def unmark_solved(context: RequestContext, action: Action) -> View:
    """The reader's status holds again."""
    await change_note(context, action.message, solved=False)
    return await item_view(context, action, remark="No longer marked as solved.")


async def require_opted_in(context: RequestContext) -> None:
    """Decline a correction that would keep the words or the name of someone who opted out."""
    if await ingest.cutoff_of(context.store, context.channel.space, context.person) == NEVER:
        raise DeclinedError(
            "You opted out, so Unbraid keeps none of your words. See ", Code("/untangle optin"), "."
        )


async def change_note(context: RequestContext, message_id: str, **changes: Any) -> None:
    """Change fields of the note on the item that holds a message."""
    opened = await current_item(context, message_id)
    note = replace(opened.listed.note, **changes)
    await corrections.write_note(
        context.store, context.channel, opened.listed.record.messages, note
    )
