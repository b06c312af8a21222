"""Who is who in a workspace, and who can read what."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import partial

from unbraid.adapters.recent import Recent
from unbraid.adapters.slack import translate
from unbraid.adapters.slack.api import Api
from unbraid.adapters.slack_markup import Record
from unbraid.bot.contract.platform import PlatformError, RefusedError

# Beyond this many look-ups, one listing is kinder to the rate limits.
_FEW = 10
_FACT_SECONDS = 30
_NAME_SECONDS = 3600
_MAX_PEOPLE = 50_000


class Directory:
    """Names are kept for an hour. Facts that decide access are kept only from one request to the next."""

    def __init__(self, api: Api, identity: translate.Identity) -> None:
        self._api, self._identity = api, identity
        self._names: Recent[str, str] = Recent(size=_MAX_PEOPLE, seconds=_NAME_SECONDS)
        self._listed_names: Recent[None, bool] = Recent(size=1, seconds=_NAME_SECONDS)
        self._people: Recent[str, Record] = Recent(size=1000, seconds=_FACT_SECONDS)
        self._channels: Recent[str, Record] = Recent(size=_FEW, seconds=_FACT_SECONDS)
        self._listed_channels: Recent[None, dict[str, Record]] = Recent(
            size=1, seconds=_FACT_SECONDS
        )
        self._members: Recent[str, frozenset[str]] = Recent(size=200, seconds=_FACT_SECONDS)

    def forget_access(self) -> None:
        """Make the next checks ask Slack."""
        for facts in (self._people, self._channels, self._listed_channels, self._members):
            facts.clear()

    async def names(self, ids: Iterable[str]) -> dict[str, str]:
        """The names of people and public channels. Those that Slack will not give are empty."""
        wanted = set(ids)
        if sum(self._names.get(id_) is None for id_ in wanted) > _FEW:
            await self._listed_names.fetch(None, self._list_names)
        return {id_: await self._names.fetch(id_, partial(self._ask_name, id_)) for id_ in wanted}

    async def person(self, user: str) -> Record:
        """A user object, or an empty one if Slack will not give it."""

        async def ask() -> Record:
            with suppress(RefusedError):
                return dict((await self._api.read(self._api.web.users_info, user=user))["user"])
            return {}

        return await self._people.fetch(user, ask)

    async def joined_channels(self) -> dict[str, Record]:
        """The channels that the bot is in, by id."""
        kinds = "public_channel,private_channel"
        pages = self._api.pages(
            self._api.web.users_conversations, "channels", types=kinds, exclude_archived=True
        )
        return {channel["id"]: channel async for page in pages for channel in page}

    async def can_read(self, channel: str, user: str) -> bool:
        """A public channel is open to the workspace's full members. Guests and outsiders must be in it."""
        if not (found := await self._channel(channel)):
            return False
        if _is_public(found) and self._is_full_member(await self.person(user)):
            return True
        return user in await self._members_of(channel)

    async def can_post(self, channel: str, user: str) -> bool:
        if not await self.can_read(channel, user):
            return False
        found = await self._channel(channel)
        if found.get("is_archived") or found.get("is_read_only"):
            return False
        limits = (found.get("properties") or {}).get("posting_restricted_to")
        return (
            not limits or user in (limits.get("user") or ()) or _is_admin(await self.person(user))
        )

    async def can_manage(self, channel: str, user: str) -> bool:
        if not await self.can_read(channel, user):
            return False
        return (await self._channel(channel)).get("creator") == user or _is_admin(
            await self.person(user)
        )

    async def audience_within(self, target: str, source: str) -> bool:
        self.forget_access()
        there, here = await self._channel(target), await self._channel(source)
        # The other side of a shared channel decides for itself who reads it.
        if (
            not there
            or not here
            or any(there.get(key) for key in ("is_shared", "is_ext_shared", "is_org_shared"))
        ):
            return False
        if _is_public(there) and not _is_public(here):
            return False
        if not (readers := await self._members_of(target)):
            return False
        others = readers - await self._members_of(source)
        return not others or (_is_public(here) and await self._are_full_members(others))

    async def _are_full_members(self, users: Collection[str]) -> bool:
        if len(users) <= _FEW:
            return all([self._is_full_member(await self.person(user)) for user in users])
        pages = self._api.pages(self._api.web.users_list, "members")
        harmless = {
            p["id"]
            async for page in pages
            for p in page
            if p.get("deleted") or self._is_full_member(p)
        }
        return harmless.issuperset(users)

    def _is_full_member(self, person: Record) -> bool:
        space = self._identity.space.id
        teams = (
            person.get("team_id", space),
            *(person.get("enterprise_user") or {}).get("teams", ()),
        )
        limited = any(
            person.get(key)
            for key in ("is_restricted", "is_ultra_restricted", "is_stranger", "deleted")
        )
        return bool(person) and space in teams and not limited

    async def _channel(self, channel: str) -> Record:
        async def ask() -> Record:
            with suppress(RefusedError):
                return dict(
                    (await self._api.read(self._api.web.conversations_info, channel=channel))[
                        "channel"
                    ]
                )
            return {}

        if len(self._channels) >= _FEW and self._channels.get(channel) is None:
            listed = await self._listed_channels.fetch(None, self.joined_channels)
            if channel in listed:
                return listed[channel]
        return await self._channels.fetch(channel, ask)

    async def _members_of(self, channel: str) -> frozenset[str]:
        async def ask() -> frozenset[str]:
            pages = self._api.pages(self._api.web.conversations_members, "members", channel=channel)
            with suppress(RefusedError):
                return frozenset([user async for page in pages for user in page])
            return frozenset()

        return await self._members.fetch(channel, ask)

    async def _ask_name(self, id_: str) -> str:
        if id_[0] in "UW":
            return translate.display_name(person) if (person := await self.person(id_)) else ""
        # Slack hides a private channel's name from those outside it, and so must a summary.
        return str(found.get("name", "")) if _is_public(found := await self._channel(id_)) else ""

    async def _list_names(self) -> bool:
        """Whoever this misses is looked up alone."""
        with suppress(PlatformError):
            async for page in self._api.pages(self._api.web.users_list, "members"):
                for person in page:
                    self._names.put(person["id"], translate.display_name(person))
                if len(self._names) >= _MAX_PEOPLE:
                    break
        return True


def _is_public(channel: Record) -> bool:
    return (
        channel.get("is_private") is False
        and not channel.get("is_im")
        and not channel.get("is_mpim")
    )


def _is_admin(person: Record) -> bool:
    return bool(person.get("is_admin") or person.get("is_owner"))
