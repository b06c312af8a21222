"""Who may read, post in and manage a Slack channel."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress

from unbraid.adapters.slack.directory import Directory, is_public
from unbraid.adapters.slack.people import FEW
from unbraid.adapters.slack_markup import Record
from unbraid.bot.contract.platform import Standing

_SHARED = ("is_shared", "is_ext_shared", "is_org_shared")


class Access:
    """The rules of one workspace. What Slack will not tell counts as no."""

    def __init__(self, directory: Directory, *, has_groups: bool) -> None:
        self._directory = directory
        self._people = directory.people
        self._has_groups = has_groups

    async def can_read(self, channel: str, user: str) -> bool:
        """A public channel is open to full members. Guests and outsiders must be in it."""
        found = await self._directory.channel(channel)
        if not found:
            return False
        if is_public(found) and (await self._people.current(user)).is_full_member:
            return True
        return bool(await self._joined_among([channel], user))

    async def readable_among(self, channels: Sequence[str], user: str) -> set[str]:
        """The same rule, at a cost that does not grow with the channels."""
        if len(channels) == 1:
            return set(channels) if await self.can_read(channels[0], user) else set()
        readable = await self._joined_among(channels, user)
        others = set(channels) - readable
        if others and (await self._people.current(user)).is_full_member:
            known = await self._directory.joined_channels()
            readable |= {channel for channel in others if is_public(known.get(channel, {}))}
        return readable

    async def _joined_among(self, channels: Sequence[str], user: str) -> set[str]:
        joined = await self._directory.channels_of(user) if channels else frozenset()
        if joined is not None:
            return set(channels) & joined
        return {channel for channel in channels if user in await self._directory.members(channel)}

    async def can_post(self, channel: str, user: str, *, in_thread: bool) -> bool:
        """Posts and replies have a rule each. `is_read_only` is about the bot, not the person."""
        if not await self.can_read(channel, user):
            return False
        found = await self._directory.channel(channel)
        if found.get("is_archived"):
            return False
        properties = found.get("properties") or {}
        rule = properties.get("threads_restricted_to" if in_thread else "posting_restricted_to")
        return not rule or await self._rule_allows(rule, user)

    async def _rule_allows(self, rule: Record, user: str) -> bool:
        person = await self._people.current(user)
        # Slack explains no type. `ra` is read as everyone, restricted accounts included.
        types = {"ra", "regular"} if person.is_full_member else {"ra"}
        if user in (rule.get("user") or ()) or types & set(rule.get("type") or ()):
            return True
        for group in rule.get("subteam") or ():
            if user in await self._directory.group(group):
                return True
        # Whatever the rule, Slack lets the workspace's admins post.
        return person.is_admin

    async def can_manage(self, channel: str, user: str) -> bool:
        """Its creator and the workspace's admins can, if they can read it."""
        if not await self.can_read(channel, user):
            return False
        found = await self._directory.channel(channel)
        return found.get("creator") == user or (await self._people.current(user)).is_admin

    async def groups(self) -> list[Record]:
        """The user groups, if the app may list them."""
        return await self._directory.groups() if self._has_groups else []

    async def standings(
        self, channel: str, users: Collection[str], patience: float | None
    ) -> dict[str, Standing]:
        """Of those who are known in time."""
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                await self._people.look_up(users)
        creator = await self._directory.creator(channel)
        groups_of = defaultdict(set)
        for group in await self.groups():
            for user in group.get("users") or ():
                groups_of[user].add(group["id"])
        standings = {}
        for user, person in self._people.known(users).items():
            if person.name:
                manages = person.is_admin or user == creator
                groups = frozenset(groups_of[user])
                standings[user] = Standing(person.name, person.is_bot, manages, groups)
        return standings

    async def sources_within(self, target: str, sources: Sequence[str]) -> set[str]:
        """Those that all who can read the target can read."""
        there = await self._directory.channel(target)
        # The other side of a shared channel decides for itself who reads it.
        if not there or any(there.get(flag) for flag in _SHARED):
            return set()
        readers = await self._directory.members(target)
        if not readers:
            return set()
        within = set()
        guests: set[str] | None = None  # Of the readers, once all of them are looked up.
        for source in sources:
            here = await self._directory.channel(source)
            if not here or (is_public(there) and not is_public(here)):
                continue
            outside = set(guests if is_public(here) and guests is not None else readers)
            if outside:
                outside -= await self._directory.members(source)
            if is_public(here) and guests is None:
                if len(outside) > FEW:
                    guests = await self._people.guests_among(readers)
                    outside &= guests
                else:
                    outside = await self._people.guests_among(outside)
            if not outside:
                within.add(source)
        return within
