"""What each person has been told, and is yet to be told."""

from unbraid.bot.contract.events import Channel, Space
from unbraid.bot.store.connection import Store
from unbraid.bot.store.keys import key

# Longer than a platform goes on repeating an event.
_MENTION_SECONDS = 3600


async def claim_welcome(store: Store, space: Space, person: str) -> bool:
    """True for the first caller only."""
    return bool(await store.call("SADD", key(space, "welcomed"), person))


async def release_welcome(store: Store, space: Space, person: str) -> None:
    """Note that the welcome did not arrive."""
    await store.call("SREM", key(space, "welcomed"), person)


async def claim_mention(store: Store, channel: Channel, message_id: str) -> bool:
    """True for the first caller only."""
    name = key(channel.space, "mentioned", f"{channel.id}.{message_id}")
    return bool(await store.call("SET", name, 1, "NX", "EX", _MENTION_SECONDS))


async def leave_notice(store: Store, space: Space, person: str, text: str) -> None:
    """Keep the bot's own words for the person's next request."""
    await store.call("HSET", key(space, "notices"), person, text)


async def read_notice(store: Store, space: Space, person: str) -> str | None:
    """What is waiting for a person."""
    text: bytes | None = await store.call("HGET", key(space, "notices"), person)
    return text.decode() if text else None


async def drop_notice(store: Store, space: Space, person: str) -> None:
    """Note that it was shown."""
    await store.call("HDEL", key(space, "notices"), person)
