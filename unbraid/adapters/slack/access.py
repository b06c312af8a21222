"""Who may read, post in and manage a Slack channel."""

from collections.abc import Collection

from unbraid.adapters.slack.directory import FEW, Directory, is_public
from unbraid.adapters.slack_markup import Record

_SHARED = ("is_shared", "is_ext_shared", "is_org_shared")
_LIMITED = ("is_restricted", "is_ultra_restricted", "is_stranger", "deleted")


class Access:
    """The rules of one workspace. What Slack will not tell counts as no."""

    def __init__(self, directory: Directory, team: str) -> None:
        self._directory = directory
        self._team = team

    async def can_read(self, channel: str, user: str) -> bool:
        """A public channel is open to full members. Guests and outsiders must be in it."""
        found = await self._directory.channel(channel)
        if not found:
            return False
        if is_public(found) and self._is_full_member(await self._directory.person(user)):
            return True
        return user in await self._directory.members(channel)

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
        person = await self._directory.person(user)
        if user in (rule.get("user") or ()) or self._types_of(person) & set(rule.get("type") or ()):
            return True
        for group in rule.get("subteam") or ():
            if user in await self._directory.group(group):
                return True
        # Whatever the rule, Slack lets the workspace's admins post.
        return _is_admin(person)

    def _types_of(self, person: Record) -> set[str]:
        """Slack explains no type. `ra` is read as everyone, restricted accounts included."""
        if self._is_full_member(person):
            return {"ra", "regular"}
        return {"ra"}

    async def can_manage(self, channel: str, user: str) -> bool:
        """Its creator and the workspace's admins can, if they can read it."""
        if not await self.can_read(channel, user):
            return False
        found = await self._directory.channel(channel)
        return found.get("creator") == user or _is_admin(await self._directory.person(user))

    async def audience_within(self, target: str, source: str) -> bool:
        """Whether all who can read the target can read the source, as things are now."""
        self._directory.forget_access()
        there = await self._directory.channel(target)
        here = await self._directory.channel(source)
        if not there or not here:
            return False
        # The other side of a shared channel decides for itself who reads it.
        if any(there.get(flag) for flag in _SHARED):
            return False
        if is_public(there) and not is_public(here):
            return False
        readers = await self._directory.members(target)
        if not readers:
            return False
        others = readers - await self._directory.members(source)
        return not others or (is_public(here) and await self._are_full_members(others))

    async def _are_full_members(self, users: Collection[str]) -> bool:
        if len(users) <= FEW:
            people = [await self._directory.person(user) for user in users]
            return all(self._is_full_member(person) for person in people)
        harmless = set()
        for person in await self._directory.everybody():
            if person.get("deleted") or self._is_full_member(person):
                harmless.add(person["id"])
        return harmless.issuperset(users)

    def _is_full_member(self, person: Record) -> bool:
        if not person or any(person.get(flag) for flag in _LIMITED):
            return False
        other_teams = (person.get("enterprise_user") or {}).get("teams", ())
        return self._team in (person.get("team_id", self._team), *other_teams)


def _is_admin(person: Record) -> bool:
    return bool(person.get("is_admin") or person.get("is_owner"))
