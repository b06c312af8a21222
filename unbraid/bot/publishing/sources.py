"""Which channels a post may draw on. That is decided again at each sending and each correction."""

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.platform import Platform, PlatformError, RefusedError
from unbraid.bot.reach import find_reach, followed_among
from unbraid.bot.store import Store
from unbraid.bot.store.posts import Post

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
    platform.forget_access()
    reach = await find_reach(store, platform, inbox.space, person)
    if not reach.is_complete:
        raise PlatformError("the recipient's access could not be checked")
    followed = await followed_among(store, platform, reach.channels, person)
    return tuple(channel.id for channel in followed)


async def allowed_sources(platform: Platform, owner: Channel, post: Post) -> list[Channel]:
    """Those that all who can read the post can read. None are, unless its own channel is.

    Even a correction could bring new words to people who may no longer read them.
    """
    if post.only_for or Channel(owner.space, post.target).recipient:
        platform.forget_access()
    allowed = []
    for source in planned_sources(owner, post):
        if await may_show(platform, post, source):
            allowed.append(source)
        elif post.query.kind == "suggestion" or (source == owner and post.id):
            return []
        elif source == owner:
            raise RefusedError(AUDIENCE_REFUSAL)
    return allowed


async def may_show(platform: Platform, post: Post, source: Channel) -> bool:
    """Whether all who will see a post can read a channel."""
    target = Channel(source.space, post.target)
    if person := post.only_for or target.recipient:
        return await platform.can_read(source, person)
    return target == source or await platform.audience_within(target, source)
