"""Turning suggestions on, and the asker's two replies to one."""

from unbraid.bot.commands.access import is_by_staff
from unbraid.bot.commands.arguments import on_or_off
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, HelpSection, button, command
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.commands.marking import apply_mark
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import View, notice
from unbraid.bot.store import loading, posts
from unbraid.bot.store.state import set_state


@command(
    "suggestions",
    "Point askers to an earlier answer when there clearly is one",
    [on_or_off("Whether to make suggestions here")],
    section=HelpSection.MANAGE,
    access=Access.MANAGE | Access.CHANNEL_ON,
)
async def set_suggestions(context: RequestContext, state: bool) -> View:
    """They are off until someone asks for them."""
    await set_state(context.store, context.channel, suggests=1 if state else None)
    if not state:
        return notice("Suggestions are off.")
    how = "in private" if context.platform.can_whisper else "as a reply"
    return notice(
        "Suggestions are on. When a new question closely matches an answered one, "
        f"its asker gets a link to that, {how}."
    )


@button("same", access=Access.VIEW)
async def accept_suggestion(context: RequestContext, action: Action) -> View:
    """The new question leaves the queue."""
    await _require_asker(context, action.message)
    await apply_mark(context, action.message, "solve")
    return notice("Your question is marked as solved.")


@button("differs", access=Access.VIEW)
async def reject_suggestion(context: RequestContext, action: Action) -> View:
    """A public suggestion is taken down."""
    await _require_asker(context, action.message)
    key = posts.post_key(context.channel, "suggestion", action.message)
    await posts.withdraw_suggestion(context.store, context.channel, key)
    return notice("Your question stays open.")


async def _require_asker(context: RequestContext, message_id: str) -> None:
    found = await loading.read_messages(context.store, context.channel, [message_id])
    is_asker = bool(found) and found[message_id].author == context.person
    if not is_asker and not await is_by_staff(context):
        raise DeclinedError("That is for whoever asked, and for the channel's staff.")
