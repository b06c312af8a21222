"""Whether one channel's readers can all read another, from roles and overwrites alone. Pure.

Without the members intent nobody's roles are known, so the answer must hold for every set of roles. Only a few
bits of a role matter, and a set of roles acts as their union: there are at most a few thousand cases to try.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import discord

_ADMINISTRATOR = discord.Permissions(administrator=True).value
_VIEW = discord.Permissions(view_channel=True).value
_READ = discord.Permissions(view_channel=True, read_message_history=True).value


class Grant(NamedTuple):
    """What a role or a person is given: in the server, and by each channel's overwrite."""

    server: int = 0
    target_allow: int = 0
    target_deny: int = 0
    source_allow: int = 0
    source_deny: int = 0

    def union(self, other: "Grant") -> "Grant":
        return Grant(
            *((a | b) & (_READ | _ADMINISTRATOR) for a, b in zip(self, other, strict=True))
        )


@dataclass(frozen=True, slots=True)
class Audiences:
    """The grants that bear on two channels, by the id of each role and of each person with an overwrite."""

    everyone: Grant
    roles: dict[int, Grant]
    people: dict[int, Grant]

    @classmethod
    def of(cls, target: discord.TextChannel, source: discord.TextChannel) -> "Audiences":
        """Read the grants of two channels of one server, leaving out the bot's own."""
        guild = source.guild
        there, here = (
            {who.id: o.pair() for who, o in channel.overwrites.items()}
            for channel in (target, source)
        )

        def grant(id_: int, server: int = 0) -> Grant:
            nothing = (discord.Permissions.none(),) * 2
            return Grant(
                server,
                *(bits.value for bits in (*there.get(id_, nothing), *here.get(id_, nothing))),
            )

        roles = {role.id: grant(role.id, role.permissions.value) for role in guild.roles}
        people = {
            id_: grant(id_) for id_ in (there.keys() | here.keys()) - roles.keys() - {guild.me.id}
        }
        everyone = roles.pop(guild.id)
        if guild.self_role:
            del roles[guild.self_role.id]
        return cls(everyone, roles, people)

    def in_doubt(self) -> list[int] | None:
        """None if some set of roles reads more of the target. Otherwise the people for whom one might."""
        unions = {Grant()}
        for role in {Grant().union(role) for role in self.roles.values()}:
            unions |= {union.union(role) for union in unions}
        if any(self._leaks(union, Grant()) for union in unions):
            return None
        doubtful = {
            own
            for own in set(self.people.values())
            if any(self._leaks(union, own) for union in unions)
        }
        return [id_ for id_, own in self.people.items() if own in doubtful]

    def leaks_to(self, person: int, roles: Iterable[int]) -> bool:
        """Whether a person with these roles reads more of the target than of the source."""
        union = reduce(
            Grant.union, (self.roles[role] for role in roles if role in self.roles), Grant()
        )
        return self._leaks(union, self.people[person])

    def _leaks(self, roles: Grant, own: Grant) -> bool:
        target = source = self.everyone.server | roles.server
        if target & _ADMINISTRATOR:
            return False
        for layer in (self.everyone, roles, own):
            target = target & ~layer.target_deny | layer.target_allow
            source = source & ~layer.source_deny | layer.source_allow
        return bool(target & _VIEW and target & _READ & ~source)
