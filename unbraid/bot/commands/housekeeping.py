"""Help, status, a channel's settings, and a person's say over their own messages."""

from datetime import timedelta

from unbraid.bot.commands import grammar
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.digests import digest_lines
from unbraid.bot.commands.grammar import Command
from unbraid.bot.contract.catalogue import SUBCOMMANDS
from unbraid.bot.contract.times import EPOCH, NEVER, now
from unbraid.bot.contract.view import Code, Section, Text, View, When, line, notice
from unbraid.bot.store import ingest, reading
from unbraid.bot.store.state import read_state, set_state
from unbraid.bot.views.parts import count

_GROUPS = {
    "Ask (only you see the answer)": ("list", "catchup", "unanswered", "people", "status", "help"),
    "Digests": ("digest",),
    "For those who manage the channel": ("links", "retention", "off", "on"),
    "Your own messages": ("optout", "optin", "forget"),
}


async def show_help(_: RequestContext, __: Command) -> View:
    """`help`."""
    sections = []
    for heading, names in _GROUPS.items():
        forms = [each for each in SUBCOMMANDS if each.name.split()[0] in names]
        lines = (line(Code(each.usage), f" {each.description}") for each in forms)
        sections.append(Section((line(Text(heading, bold=True)), *lines)))
    tips = (
        line(
            "SINCE is 2h, 3d, today, yesterday, or 200 for that many messages. ZONE is a name like Europe/Berlin."
        ),
        line(
            "“Show conversation” on any message's menu shows what it answers, and lets you correct the grouping."
        ),
    )
    return View(
        "Unbraid sorts a channel into its conversations", (*sections, Section(tips, minor=True))
    )


async def show_status(context: RequestContext, _: Command) -> View:
    """`status`."""
    channel, store = context.request.channel, context.store
    await context.require_reader(channel)
    state = await read_state(store, channel)
    if state.off:
        lines = [
            line("Unbraid is off here: it reads and keeps nothing. See ", Code("/untangle on"), ".")
        ]
    else:
        held = count(await reading.count_since(store, channel, EPOCH), "message")
        days = context.settings.retention_days
        lines = [
            line(
                f"Holding {held} of this channel, each for {count(state.retention_days(days), 'day')}."
            )
        ]
        if state.read_from and not await context.backfill.is_needed(channel):
            complete = When(max(state.read_from, state.oldest_kept(now(), days)))
            lines.append(line("History is complete from ", complete, " on."))
        else:
            lines.append(
                line(
                    "History is not fully read yet. ",
                    Code("/untangle list"),
                    " reads it, or says why not.",
                )
            )
        if unplaced := (await reading.read_period(store, channel, EPOCH, NEVER)).unplaced:
            lines.append(line(f"Waiting to be untangled: {count(unplaced, 'message')}."))
        if aside := await reading.count_set_aside(store, channel):
            lines.append(
                line(
                    f"Set aside because the engine could not read them: {count(aside, 'message')}."
                )
            )
        lines += [
            line(f"Reply links are {'on' if state.links else 'off'}."),
            *await digest_lines(context),
        ]
    if context.settings.llm_url:
        lines.append(line("Summaries are written by a language model that the operator set up."))
    if await ingest.cutoff_of(store, channel.space, context.request.user) == NEVER:
        lines.append(line("You have opted out: your messages are ignored."))
    return View("Status", (Section(tuple(lines)),))


async def set_links(context: RequestContext, command: Command) -> View:
    """`links on` and `links off`."""
    if (choice := command.arguments["state"].lower()) not in ("on", "off"):
        raise command.mistake("Reply links are either on or off.")
    await context.require_manager()
    await context.require_on(context.request.channel)
    await set_state(context.store, context.request.channel, links=1 if choice == "on" else None)
    if choice == "off":
        return notice("Reply links are off.")
    return notice(
        "Reply links are on. When a message clearly answers one far above it, Unbraid posts a link back, "
        "at most once in five minutes."
    )


async def set_retention(context: RequestContext, command: Command) -> View:
    """`retention DAYS`, up to the operator's period."""
    channel, days = (
        context.request.channel,
        grammar.amount(command, "days", context.settings.retention_days),
    )
    await context.require_manager()
    await set_state(context.store, channel, retention=days)
    await ingest.expire(context.store, channel, now() - timedelta(days=days))
    return notice(
        f"This channel's messages are now kept for {count(days, 'day')}. Older ones are erased."
    )


async def turn_off(context: RequestContext, _: Command) -> View:
    """`off`."""
    await context.require_manager()
    await ingest.turn_off(context.store, context.request.channel)
    return notice(
        "Unbraid is off here. It erased this channel's messages, corrections and digest schedules."
    )


async def turn_on(context: RequestContext, _: Command) -> View:
    """`on`. What was said before stays unread, since people said it while the bot was off."""
    await context.require_manager()
    if not (await read_state(context.store, context.request.channel)).off:
        return notice("Unbraid is already on here.")
    await set_state(context.store, context.request.channel, off=None, floor=now())
    return notice("Unbraid is on here, for messages from now on.")


async def opt_out(context: RequestContext, _: Command) -> View:
    """`optout`."""
    await ingest.opt_out(context.store, context.request.channel.space, context.request.user, NEVER)
    return notice(
        "You have opted out. Your messages in every channel here are erased from Unbraid, are being taken out of "
        "its posts, and will be ignored until ",
        Code("/untangle optin"),
        ".",
    )


async def opt_in(context: RequestContext, _: Command) -> View:
    """`optin`."""
    space, person = context.request.channel.space, context.request.user
    if await ingest.cutoff_of(context.store, space, person) != NEVER:
        return notice("You had not opted out.")
    await ingest.opt_out(context.store, space, person, now())
    return notice("Unbraid will read your messages from now on. Earlier ones stay erased.")


async def forget(context: RequestContext, _: Command) -> View:
    """`forget`, which leaves an opt-out standing."""
    space, person = context.request.channel.space, context.request.user
    cutoff = max(now(), await ingest.cutoff_of(context.store, space, person) or EPOCH)
    await ingest.opt_out(context.store, space, person, cutoff)
    erased = "Your messages so far are erased from Unbraid, and are being taken out of its posts."
    return (
        notice(erased)
        if cutoff == NEVER
        else notice(erased, " To keep new ones out too: ", Code("/untangle optout"), ".")
    )
