"""When digests are due."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from apscheduler.triggers.cron import CronTrigger
from apscheduler.triggers.interval import IntervalTrigger

from unbraid.bot.contract.query import Query

WORKING_DAYS = "mon-fri"
EVERY_DAY = "*"
REMINDER = "reminder"


@dataclass(frozen=True, slots=True)
class Recurrence:
    """Every `hours` hours from the zone's midnight, or else at a time of day on `days`.

    `zone` is a name in the time zone database, or an offset such as `+05:30`.
    """

    zone: str
    days: str = EVERY_DAY
    hour: int = 0
    minute: int = 0
    hours: int | None = None

    def __str__(self) -> str:
        if self.hours:
            return f"every {self.hours} h, counted from midnight in {self._zone_name}"
        named_days = "every " + self.days.title().replace(",", ", ")
        days = {EVERY_DAY: "daily", WORKING_DAYS: "on weekdays"}.get(self.days, named_days)
        return f"{days} at {self.hour:02}:{self.minute:02} {self._zone_name}"

    @property
    def _zone_name(self) -> str:
        """The database writes an offset's sign the other way round, which nobody expects."""
        if self._is_offset:
            return f"UTC{self.zone} (with no daylight saving)"
        if not self.zone.startswith(("Etc/GMT+", "Etc/GMT-")):
            return self.zone
        offset = -int(self.zone.removeprefix("Etc/GMT"))
        return f"UTC{offset:+} (with no daylight saving)"

    @property
    def _is_offset(self) -> bool:
        return self.zone.startswith(("+", "-"))

    @property
    def _tzinfo(self) -> tzinfo:
        if not self._is_offset:
            return ZoneInfo(self.zone)
        hours, minutes = self.zone[1:].split(":")
        offset = timedelta(hours=int(hours), minutes=int(minutes))
        return timezone(offset if self.zone.startswith("+") else -offset)

    @property
    def period(self) -> timedelta:
        """The usual time between two digests."""
        if self.hours:
            return timedelta(hours=self.hours)
        return timedelta(days=1 if self.days in (EVERY_DAY, WORKING_DAYS) else 7)

    def next_after(self, time: datetime) -> datetime:
        """The first due time after a time. One that a clock change repeats or skips counts once."""
        zone = self._tzinfo
        if self.hours and 24 % self.hours:
            trigger = IntervalTrigger(
                hours=self.hours, start_date=datetime(2024, 1, 1, tzinfo=zone), timezone=UTC
            )
            found: datetime = trigger.get_next_fire_time(None, time + timedelta(seconds=1))
            return found.astimezone(UTC)

        # The trigger runs on the wall clock's times, which know no clock change.
        # Only its answer is put in the zone.
        hour = ",".join(map(str, range(0, 24, self.hours))) if self.hours else self.hour
        trigger = CronTrigger(day_of_week=self.days, hour=hour, minute=self.minute, timezone=UTC)
        on_clock = time.astimezone(zone).replace(tzinfo=UTC) - timedelta(hours=3)
        while True:
            on_clock = trigger.get_next_fire_time(None, on_clock + timedelta(seconds=1))
            if (found := on_clock.replace(tzinfo=zone).astimezone(UTC)) > time:
                return found

    def last_due(self, first: datetime, present: datetime) -> datetime:
        """The latest due time up to the present, given one that has passed."""
        while (following := self.next_after(first)) <= present:
            first = following
        return first


@dataclass(frozen=True, slots=True)
class Schedule:
    """A channel's digest to one target.

    Attributes:
        target: The id of the channel that it goes to.
        rhythm: When it is due.
        since: Where the last digest ended, and so where the next begins.
        due: When the next is due.
        last_post: The key of the last one's post.
        covered: The time of the newest message when the last one was queued. It comes from the
            platform, so it holds even if this machine's clock was wrong.
        also: The ids of the other channels that it covers.
        only_open: Whether it lists only the open questions.
        wait_hours: If set, it is a reminder of the questions that have come to wait this long.
    """

    target: str
    rhythm: Recurrence
    since: datetime
    due: datetime
    last_post: str | None = None
    covered: datetime | None = None
    also: tuple[str, ...] = ()
    only_open: bool = False
    wait_hours: int = 0

    @property
    def slot(self) -> str:
        """A channel has one schedule in each."""
        return REMINDER if self.wait_hours else self.target

    def query(self, until: datetime) -> Query:
        """What its next post shows, if that is made at a time."""
        if self.wait_hours:
            wait = timedelta(hours=self.wait_hours)
            return Query("reminder", self.since - wait, until - wait)
        return Query("open digest" if self.only_open else "digest", self.since, until)
