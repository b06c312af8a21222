"""What is missing from an answer, and how that is admitted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.times import EPOCH, NEVER, now
from unbraid.bot.contract.view import Line, When, line
from unbraid.bot.store import Store, items
from unbraid.bot.store.items import Progress
from unbraid.bot.store.state import ChannelState, read_state
from unbraid.bot.views.parts import channel_names
from unbraid.core.words import count

MAX_PERIOD_ITEMS = 3000

_GAP_IGNORED = timedelta(minutes=5)
_CHANNELS_NAMED = 3
_MAX_CAVEATS = 3


@dataclass(frozen=True, slots=True)
class Gaps:
    """What a channel's part of a list lacks.

    Attributes:
        channel: The channel's id.
        known_from: History is missing before this.
        cut_from: There were too many items, and those that ended before this are left out.
        is_unread: Whether the worker has yet to read the channel into items.
        waiting: How many messages the worker has not taken up yet.
        failed: How many it failed on.
        downtime: The start and end of a time whose messages are still being fetched.
    """

    channel: str
    known_from: datetime | None = None
    cut_from: datetime | None = None
    is_unread: bool = False
    waiting: int = 0
    failed: int = 0
    downtime: tuple[datetime, datetime] | None = None


async def gaps_in(
    store: Store, channel: Channel, since: datetime | None, retention_days: int
) -> Gaps:
    """What is missing from a time on or, without one, from all that is held."""
    state = await read_state(store, channel)
    oldest = state.oldest_kept(now(), retention_days)
    progress = await items.read_progress(store, channel, max(since or EPOCH, oldest), NEVER)
    return find_gaps(channel, progress, since or NEVER, state, oldest)


def find_gaps(
    channel: Channel, progress: Progress, since: datetime, state: ChannelState, oldest: datetime
) -> Gaps:
    """What is missing after `since`. `oldest` is the time up to which nothing may be held."""
    known_from = max(state.read_from or EPOCH, oldest)
    # A share of the whole queue asks for all time, and so misses nothing.
    is_missing = EPOCH < since < known_from - _GAP_IGNORED
    return Gaps(
        channel=channel.id,
        known_from=known_from if is_missing else None,
        is_unread=bool(progress.messages) and not progress.was_read,
        waiting=progress.waiting,
        failed=progress.failed,
        downtime=downtime_of(state),
    )


def downtime_of(state: ChannelState) -> tuple[datetime, datetime] | None:
    """The time whose messages are still being fetched, if there is one."""
    return (state.gap_from, state.gap_until) if state.gap_from and state.gap_until else None


def gap_lines(all_gaps: Sequence[Gaps]) -> list[Line]:
    """One line for each kind of gap, however many channels have it."""
    lines = []
    if down := [gaps for gaps in all_gaps if gaps.downtime]:
        times = [time for gaps in down for time in gaps.downtime or ()]
        period = (" from ", When(min(times)), " to ", When(max(times)))
        lead = "Unbraid is still reading what was said in "
        lines.append(line(lead, *_names(down), *period, ", so this may be out of date."))
    if short := [gaps for gaps in all_gaps if gaps.known_from]:
        before = When(max(gaps.known_from or EPOCH for gaps in short))
        missing = " is missing or incomplete before "
        lines.append(line("History of ", *_names(short), missing, before, "."))
    if cut := [gaps for gaps in all_gaps if gaps.cut_from]:
        start = When(max(gaps.cut_from or EPOCH for gaps in cut))
        latest = f": only its latest {MAX_PERIOD_ITEMS:,} items are covered, from "
        lines.append(line(*_names(cut), latest, start, " on."))
    if unread := [gaps for gaps in all_gaps if gaps.is_unread]:
        verb = "has" if len(unread) == 1 else "have"
        missing = f" {verb} not been read yet, so items are missing. Ask again soon."
        lines.append(line(*_names(unread), missing))
    if behind := [gaps for gaps in all_gaps if gaps.waiting and not gaps.is_unread]:
        waiting = count(sum(gaps.waiting for gaps in behind), "message")
        lines.append(
            line(*_names(behind), f": {waiting} not untangled yet. Ask again in a moment.")
        )
    if faulty := [gaps for gaps in all_gaps if gaps.failed]:
        failed = count(sum(gaps.failed for gaps in faulty), "message")
        doubt = f": Unbraid failed on {failed}, so items may be missing or wrong."
        lines.append(line(*_names(faulty), doubt))
    return lines


def fewest_caveats(all_caveats: Iterable[Line]) -> list[Line]:
    """The first few, and a count of the rest."""
    caveats = list(dict.fromkeys(all_caveats))
    if len(caveats) > _MAX_CAVEATS + 1:
        caveats[_MAX_CAVEATS:] = [line(f"There are {len(caveats) - _MAX_CAVEATS} more such gaps.")]
    return caveats


def _names(some: Sequence[Gaps]) -> Line:
    return channel_names([gaps.channel for gaps in some], _CHANNELS_NAMED)
