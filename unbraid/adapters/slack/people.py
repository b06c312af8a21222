"""What Slack says of a workspace's people: asked one by one for a few, and listed for a crowd."""

import asyncio
import time
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass

from async_lru import alru_cache
from cachetools import TTLCache

from unbraid.adapters.slack import translate
from unbraid.adapters.slack.api import Api
from unbraid.adapters.slack_markup import Record
from unbraid.bot.contract.platform import RefusedError
from unbraid.bot.contract.tasks import Tasks

# Beyond this many look-ups, one listing is kinder to the rate limits.
FEW = 10
FACT_SECONDS = 30
# A large workspace takes minutes to list. After this long, up to a minute's worth of people are
# sooner asked for one by one.
LISTING_SECONDS = 3
_MOST_ONE_BY_ONE = 60
# An event must be acknowledged within three seconds.
_BRIEF_SECONDS = 0.5
_KNOWN_SECONDS = 3600
_MAX_PEOPLE = 200_000
# A listing of more pages than this is too dear to repeat for each post. It then serves for a
# time that grows with its length.
_CHEAP_PAGES = 3
_SECONDS_A_PAGE = 30
_LIMITED = ("is_restricted", "is_ultra_restricted", "is_stranger", "deleted")


@dataclass(frozen=True, slots=True)
class Person:
    """One of whom Slack will not tell has no name, and is nothing."""

    name: str = ""
    timezone: str | None = None
    is_bot: bool = False
    is_admin: bool = False
    is_full_member: bool = False
    is_deleted: bool = False


class People:
    """`current` is kept until the next request, and all else for an hour."""

    def __init__(self, api: Api, team: str) -> None:
        self._api = api
        self._team = team
        self.current = alru_cache(1000, ttl=FACT_SECONDS)(self._ask)
        self._known: TTLCache[str, Person] = TTLCache(_MAX_PEOPLE, _KNOWN_SECONDS)
        self._wanted: Counter[str] = Counter()
        self._listed: dict[str, Person] = {}
        self._listing: asyncio.Task[None] | None = None
        self._listing_serves_until = 0.0
        self._tasks = Tasks()

    async def aclose(self) -> None:
        """Stop any listing."""
        await self._tasks.drain(0)

    def known(self, users: Iterable[str]) -> dict[str, Person]:
        """Those who need no call."""
        return {user: person for user in users if (person := self._known.get(user))}

    async def look_up(
        self, users: Collection[str], listing_seconds: float | None = None
    ) -> dict[str, Person]:
        """All of them. Those whom a listing has not brought in time are asked for one by one."""
        unknown = set(users) - self.known(users).keys()
        # A crowd may also come as many messages at once, each with one new author.
        self._wanted.update(unknown)
        try:
            if unknown and len(self._wanted) > FEW:
                seconds = listing_seconds if len(unknown) > FEW else _BRIEF_SECONDS
                await asyncio.wait([self._list_everybody()], timeout=seconds)
            return {user: self._known.get(user) or await self.current(user) for user in users}
        finally:
            for user in unknown:
                self._wanted[user] -= 1
                if not self._wanted[user]:
                    del self._wanted[user]

    async def guests_among(self, users: Collection[str]) -> set[str]:
        """Those who cannot read a public channel unless they are in it: outsiders count too."""
        listed = {}
        if len(users) > FEW:
            listing = self._list_everybody()
            seconds = LISTING_SECONDS if len(users) <= _MOST_ONE_BY_ONE else None
            if (await asyncio.wait([listing], timeout=seconds))[0]:
                listing.result()
                listed = self._listed
        guests = set()
        for user in users:
            person = listed.get(user) or await self.current(user)
            if not (person.is_full_member or person.is_deleted):
                guests.add(user)
        return guests

    def _list_everybody(self) -> asyncio.Task[None]:
        """The listing that is under way or still serves, or else a new one."""
        listing = self._listing
        if listing is None or (listing.done() and time.monotonic() > self._listing_serves_until):
            self._listing = listing = self._tasks.start(self._list())
        return listing

    async def _list(self) -> None:
        listed, pages = {}, 0
        async for page in self._api.pages(self._api.web.users_list, "members"):
            pages += 1
            for user in page:
                listed[user["id"]] = self._known[user["id"]] = self._person_of(user)
        self._listed = listed
        if pages > _CHEAP_PAGES:
            seconds = min(pages * _SECONDS_A_PAGE, _KNOWN_SECONDS / 2)
            self._listing_serves_until = time.monotonic() + seconds

    async def _ask(self, user: str) -> Person:
        person = Person()
        with suppress(RefusedError):
            answer = await self._api.read(self._api.web.users_info, user=user)
            person = self._person_of(answer["user"])
        self._known[user] = person
        if user in self._listed:
            self._listed[user] = person
        return person

    def _person_of(self, user: Record) -> Person:
        other_teams = (user.get("enterprise_user") or {}).get("teams", ())
        is_ours = self._team in (user.get("team_id", self._team), *other_teams)
        return Person(
            name=translate.display_name(user),
            timezone=user.get("tz"),
            is_bot=bool(user.get("is_bot")),
            is_admin=bool(user.get("is_admin") or user.get("is_owner")),
            is_full_member=is_ours and not any(user.get(flag) for flag in _LIMITED),
            is_deleted=bool(user.get("deleted")),
        )
