"""What Unbraid holds and does in a channel."""

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, HelpSection, command
from unbraid.bot.commands.handlers.digests import describe_schedules
from unbraid.bot.commands.handlers.personal_digests import own_schedule
from unbraid.bot.commands.scheduling import describe
from unbraid.bot.contract.schedule import REMINDER
from unbraid.bot.contract.times import EPOCH, NEVER, now
from unbraid.bot.contract.view import Code, Line, Section, View, When, line
from unbraid.bot.store import encoders, ingest, items, loading, model_queue, schedules
from unbraid.bot.store.state import ChannelState, read_state
from unbraid.bot.views.gaps import Gaps, downtime_of, gap_lines
from unbraid.bot.views.kept_items import keeping_lines
from unbraid.core.words import count


@command(
    "status", "What Unbraid holds and does here", section=HelpSection.ABOUT, access=Access.READ
)
async def show_status(context: RequestContext) -> View:
    """It answers from the store as it is, and reads no history."""
    state = await read_state(context.store, context.channel)
    if state.off:
        off = "Unbraid is off here: it reads and keeps nothing. See "
        lines = [line(off, Code("/untangle on"), ".")]
    else:
        lines = await _describe_messages(context, state)
        lines += await keeping_lines(context.store, context.channel, state)
        lines.append(line(f"Reply links are {'on' if state.links else 'off'}."))
        if state.links and state.link_problem:
            lines.append(line(f"The last reply link was not posted. {state.link_problem}"))
        lines.append(line(f"Suggestions are {'on' if state.suggests else 'off'}."))
        if reminder := await schedules.read_schedule(context.store, context.channel, REMINDER):
            lines.append(describe(reminder))
            if state.reminder_problem:
                lines.append(line(f"The last reminder was not posted. {state.reminder_problem}"))
        if state.managers_correct:
            lines.append(line("Corrections are kept to the channel's staff and managers."))
        lines += await describe_schedules(context)
    if state.correction_problem:
        lines.append(line(f"A post could not be corrected. {state.correction_problem}"))
    if own := await own_schedule(context):
        lines.append(describe(own))
    lines += map(line, context.platform.features_off.values())
    if await encoders.is_noted(context.store, "fallen_back"):
        cause = "The multilingual model could not be fetched, so a smaller, English one reads. "
        lines.append(line(cause, "Whoever runs Unbraid should try ", Code("unbraid doctor"), "."))
    if context.settings.llm_url:
        lines += await _describe_language_model(context)
    if await ingest.cutoff_of(context.store, context.channel.space, context.person) == NEVER:
        lines.append(line("You have opted out: your messages are ignored."))
    return View("Status", (Section(tuple(lines)),))


async def _describe_messages(context: RequestContext, state: ChannelState) -> list[Line]:
    store, channel = context.store, context.channel
    default_days = context.settings.retention_days
    held = count(await loading.count_since(store, channel, EPOCH), "message")
    kept_for = count(state.retention_days(default_days), "day")
    lines = [line(f"Holding {held} of this channel, each for {kept_for}.")]

    if downtime := downtime_of(state):
        lines += gap_lines([Gaps(channel.id, downtime=downtime)])
    elif state.read_from and not await context.backfill.is_needed(channel):
        complete_from = max(state.read_from, state.oldest_kept(now(), default_days))
        lines.append(line("History is complete from ", When(complete_from), " on."))
    else:
        remedy = (Code("/untangle list"), " reads it, or says why not.")
        lines.append(line("History is not fully read yet. ", *remedy))
    if state.events_missing_since:
        cause = ". Unbraid reads history instead. Whoever runs it should try "
        since = When(state.events_missing_since)
        lines.append(line("No events have come since ", since, cause, Code("unbraid doctor"), "."))

    progress = await items.read_progress(store, channel, EPOCH, NEVER)
    if progress.waiting:
        lines.append(line(f"Waiting to be untangled: {count(progress.waiting, 'message')}."))
    if set_aside := await loading.count_set_aside(store, channel):
        unread = count(set_aside, "message")
        lines.append(line(f"Set aside because the engine could not read them: {unread}."))
    if progress.failed > set_aside:
        failed = count(progress.failed - set_aside, "message")
        lines.append(line(f"Unbraid failed on {failed}, and will try again."))
    return lines


async def _describe_language_model(context: RequestContext) -> list[Line]:
    spent, budget = await model_queue.spent_today(context.store), context.settings.llm_daily_tokens
    lines = [
        line(
            "A language model that the operator set up reads the channels that are asked about, "
            f"or that have a digest. Today it has taken {spent:,} of its {budget:,} tokens."
        )
    ]
    if unused := await model_queue.count_disagreements(context.store, context.channel):
        doubt = "disagreed with most of what Unbraid is sure of, and went unused."
        lines.append(line(f"Lately, {count(unused, 'answer')} of its {doubt}"))
    if problem := await model_queue.read_problem(context.store):
        lines.append(line(f"Unbraid's own reader is standing in for it. {problem}."))
    return lines
