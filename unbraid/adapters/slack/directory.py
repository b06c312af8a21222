"""What Slack says of a workspace's people, groups and channels, cached."""

from collections.abc import Iterable
from contextlib import suppress

from async_lru import alru_cache

from unbraid.adapters.slack import translate
from unbraid.adapters.slack.api import Api
from unbraid.adapters.slack_markup import Record
from unbraid.bot.contract.platform import PlatformError, RefusedError

# Beyond this many look-ups, one listing is kinder to the rate limits.
FEW = 10
_FACT_SECONDS = 30
_NAME_SECONDS = 3600
_MAX_PEOPLE = 50_000


class Directory:
    """Names are kept for an hour, and facts that decide access until the next request.

    What Slack refuses to tell is empty.
    """

    def __init__(self, api: Api) -> None:
        self._api = api
        self._name = alru_cache(_MAX_PEOPLE, ttl=_NAME_SECONDS)(self._ask_name)
        self._all_names = alru_cache(1, ttl=_NAME_SECONDS)(self._list_names)
        self._is_bot = alru_cache(1000, ttl=_NAME_SECONDS)(self._ask_is_bot)
        self.inbox = alru_cache(1000)(self._open_inbox)
        self.person = alru_cache(1000, ttl=_FACT_SECONDS)(self._ask_person)
        self.members = alru_cache(200, ttl=_FACT_SECONDS)(self._ask_members)
        self.group = alru_cache(200, ttl=_FACT_SECONDS)(self._ask_group)
        self._one_channel = alru_cache(FEW, ttl=_FACT_SECONDS)(self._ask_channel)
        self._all_channels = alru_cache(1, ttl=_FACT_SECONDS)(self.joined_channels)

    def forget_access(self) -> None:
        """Make the next checks ask Slack."""
        for cache in (self.person, self.members, self.group, self._one_channel, self._all_channels):
            cache.cache_clear()

    async def names(self, ids: Iterable[str]) -> dict[str, str]:
        """The names of people and public channels."""
        wanted = set(ids)
        unknown = [id_ for id_ in wanted if not self._name.cache_contains(id_)]
        listed = {}
        if len(unknown) > FEW or (unknown and self._all_names.cache_contains()):
            listed = await self._all_names()
        return {id_: listed.get(id_) or await self._name(id_) for id_ in wanted}

    async def are_bots(self, users: Iterable[str]) -> dict[str, bool]:
        """Whether each user is a bot, for those of whom Slack says."""
        answers = {user: await self._is_bot(user) for user in users}
        return {user: answer for user, answer in answers.items() if answer is not None}

    async def channel(self, channel: str) -> Record:
        """A conversation object."""
        many_were_asked = self._one_channel.cache_info().currsize >= FEW
        if many_were_asked and not self._one_channel.cache_contains(channel):
            listed = await self._all_channels()
            if channel in listed:
                return listed[channel]
        return await self._one_channel(channel)

    async def joined_channels(self) -> dict[str, Record]:
        """The channels that the bot is in now, by id."""
        pages = self._api.pages(
            self._api.web.users_conversations,
            "channels",
            types="public_channel,private_channel",
            exclude_archived=True,
        )
        return {channel["id"]: channel async for page in pages for channel in page}

    async def everybody(self) -> list[Record]:
        """Every user object, as it is now."""
        pages = self._api.pages(self._api.web.users_list, "members")
        return [person async for page in pages for person in page]

    async def _open_inbox(self, user: str) -> str:
        """The id of the bot's direct messages with a person, which never changes."""
        answer = await self._api.read(self._api.web.conversations_open, users=user)
        return str(answer["channel"]["id"])

    async def _ask_person(self, user: str) -> Record:
        with suppress(RefusedError):
            answer = await self._api.read(self._api.web.users_info, user=user)
            return dict(answer["user"])
        return {}

    async def _ask_is_bot(self, user: str) -> bool | None:
        person = await self.person(user)
        return bool(person.get("is_bot")) if person else None

    async def _ask_channel(self, channel: str) -> Record:
        with suppress(RefusedError):
            answer = await self._api.read(self._api.web.conversations_info, channel=channel)
            return dict(answer["channel"])
        return {}

    async def _ask_members(self, channel: str) -> frozenset[str]:
        pages = self._api.pages(self._api.web.conversations_members, "members", channel=channel)
        with suppress(RefusedError):
            return frozenset([user async for page in pages for user in page])
        return frozenset()

    async def _ask_group(self, group: str) -> frozenset[str]:
        with suppress(RefusedError):
            answer = await self._api.read(self._api.web.usergroups_users_list, usergroup=group)
            return frozenset(answer["users"])
        return frozenset()

    async def _ask_name(self, id_: str) -> str:
        if id_[0] in "UW":
            person = await self.person(id_)
            return translate.display_name(person) if person else ""
        # Slack hides a private channel's name from those outside it, and so must a summary.
        channel = await self.channel(id_)
        return str(channel.get("name", "")) if is_public(channel) else ""

    async def _list_names(self) -> dict[str, str]:
        """Whoever this misses is looked up alone."""
        names = {}
        with suppress(PlatformError):
            async for page in self._api.pages(self._api.web.users_list, "members"):
                for person in page:
                    names[person["id"]] = translate.display_name(person)
                if len(names) >= _MAX_PEOPLE:
                    break
        return names


def is_public(channel: Record) -> bool:
    """Whether a conversation object is that of a public channel."""
    is_direct = channel.get("is_im") or channel.get("is_mpim")
    return channel.get("is_private") is False and not is_direct
