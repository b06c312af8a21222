"""Browsing a channel's kept answers, and what its managers choose about keeping."""

from dataclasses import replace
from datetime import timedelta

from unbraid.bot.commands.access import is_by_staff
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, button
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import Button, View, line, notice
from unbraid.bot.store import keeping, kept, older
from unbraid.bot.store.state import read_state, set_state
from unbraid.bot.views.kept_items import KeptItem, keeping_lines
from unbraid.bot.views.kept_pages import PAGE_ANSWERS, PERIODS, Shelf, shelf_page
from unbraid.core.words import count

_MANAGER = Access.MANAGE | Access.CHANNEL_ON


def offset_in(action: Action) -> int:
    """How many answers come before the page that an action names."""
    return int(action.argument[:9]) if action.argument.isdecimal() else 0


@button("kept", access=Access.VIEW)
async def browse(context: RequestContext, action: Action) -> View:
    """For staff, and for managers, who choose what is kept."""
    manages = await context.platform.can_manage(context.channel, context.person)
    if not manages and not await is_by_staff(context):
        raise DeclinedError("That list is for this channel's staff. A search finds what is in it.")
    return await shelf_view(context, offset_in(action))


async def shelf_view(context: RequestContext, offset: int = 0, remark: str = "") -> View:
    """A page of the list as it is now."""
    store, channel = context.store, context.channel
    if offset >= await kept.count(store, channel):
        offset = 0
    while True:
        answers = await kept.read_ranked(store, channel, offset, PAGE_ANSWERS)
        messages = [message for answer in answers for message in answer.messages.values()]
        if await context.backfill.confirm(channel, messages):
            break
    repeats = {answer.record.id: answer.repeats for answer in answers}
    quoted = await context.presenter.quote([KeptItem(channel, answer.item) for answer in answers])
    rows = [(each, repeats[each.listed.id]) for each in quoted]

    state = await read_state(store, channel)
    above = [*([line(remark)] if remark else []), *await keeping_lines(store, channel, state)]
    manages = await context.platform.can_manage(channel, context.person)
    total = await kept.count(store, channel)
    shelf = Shelf(channel, rows, offset, total, above, state if manages else None)
    page, _ = context.presenter.fitted(len(rows), lambda one, size: shelf_page(one, shelf, size))
    return page.view


@button("keep solved", access=_MANAGER)
async def set_keeping(context: RequestContext, action: Action) -> View:
    """Turning it on also keeps the solved questions that are stored now."""
    is_on = action.argument == "on"
    await set_state(context.store, context.channel, keeps_solved=is_on)
    if not is_on:
        return await shelf_view(context, remark="What is kept so far stays.")
    await _keep_what_is_held(context)
    return await shelf_view(context)


async def _keep_what_is_held(context: RequestContext) -> None:
    await context.bring_up_to_date([(context.channel, None)])
    await keeping.keep_held(context.store, context.channel, now())


@button("keep older", access=_MANAGER)
async def read_older_history(context: RequestContext, action: Action) -> View:
    """The action's argument is how many days back, or 0 to stop."""
    store, channel = context.store, context.channel
    days = offset_in(action)
    if days not in PERIODS.values():
        await older.stop(store, channel)
        return await shelf_view(context, remark="Stopped. What is kept so far stays.")
    if (await read_state(store, channel)).is_fetching_older:
        return await shelf_view(context)

    await _keep_what_is_held(context)
    state, present = await read_state(store, channel), now()
    wanted = present - timedelta(days=days)
    since = max(wanted, state.floor)
    oldest_kept = state.oldest_kept(present, context.settings.retention_days)
    until = max(state.read_from or present, oldest_kept)
    remark = "Only its solved questions and their answers will be kept."
    if state.floor > wanted:
        remark += " What came before this channel was turned on, or expired early, stays unread."
    if state.older_problem and state.older_reached:
        until = state.older_reached
    if since < until:
        await older.begin(store, channel, since, until)
    return await shelf_view(context, remark=remark)


@button("kept clear", access=_MANAGER)
async def drop_all(context: RequestContext, action: Action) -> View:
    """It asks first, as the older ones could only be had back by reading the history again."""
    if action.argument == "sure":
        await kept.drop_all(context.store, context.channel)
        return await shelf_view(context, remark="All are dropped.")
    total = count(await kept.count(context.store, context.channel), "kept answer")
    buttons = (
        Button("Yes, drop all", str(replace(action, argument="sure"))),
        Button("No, go back", str(Action("kept", context.channel.id))),
    )
    return replace(notice(f"Erase {total}, and stop keeping solved questions?"), buttons=buttons)
