"""Renaming an item."""

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, button
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.commands.handlers.opening import item_view
from unbraid.bot.commands.marking import change_note, require_opted_in
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import Prompt, View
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
