"""The questions that have been left waiting on us. Each wait is named once."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.times import EPOCH, now
from unbraid.bot.contract.view import Button, ChannelName, Line, Section, View, line
from unbraid.bot.store import Store, posts, reminded
from unbraid.bot.store.posts import Post, post_key
from unbraid.bot.views.builder import Page, PageBuilder, status_label
from unbraid.bot.views.gaps import gaps_in
from unbraid.bot.views.items import ListedItem, QuotedItem, with_notes
from unbraid.bot.views.listings import PAGE_ITEMS, Listing
from unbraid.bot.views.lists import ListFrame, left_out, opening_menu
from unbraid.bot.views.pages.item_list import ItemList
from unbraid.bot.views.parts import footnotes
from unbraid.bot.views.post_records import PostRecord
from unbraid.bot.views.presenter import Presenter
from unbraid.bot.views.queue import asked_by_staff, question_line

_LOOKS_BACK = timedelta(days=7)
# More would be a flood, so the rest are named in the following hours.
_POSTS_AT_ONCE = 5


class Reminder(ItemList):
    """The query ends where a wait must have begun. Its `offset` counts this hour's posts."""

    kind = "reminder"
    is_scheduled = True
    problem_field = "reminder_problem"

    async def load(
        self, presenter: Presenter, channel: Channel, sources: Sequence[Channel]
    ) -> Listing:
        """A page's worth and one more, which tells that more are to come."""
        store, query = presenter.store, self.query
        gaps = await gaps_in(store, channel, None, presenter.settings.retention_days)
        if gaps.downtime or gaps.is_unread:  # What seems to wait may have been answered.
            return Listing(channel, query, [], 0, 0, [])
        since = min(query.since, query.until - _LOOKS_BACK)
        due: list[ListedItem] = []
        async for stored_items in reminded.unreminded(store, channel, since, query.until):
            found = await with_notes(store, channel, stored_items)
            by_staff = await asked_by_staff(presenter, found)
            due += [each for each in found if not each.note.dropped and each not in by_staff]
            if len(due) > PAGE_ITEMS:
                break
        return Listing(channel, query, due[: PAGE_ITEMS + 1], 0, 0, [gaps], folds=False)

    def choose(self, listing: Listing, offset: int) -> list[ListedItem]:
        return list(listing.items[:PAGE_ITEMS])

    def write(self, builder: PageBuilder, frame: ListFrame, shown: Sequence[QuotedItem]) -> Page:
        place = line("In ", ChannelName(frame.channel.id), ", longest waiting first.")
        sections = [Section((place,), minor=True)]
        for number, quoted in enumerate(shown, 1):
            row = question_line(builder, quoted, frame.posted or now())
            sections.append(Section((line(f"{number}. ", *row, *_since_then(quoted.listed)),)))
        notes = left_out(frame)
        if frame.totals.items > len(shown):
            when = "in the next hour" if self._is_last_of_hour else "below"
            notes.insert(0, line(f"More follow {when}."))
        queue = Query("unanswered", EPOCH, frame.query.until)
        button = Button("Unanswered questions", str(Action.showing(queue, frame.channel.id)))
        title = "Still waiting for an answer" + (", continued" if self.query.offset else "")
        menus = opening_menu(builder, shown, queue, 1)
        return builder.page(View(title, (*sections, *footnotes(notes)), menus, (button,)))

    async def before_sending(self, store: Store, channel: Channel, post: Post) -> None:
        if not post.record:
            return
        record = PostRecord.unpack(post.record)
        await reminded.set_reminded(store, channel, _ids_in(record), self.query.until)
        has_more = record.totals is not None and record.totals.items > len(record.items)
        if has_more and not self._is_last_of_hour:
            query = replace(self.query, offset=self.query.offset + 1)
            key = post_key(channel, "after", post.key)
            await posts.enqueue(store, channel, Post(key, query, post.target, now()))

    async def after_refusal(self, store: Store, channel: Channel, post: Post) -> None:
        if post.record:
            ids = _ids_in(PostRecord.unpack(post.record))
            await reminded.set_reminded(store, channel, ids, None)

    @property
    def _is_last_of_hour(self) -> bool:
        return self.query.offset + 1 >= _POSTS_AT_ONCE


def _since_then(listed: ListedItem) -> Line:
    """What somebody has made of a question since it was posted, if anything."""
    if listed.is_open and not listed.record.taken_by:
        return ()
    return line(" · ", status_label(listed) if listed.record.kind == "ask" else "Not a question")


def _ids_in(record: PostRecord) -> list[str]:
    return [shown.item["id"] for shown in record.items]
