"""Which threads a reading of history must open. Each costs a call, and most have not changed."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.platform import ThreadOutline
from unbraid.bot.ingest.periods import Period
from unbraid.bot.store import Store, held
from unbraid.core.message import Message

# A tick on a forum's post shows only inside it, so this many of the liveliest are always read.
_LIVELIEST_POSTS = 10


class ThreadChoice:
    """Picks the threads whose outlines differ from the store. An edit leaves no trace in them.

    History is read from `start`, and `thread_of` has each message that is held after it. In the
    period `complete`, no message is missing.

    Attributes:
        skipped: The threads that were not picked.
        relabelled: The held first messages whose title or marks have changed.
    """

    def __init__(
        self,
        store: Store,
        channel: Channel,
        start: datetime,
        thread_of: Mapping[str, str | None],
        complete: Period | None,
    ) -> None:
        self._store = store
        self._channel = channel
        self._start = start
        self._thread_of = thread_of
        self._complete = complete
        self._replies = Counter(thread for id_, thread in thread_of.items() if thread != id_)
        self.skipped: dict[str, ThreadOutline] = {}
        self.relabelled: list[Message] = []

    async def choose(self, outlines: Sequence[ThreadOutline]) -> list[str]:
        """A `ThreadFilter`."""
        ids = [outline.id for outline in outlines]
        firsts = await held.with_reactions(self._store, self._channel, ids)
        liveliest = _liveliest(outline for outline in outlines if outline.latest > self._start)
        chosen = []
        for outline in outlines:
            first = firsts.get(outline.id)
            if first and _is_relabelled(first, outline):
                self.relabelled.append(first)
            if outline.id in liveliest or await self._has_changed(outline, first):
                chosen.append(outline.id)
            else:
                self.skipped[outline.id] = outline
        return chosen

    async def _has_changed(self, outline: ThreadOutline, first: Message | None) -> bool:
        replies = self._replies[outline.id]
        if outline.replies < replies:
            return True
        if outline.latest <= self._start:
            return bool(replies)
        begins, complete = max(self._start, outline.started), self._complete
        if complete and complete.start <= begins and outline.latest <= complete.end:
            return False
        if outline.last not in self._thread_of or (outline.title and not first):
            return True
        if outline.started <= self._start:
            replies = len(await held.replies_in(self._store, self._channel, outline.id))
        return replies != outline.replies


def _liveliest(outlines: Iterable[ThreadOutline]) -> set[str]:
    posts = [outline for outline in outlines if outline.title and not outline.frozen_since]
    posts.sort(key=lambda post: post.latest, reverse=True)
    return {post.id for post in posts[:_LIVELIEST_POSTS]}


def _is_relabelled(first: Message, outline: ThreadOutline) -> bool:
    marks = {each.emoji for each in first.reactions if each.by_manager and not each.person}
    return first.title != outline.title or marks != {mark.emoji for mark in outline.marks}
