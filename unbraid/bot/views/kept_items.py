"""Kept answers among other items, and what is said of keeping on other pages."""

from datetime import timedelta

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import Inline, Line, When, line
from unbraid.bot.store import Store, kept
from unbraid.bot.store.state import ChannelState
from unbraid.bot.views.builder import PageBuilder
from unbraid.bot.views.items import ListedItem, QuotedItem, quote_items
from unbraid.core.words import count

KEEPING = (
    "A question and its answer are kept for longer only if a channel's staff choose so. "
    "Edits, deletions and opt-outs still reach them."
)


class KeptItem(ListedItem):
    """A kept answer. It stands for any stored item with the same opening."""

    __slots__ = ()


async def quote_kept(store: Store, channel: Channel, question: str) -> QuotedItem | None:
    """The answer that is kept to a question, if one is."""
    found = await kept.read(store, channel, [question])
    quoted = await quote_items(store, [KeptItem(channel, answer.item) for answer in found])
    return quoted[0] if quoted else None


def kept_headline(
    builder: PageBuilder, quoted: QuotedItem, *before: Inline | str, label: str = "📌 Kept · "
) -> Line:
    """In place of `PageBuilder.headline`: its title, its link, and the age of its answer."""
    stored = quoted.listed.stored
    age = _age(now() - (stored.answered or stored.started))
    link = builder.link(quoted.channel, quoted.opening)
    return line(*before, label, *builder.title(quoted), " ", link, f" · {age}")


def _age(span: timedelta) -> str:
    if span.days < 1:
        return "from today"
    if span.days < 90:
        return f"{count(span.days, 'day')} old"
    if span.days < 730:
        return f"{round(span.days / 30.4)} months old"
    return f"{round(span.days / 365.25)} years old"


async def keeping_lines(store: Store, channel: Channel, state: ChannelState) -> list[Line]:
    """What a channel keeps beyond the retention period, and how its older history is coming on."""
    total = await kept.count(store, channel)
    said = f"Beyond the retention period, it keeps {count(total, 'answer')}."
    if state.keeps_solved:
        said += " From now on, every solved question is kept with its answer."
    elif not total:
        said = "No answer is kept beyond the retention period until staff choose to keep one."
    return [line(said), *_older_lines(state)]


def _older_lines(state: ChannelState) -> list[Line]:
    start, end, reached = state.older_from, state.older_until, state.older_reached
    if not (start and end and reached):
        return []
    if state.older_problem:
        lines = [line("Older history was read back to ", When(reached), f". {state.older_problem}")]
    elif state.is_fetching_older:
        share = (end - reached) / (end - start)
        progress = (f": {int(100 * share)}% done, as far as ", When(reached), ".")
        lines = [line("Older history is being read back to ", When(start), *progress)]
    else:
        lines = [line("Older history was read back to ", When(start), " for solved questions.")]
    if state.older_skipped:
        lines.append(line(f"Unbraid failed on {count(state.older_skipped, 'message')} of it."))
    return lines
