"""Buttons that post in public: "Share to channel" and "Make a thread"."""

import asyncio
from dataclasses import astuple, replace

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, button
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.commands.handlers.asking import catch_up_start
from unbraid.bot.commands.handlers.correcting import opened_by_reader
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import Button, View, notice
from unbraid.bot.store import posts
from unbraid.bot.store.posts import Post, post_key

_WAIT_SECONDS = 30


@button("share", access=Access.VIEW | Access.POST_HERE)
async def share_list(context: RequestContext, action: Action) -> View:
    """Of a catch-up, only the channel's own conversations are shared, and nothing personal."""
    channel = context.channel
    if (query := action.origin) is None:
        raise DeclinedError("That button no longer works.")
    if query.kind in ("catchup", "recap"):
        query = Query("list", await catch_up_start(context, channel, query), query.until)
    target = context.request.channel
    post = Post(post_key(channel, "share", target.id, *astuple(query)), query, target.id, now())
    return _with_way_back(
        await _publish(context, channel, post, "Shared to the channel."),
        replace(action, verb="page"),
    )


@button("post", access=Access.VIEW | Access.POST_HERE)
async def share_conversation(context: RequestContext, action: Action) -> View:
    """A second click posts nothing, unless the conversation has grown."""
    channel = context.channel
    entry, target = (
        (await opened_by_reader(context, channel, action.message)).entry,
        context.request.channel,
    )
    offset = int(action.argument) if action.argument.isdecimal() else 0
    key = post_key(
        channel, "share", target.id, entry.anchor, offset, entry.conversation.messages[-1].id
    )
    post = Post(
        key,
        Query("conversation", until=now(), offset=offset, message=entry.anchor),
        target.id,
        now(),
    )
    return _with_way_back(
        await _publish(context, channel, post, "Shared to the channel."),
        replace(action, verb="open"),
    )


@button("thread", access=Access.VIEW | Access.WRITE)
async def make_thread(context: RequestContext, action: Action) -> View:
    """The thread hangs from the conversation's opener, or is the one that the opener is in."""
    channel = context.channel
    opener = (await opened_by_reader(context, channel, action.message)).entry.conversation.messages[
        0
    ]
    query = Query("thread", until=now(), message=opener.id)
    post = Post(
        post_key(channel, "thread", opener.id), query, channel.id, now(), thread=opener.thread
    )
    done = "The conversation now has a thread, with its summary."
    return _with_way_back(
        await _publish(context, channel, post, done), replace(action, verb="open")
    )


def _with_way_back(text: str, action: Action) -> View:
    return replace(notice(text), buttons=(Button("Back", str(action)),))


async def _publish(context: RequestContext, source: Channel, post: Post, done: str) -> str:
    """Queue a post, and say what became of it."""
    if not await posts.enqueue(context.store, source, post):
        return "That was already posted."
    for _ in range(_WAIT_SECONDS * 10):
        await asyncio.sleep(0.1)
        current = await posts.read_post(context.store, source, post.key)
        if current is None:
            return "There is nothing left to post."
        if current.id or current.problem:
            return current.problem or done
    return "The platform is slow to take the post. Unbraid keeps trying for ten minutes."
