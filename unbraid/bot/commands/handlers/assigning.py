"""Giving a question to someone, who then sees it under "You owe"."""

from dataclasses import replace

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, button
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.commands.handlers.opening import current_item, item_view
from unbraid.bot.commands.marking import change_note, has_opted_out
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import Button, PersonPicker, View, line, notice

_ASSIGNING = Access.VIEW | Access.STAFF


@button("whom", access=_ASSIGNING)
async def ask_whom(context: RequestContext, action: Action) -> View:
    """The item's own page has no room for the picker."""
    opened = await current_item(context, action.message)
    view = notice("Who should answer ", *context.presenter.builder().title(opened.quoted))
    picker = PersonPicker("Assign to…", str(replace(action, verb="assign")))
    back = Button("Back", str(replace(action, verb="open")))
    return replace(view, pickers=(picker,), buttons=(back,))


@button("assign", access=_ASSIGNING, takes_person=True)
async def assign(context: RequestContext, action: Action, person: str) -> View:
    """They take the place of whoever had it. Nobody is pinged."""
    channel, platform = context.channel, context.platform
    standing = (await platform.standings(channel, [person])).get(person)
    is_member = standing and not standing.is_bot and await platform.can_read(channel, person)
    if standing is None or not is_member or await has_opted_out(context, person):
        raise DeclinedError(
            "Unbraid cannot assign it to them. Pick a person who can read the channel, "
            "and who has not opted out."
        )
    await change_note(context, action.message, taker=person, taker_name=standing.name or None)
    name = context.presenter.builder().name(person, standing.name)
    remark = line("Assigned to ", name, ", who will see it under “You owe”.")
    return await item_view(context, action, remark=remark)
