"""Which part of a channel's past its state says is read."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.times import CLOCK_SLACK, now
from unbraid.bot.store.state import ChannelState


@dataclass(frozen=True, slots=True)
class Period:
    """From one time to another."""

    start: datetime
    end: datetime


def read_period(state: ChannelState) -> Period | None:
    """From when to when history was read. A clock that was ahead leaves times of no use."""
    if state.read_from is None or state.read_until is None:
        return None
    if max(state.read_from, state.read_until) > now() + CLOCK_SLACK:
        return None
    return Period(state.read_from, state.read_until)


def complete_period(state: ChannelState, settings: ServiceSettings) -> Period | None:
    """What was read so long before any gap that it need not be searched for messages again."""
    if (read := read_period(state)) is None:
        return None
    return Period(read.start, (state.gap_from or read.end) - horizon(settings))


def horizon(settings: ServiceSettings) -> timedelta:
    """With a minute more, for a message that was on its way when the last reading began."""
    return timedelta(hours=settings.horizon_hours, minutes=1)
