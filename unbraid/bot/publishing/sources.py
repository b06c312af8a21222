"""Which channels a post may draw on. That is decided again at each sending and each correction."""

from collections.abc import Sequence

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.platform import Platform, PlatformError, RefusedError
from unbraid.bot.reach import find_reach, followed_among
from unbraid.bot.store import Store
from unbraid.bot.store.posts import Post
from unbraid.bot.views.pages import page_for

AUDIENCE_REFUSAL = (
    "Unbraid cannot be sure that everyone in that channel can read this one, "
    "so it posts nothing there."
)


def planned_sources(owner: Channel, post: Post) -> list[Channel]:
    """The post's own channel, unless it is a personal digest, and then the others."""
    others = [Channel(owner.space, channel_id) for channel_id in post.also]
    return others if owner == owner.space.outbox else [owner, *others]


async def personal_sources(store: Store, platform: Platform, inbox: Channel) -> tuple[str, ...]:
    """The ids of the channels that the recipient of a personal digest follows."""
    person = inbox.recipient or ""
    reach = await find_reach(store, platform, inbox.space, person)
    if not reach.is_complete:
        raise PlatformError("the recipient's access could not be checked")
    followed = await followed_among(store, platform, reach.channels, person)
    return tuple(channel.id for channel in followed)


async def allowed_sources(platform: Platform, owner: Channel, post: Post) -> list[Channel]:
    """Those that all who can read the post can read. None are, unless its own channel is.

    Even a correction could bring new words to people who may no longer read them.
    """
    planned = planned_sources(owner, post)
    allowed = await showable(platform, post, planned)
    if len(allowed) < len(planned) and page_for(post.query).needs_all_sources:
        return []
    if owner in planned and owner not in allowed:
        if post.id:
            return []
        raise RefusedError(AUDIENCE_REFUSAL)
    return allowed


async def showable(platform: Platform, post: Post, sources: Sequence[Channel]) -> list[Channel]:
    """Those of a space's channels that all who will see a post can read, in the same order."""
    if not sources:
        return []
    target = Channel(sources[0].space, post.target)
    if person := post.only_for or target.recipient:
        allowed = await platform.readable_among(sources, person)
    else:
        others = [source for source in sources if source != target]
        allowed = [target, *await platform.sources_within(target, others)] if others else [target]
    return [source for source in sources if source in allowed]
