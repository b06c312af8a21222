"""Buttons that post in public: "Share to channel" and "Make a thread"."""

import asyncio
from dataclasses import replace

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, button
from unbraid.bot.commands.errors import DeclinedError, no_longer_works
from unbraid.bot.commands.handlers.opening import current_item
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import Button, Section, View, line, notice
from unbraid.bot.store import posts
from unbraid.bot.store.posts import Post, post_key
from unbraid.bot.views.pages import page_for

_WAIT_SECONDS = 30
_SHARED = "Shared to the channel."


@button("share", access=Access.VIEW | Access.POST_HERE)
async def share_list(context: RequestContext, action: Action) -> View:
    """Each kind of page says what of it may be shared."""
    query = page_for(action.origin).shared_as if action.origin else None
    if action.origin is None or query is None:
        raise no_longer_works()
    back = Action.showing(action.origin, action.channel)
    target, forum_post = context.request.channel, context.request.forum_post
    what = (query.kind, query.since, query.until, query.offset, query.message, query.parent)
    post = Post(
        post_key(context.channel, "share", forum_post or target.id, *what),
        query,
        target.id,
        now(),
        forum_post,
    )
    return await _publish(context, post, _SHARED, back)


@button("post", access=Access.VIEW | Access.POST_HERE)
async def share_conversation(context: RequestContext, action: Action) -> View:
    """A second click posts nothing, unless the conversation has grown."""
    opened = await current_item(context, action.message)
    target, forum_post = context.request.channel, context.request.forum_post
    offset = int(action.argument) if action.argument.isdecimal() else 0
    latest = opened.conversation.messages[-1]
    key = post_key(
        context.channel, "share", forum_post or target.id, opened.listed.id, offset, latest.id
    )
    query = Query("conversation", until=now(), offset=offset, message=opened.listed.id)
    post = Post(key, query, target.id, now(), forum_post)
    return await _publish(context, post, _SHARED, replace(action, verb="open"))


@button("thread", access=Access.VIEW | Access.WRITE_IN_THREAD)
async def preview_thread(context: RequestContext, action: Action) -> View:
    """Show what would be posted, and under which message. Nothing is posted yet."""
    opened = replace(await current_item(context, action.message), origin=action.origin)
    opening = opened.quoted.opening
    place = "in the thread of" if opening.thread else "in a thread under"
    said = context.presenter.builder().said(
        context.channel, opening, 160, opened.quoted.item.opening.text
    )
    lead = Section((line(f"This will be posted for everyone, {place} ", *said),), minor=True)
    buttons = (
        Button("Post it", str(opened.action("hang", opening.id))),
        Button("Cancel", str(opened.action("open"))),
    )
    summary = context.presenter.thread(opened).view
    return View("Make a thread (a preview, for you alone)", (lead, *summary.sections), (), buttons)


@button("hang", access=Access.VIEW | Access.WRITE_IN_THREAD)
async def make_thread(context: RequestContext, action: Action) -> View:
    """The thread hangs from the message that was previewed, or is the one that it is in."""
    opened = await current_item(context, action.message)
    by_id = {message.id: message for message in opened.own_messages}
    if action.message not in by_id:
        raise DeclinedError("That message was deleted.")
    channel, opening = context.channel, by_id[action.message]
    back = replace(action, verb="open")
    for message_id in by_id:  # Its opening may have moved since a thread was made.
        earlier = await posts.read_post(
            context.store, channel, post_key(channel, "thread", message_id)
        )
        if earlier and not earlier.problem:
            return _with_way_back("That was already posted.", back)
    query = Query("thread", until=now(), message=opening.id)
    key = post_key(channel, "thread", opening.id)
    post = Post(key, query, channel.id, now(), thread=opening.thread)
    return await _publish(context, post, "The item now has a thread, with its summary.", back)


async def _publish(context: RequestContext, post: Post, done: str, back: Action) -> View:
    """Queue a post, and say what became of it."""
    if not await posts.enqueue(context.store, context.channel, post):
        return _with_way_back("That was already posted.", back)
    for _ in range(_WAIT_SECONDS * 10):
        await asyncio.sleep(0.1)
        current = await posts.read_post(context.store, context.channel, post.key)
        if current is None:
            return _with_way_back("There is nothing left to post.", back)
        if current.id or current.problem:
            return _with_way_back(current.problem or done, back)
    slow = "The platform is slow to take the post. Unbraid keeps trying for ten minutes."
    return _with_way_back(slow, back)


def _with_way_back(text: str, back: Action) -> View:
    return replace(notice(text), buttons=(Button("Back", str(back)),))
