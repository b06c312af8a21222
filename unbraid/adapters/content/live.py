"""Recognising bridges in live channels, where messages come one at a time."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from cachetools import LRUCache, TTLCache

from unbraid.adapters.content.bridges import PEOPLE_OF_A_BRIDGE, as_relayed, is_named, sender_of
from unbraid.bot.contract.events import (
    Channel,
    ChannelRemoved,
    Deleted,
    Event,
    Posted,
    Revision,
    SpaceRemoved,
    ThreadDeleted,
)

_MAX_SENDERS = 10_000
_MAX_HELD = 5_000
_HELD_SECONDS = 24 * 3600


@dataclass(slots=True)
class _Sender:
    """A bot or webhook in one channel.

    Attributes:
        aliases: The first authors that it posted as.
        people: The first people that it spoke for, by an alias or by a prefix.
        has_held: Whether any of its messages are held.
    """

    aliases: set[str] = field(default_factory=set)
    people: set[str] = field(default_factory=set)
    has_held: bool = False


class LiveBridges:
    """Gives relayed messages to their people.

    Until a second person speaks through a bridge, the first one's messages pass as a bot's. They
    are held for a day, and are sent again as the person's when that happens.
    """

    def __init__(self, named: Collection[str] = ()) -> None:
        self._named = named
        self._senders: LRUCache[tuple[Channel, str], _Sender] = LRUCache(_MAX_SENDERS)
        # By channel, sender and message id.
        self._held: TTLCache[tuple[Channel, str, str], Revision] = TTLCache(
            _MAX_HELD, _HELD_SECONDS
        )

    async def deliver(self, event: Event, receive: Callable[[Event], Awaitable[None]]) -> None:
        """Pass an event on, and then any earlier messages that it shows to be a person's."""
        if not isinstance(event, Posted):
            self._forget(event)
            await receive(event)
            return
        revision, bridge = self._attribute(event.channel, event.revision)
        await receive(Posted(event.channel, revision))
        if bridge:
            for earlier in self._held_of(event.channel, bridge):
                await receive(Posted(event.channel, earlier))
            # Only now: if the store did not take them, the bridge's next message tries again.
            self._release(event.channel, bridge)

    def revise(self, channel: Channel, page: Sequence[Revision]) -> list[Revision]:
        """A page of history, with the messages that it shows to be a person's."""
        revised: dict[str, Revision] = {}
        for original in page:
            revision, bridge = self._attribute(channel, original)
            revised[revision.message.id] = revision
            if bridge:
                revised |= {held.message.id: held for held in self._held_of(channel, bridge)}
                self._release(channel, bridge)
        return list(revised.values())

    def _attribute(self, channel: Channel, revision: Revision) -> tuple[Revision, str | None]:
        """The revision to store, and its sender if that is a bridge with messages still held."""
        message = revision.message
        named = is_named(message, self._named)
        if not (named or message.bot):
            return revision, None
        sender = self._senders.setdefault((channel, sender_of(message)), _Sender())
        if len(sender.aliases) < PEOPLE_OF_A_BRIDGE and message.author != sender_of(message):
            sender.aliases.add(message.author)
        renames = len(sender.aliases) >= PEOPLE_OF_A_BRIDGE
        relayed = as_relayed(message, self._named, renames=renames)
        if relayed is None:
            return revision, None
        # The latest edit wins in the store, so this replaces the same words stored as a bot's.
        edited = (revision.edited or message.time) + timedelta(microseconds=1)
        as_person = Revision(relayed.message, edited)
        if named:
            return as_person, None

        if len(sender.people) < PEOPLE_OF_A_BRIDGE:
            sender.people.add(relayed.message.author)
        if len(sender.people) >= PEOPLE_OF_A_BRIDGE:
            return as_person, relayed.sender if sender.has_held else None
        key = (channel, relayed.sender, message.id)
        held = self._held.get(key)
        if held is None or held.edited is None or held.edited <= edited:
            self._held[key] = as_person
        sender.has_held = True
        return revision, None

    def _held_of(self, channel: Channel, sender: str) -> list[Revision]:
        held = [self._held.get(key) for key in list(self._held) if key[:2] == (channel, sender)]
        return [revision for revision in held if revision]

    def _release(self, channel: Channel, sender: str) -> None:
        for revision in self._held_of(channel, sender):
            self._held.pop((channel, sender, revision.message.id), None)
        self._senders.get((channel, sender), _Sender()).has_held = False

    def _forget(self, event: Event) -> None:
        """Words that leave the store leave this too."""
        if not isinstance(event, Deleted | ThreadDeleted | ChannelRemoved | SpaceRemoved):
            return
        for key in list(self._held):
            held = self._held.get(key)
            if held and _removes(event, key[0], held):
                self._held.pop(key, None)


def _removes(
    event: Deleted | ThreadDeleted | ChannelRemoved | SpaceRemoved, channel: Channel, held: Revision
) -> bool:
    if isinstance(event, SpaceRemoved):
        return channel.space == event.space
    if channel != event.channel:
        return False
    if isinstance(event, Deleted):
        return held.message.id in event.ids
    if isinstance(event, ThreadDeleted):
        return held.message.thread == event.thread
    return True
