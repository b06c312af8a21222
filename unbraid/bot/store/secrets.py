"""Taking back the secrets that an earlier release's masking let through.

Items hold only offsets, and titles are masked as they are shown. What is left is what a language
model wrote, and the public posts.
"""

import json

from unbraid.bot.contract.events import Channel
from unbraid.bot.store import queue, scripts
from unbraid.bot.store.connection import Store
from unbraid.bot.store.ingest import chunks
from unbraid.bot.store.keys import key
from unbraid.bot.store.records import unpack_message
from unbraid.core.masking import mask_secrets


async def take_back_secrets(store: Store, channel: Channel) -> None:
    """Drop the reviews that saw a message with a secret, and correct the posts that quote one."""
    leaky = []
    async for record in store.scan(key(channel, "messages")):
        message = unpack_message(json.loads(record))
        said = f"{message.title or ''}\n{message.text}"
        if mask_secrets(said) != said:
            leaky.append(message.id)
    for ids in chunks(leaky, 100):
        flags = await scripts.run(store, "take_back_secrets", channel, *ids)
        await queue.announce(store, {channel: queue.Backlog(*flags)})
