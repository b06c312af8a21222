"""Looking for an earlier answer to a new question, among the channels that may be shown there."""

from dataclasses import replace

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.platform import Platform
from unbraid.bot.publishing.sources import showable
from unbraid.bot.store import Store, loading, posts
from unbraid.bot.store.posts import Post
from unbraid.bot.views.search import Scope, Searcher
from unbraid.core.search import question_query, sure_repeat

# The hits whose channels are checked. Later ones could be neither suggested nor a close rival.
_CONSIDERED = 10


async def with_suggestion(
    store: Store, platform: Platform, searcher: Searcher, channel: Channel, post: Post
) -> Post | None:
    """The post with the earlier question that it leads to, or None if it is not to be made."""
    asked = await loading.read_messages(store, channel, [post.query.message])
    if not (question := asked.get(post.query.message)):
        return None
    thread = question.thread if question.in_thread or question.title else None
    post = replace(post, thread=thread, only_for=question.author if platform.can_whisper else "")
    query = question_query(question)
    channels = await platform.channels(channel.space)
    scope = Scope(channels, until=question.time, question=(channel, question.id))
    groups = (await searcher.find(query, scope)).groups[:_CONSIDERED]
    if sure_repeat(query, groups) is None:
        return None
    sources = list({Channel.parse(group.channel) for group in groups})
    allowed = {str(source) for source in await showable(platform, post, sources)}
    repeat = sure_repeat(query, [group for group in groups if group.channel in allowed])
    if repeat is None or repeat.best.item is None:
        return None
    if not await posts.claim_suggestion(store, channel, question.author, post.key):
        return None
    source = Channel.parse(repeat.channel)
    found = replace(post.query, parent=repeat.best.item.opening.message)
    return replace(post, query=found, also=() if source == channel else (source.id,))
