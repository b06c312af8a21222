"""The steps that bring format 2's marks and reminders to format 3."""

from datetime import timedelta

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.schedule import REMINDER
from unbraid.bot.store import queue, reminded, schedules, scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.keys import key


async def date_marks(store: Store, channel: Channel) -> None:
    """Format 2 did not say what a mark covered, and stored its items without their marks."""
    for ids in chunks(await store.call("HKEYS", key(channel, "notes")), 100):
        flags = await scripts.run(store, "date_marks", channel, *ids)
        await queue.announce(store, {channel: queue.Backlog(*flags)})


async def note_past_reminders(store: Store, channel: Channel) -> None:
    """Format 2 knew only up to when its reminders had come."""
    if schedule := await schedules.read_schedule(store, channel, REMINDER):
        until = schedule.since - timedelta(hours=schedule.wait_hours)
        waiting = await reminded.waiting_on_us(store, channel, until)
        await reminded.set_reminded(store, channel, [item_id for _, item_id in waiting], until)
