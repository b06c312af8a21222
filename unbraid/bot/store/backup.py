"""A backup: what the platforms could not give back, and no message's text.

It is read in small steps while the service runs. `restoring` puts it back.
"""

import json
from dataclasses import dataclass, field
from datetime import datetime

from unbraid.bot.contract.events import Channel, Revision, Space
from unbraid.bot.contract.schedule import Schedule
from unbraid.bot.contract.times import now
from unbraid.bot.store import posts, schedules
from unbraid.bot.store.connection import Store
from unbraid.bot.store.copying import Entries, read_entries
from unbraid.bot.store.formats import FORMAT, all_channels
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.keys import Owner, declared_for, key, kind_of, owner_of
from unbraid.bot.store.posts import Post
from unbraid.bot.store.records import pack_revision, unpack_message
from unbraid.bot.store.state import ChannelState, read_state
from unbraid.core.message import Message


def _check_names(kind: str, keys: dict[str, Entries]) -> None:
    for name in keys:
        if not declared_for(kind)[name].saved:
            raise ValueError(name)


@dataclass(frozen=True, slots=True)
class SavedChannel:
    """One channel. Of one that the bot has left, it has only the managers' choices.

    Attributes:
        keys: Those that are declared as `saved`, by name.
        posts: Those that were sent.
        times: The stamp of each message that the keys or the posts name.
        kept: The record of each message of a kept answer, without its words, by id.
    """

    channel: Channel
    state: ChannelState
    keys: dict[str, Entries] = field(default_factory=dict)
    schedules: list[Schedule] = field(default_factory=list)
    posts: list[Post] = field(default_factory=list)
    times: dict[str, int] = field(default_factory=dict)
    kept: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _check_names("channel", self.keys)


@dataclass(frozen=True, slots=True)
class SavedSpace:
    """A workspace or server. `secret` is the key of the aliases among its `cutoffs`."""

    space: Space
    cutoffs: dict[str, int]
    secret: str
    keys: dict[str, Entries]
    channels: list[SavedChannel]

    def __post_init__(self) -> None:
        _check_names("space", self.keys)


@dataclass(frozen=True, slots=True)
class Backup:
    """It has every choice from before it was `made`, in the records of a Redis `format`."""

    format: int
    made: datetime
    spaces: list[SavedSpace]


async def make_backup(store: Store) -> Backup:
    """Of every space, also those that have removed the bot."""
    made = now()
    owners: set[Owner] = set(await all_channels(store))
    # What outlives a removal is in no list.
    async for name in store.client.scan_iter("unbraid:{*", count=1000):
        owners.add(owner_of(name.decode()))
    channels = sorted((owner for owner in owners if isinstance(owner, Channel)), key=str)
    spaces = {owner for owner in owners if isinstance(owner, Space)}
    spaces.update(channel.space for channel in channels)

    saved = []
    for space in sorted(spaces, key=str):
        own = [await _save_channel(store, each) for each in channels if each.space == space]
        stored = await read_entries(store, space, "cutoffs")
        cutoffs = {person: int(cutoff) for person, cutoff in stored.values.items()}
        secret = await store.call("GET", key(space, "secret")) or b""
        saved.append(
            SavedSpace(space, cutoffs, secret.decode(), await _save_keys(store, space), own)
        )
    return Backup(FORMAT, made, saved)


async def _save_keys(store: Store, owner: Owner) -> dict[str, Entries]:
    keys = {}
    for name, declared in declared_for(kind_of(owner)).items():
        if declared.saved and (entries := await read_entries(store, owner, name)).values:
            keys[name] = entries
    return keys


async def _save_channel(store: Store, channel: Channel) -> SavedChannel:
    state = await read_state(store, channel)
    if not state.registered:
        return SavedChannel(channel, state)
    keys = await _save_keys(store, channel)
    sent = [post for post in await posts.all_posts(store, channel) if post.id or post.owner]

    named = {source for post in sent for source in post.sources}
    for name, entries in keys.items():
        if declared_for("channel")[name].message:
            named.update(entry.partition(" ")[0] for entry in entries.values)
    times = await _times_of(store, channel, sorted(named))
    own_schedules = await schedules.read_schedules(store, channel)
    kept = {}
    async for record in store.scan(key(channel, "kept_messages")):
        message = unpack_message(json.loads(record))
        blank = Message(message.id, message.time, message.author, "", thread=message.thread)
        kept[message.id] = pack_revision(Revision(blank)).decode()
    return SavedChannel(channel, state, keys, own_schedules, sent, times, kept)


async def _times_of(store: Store, channel: Channel, ids: list[str]) -> dict[str, int]:
    """Also of messages that an earlier restore named, and that history has yet to give back."""
    times = {}
    for name in ("order", "restored"):
        for chunk in chunks(ids):
            scores = await store.call("ZMSCORE", key(channel, name), *chunk)
            for message_id, score in zip(chunk, scores, strict=True):
                if score is not None:
                    times[message_id] = int(float(score))
    return times
