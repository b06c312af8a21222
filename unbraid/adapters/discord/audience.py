"""Whether one channel's readers can all read another, from roles and overwrites.

Without the members intent nobody's roles are known, so the answer must hold for every set of
roles. Only a few bits of a role matter, and a set of roles acts as their union: there are at most
a few thousand cases to try.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import discord

from unbraid.adapters.discord.application import ReadChannel

_ADMINISTRATOR = discord.Permissions(administrator=True).value
_VIEW = discord.Permissions(view_channel=True).value
_READ = discord.Permissions(view_channel=True, read_message_history=True).value


async def is_within(target: ReadChannel, source: ReadChannel) -> bool:
    """Only the people whose own overwrites leave a doubt are looked up."""
    if source.nsfw and not target.nsfw:
        return False
    audiences = Audiences.of(target, source)
    doubtful = audiences.in_doubt()
    if doubtful is None:
        return False
    for person in set(doubtful) - {source.guild.owner_id}:
        with suppress(discord.NotFound):
            member = await source.guild.fetch_member(person)
            if audiences.leaks_to(person, [role.id for role in member.roles]):
                return False
    return True


class Grant(NamedTuple):
    """What a role or a person is given: in the server, and by each channel's overwrite."""

    server: int = 0
    target_allow: int = 0
    target_deny: int = 0
    source_allow: int = 0
    source_deny: int = 0

    def union(self, other: "Grant") -> "Grant":
        pairs = zip(self, other, strict=True)
        return Grant(*[(ours | theirs) & (_READ | _ADMINISTRATOR) for ours, theirs in pairs])


@dataclass(frozen=True, slots=True)
class Audiences:
    """The grants that bear on two channels, by the id of each role or person with one."""

    everyone: Grant
    roles: dict[int, Grant]
    people: dict[int, Grant]

    @classmethod
    def of(cls, target: ReadChannel, source: ReadChannel) -> "Audiences":
        """Read the grants of two channels of one server, leaving out the bot's own."""
        guild = source.guild
        there, here = _overwrites(target), _overwrites(source)

        def grant(id_: int, server: int = 0) -> Grant:
            return Grant(server, *there.get(id_, (0, 0)), *here.get(id_, (0, 0)))

        roles = {role.id: grant(role.id, role.permissions.value) for role in guild.roles}
        person_ids = (there.keys() | here.keys()) - roles.keys() - {guild.me.id}
        people = {id_: grant(id_) for id_ in person_ids}
        everyone = roles.pop(guild.id)
        if guild.self_role:
            del roles[guild.self_role.id]
        return cls(everyone, roles, people)

    def in_doubt(self) -> list[int] | None:
        """None if some set of roles reads more of the target. Else the people who might."""
        unions = {Grant()}
        for role in {Grant().union(role) for role in self.roles.values()}:
            unions |= {union.union(role) for union in unions}
        if any(self._leaks(union, Grant()) for union in unions):
            return None
        doubtful = set()
        for own in set(self.people.values()):
            if any(self._leaks(union, own) for union in unions):
                doubtful.add(own)
        return [id_ for id_, own in self.people.items() if own in doubtful]

    def leaks_to(self, person: int, roles: Iterable[int]) -> bool:
        """Whether a person with these roles reads more of the target than of the source."""
        union = Grant()
        for role in roles:
            union = union.union(self.roles.get(role, Grant()))
        return self._leaks(union, self.people[person])

    def _leaks(self, roles: Grant, own: Grant) -> bool:
        target = source = self.everyone.server | roles.server
        if target & _ADMINISTRATOR:
            return False
        for layer in (self.everyone, roles, own):
            target = target & ~layer.target_deny | layer.target_allow
            source = source & ~layer.source_deny | layer.source_allow
        return bool(target & _VIEW and target & _READ & ~source)


def _overwrites(channel: ReadChannel) -> dict[int, tuple[int, int]]:
    """What a channel allows and denies, by the id of each role or person."""
    bits = {}
    for holder, overwrite in channel.overwrites.items():
        allowed, denied = overwrite.pair()
        bits[holder.id] = (allowed.value, denied.value)
    return bits
