"""What one person missed. A period stays theirs until they mark it as read or reach its end."""

from contextlib import suppress
from dataclasses import replace

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.view import Button, Code, Line, View, When, line
from unbraid.bot.store import catch_ups, loading
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.views import catch_up
from unbraid.bot.views.catch_up_order import in_personal_order
from unbraid.bot.views.listings import Listing, join_listings
from unbraid.bot.views.lists import ListFrame
from unbraid.bot.views.pages.base import Visit
from unbraid.bot.views.pages.item_list import ItemList, size_of
from unbraid.core.words import count


class Recap(ItemList):
    """A period that the person named. It marks nothing as read."""

    kind = "recap"
    spans_channels = True
    title = "Catch-up"
    share_label = "Share this channel's part"

    @property
    def shared_as(self) -> Query:
        """Only the channel's own items, and nothing personal."""
        return Query("list", self.query.since, self.query.until)

    def overview(self, frame: ListFrame) -> Line:
        totals, since = frame.totals, When(frame.query.since)
        if not totals.items:
            return line("Nothing new since ", since, ".")
        return line(f"{count(totals.items, 'item')} since ", since, size_of(totals))

    async def show(self, visit: Visit) -> View:
        view, _ = await self.screen(visit, await self._listing(visit))
        return view

    async def _channels(self, visit: Visit) -> tuple[list[Channel], set[Channel]]:
        """Those that it covers, and those of them that the person follows."""
        return await visit.unmuted_channels(), {visit.here, *await visit.followed_channels()}

    async def _listing(self, visit: Visit) -> Listing:
        """Of a channel that they do not follow, only what is for them shows."""
        channels, _ = await self._channels(visit)
        await visit.bring_up_to_date([(channel, self.query.since) for channel in channels])
        _, followed = await self._channels(visit)  # History has now told where they took part.
        parts, theirs = [], set()
        for channel in channels:
            part = await visit.presenter.listing(channel, self.query)
            part = await catch_up.for_person(visit.store, part, visit.person)
            parts.append(part if channel in followed else catch_up.only_needs(part))
            if await loading.has_spoken(visit.store, channel, visit.person):
                theirs.add(channel)
        if unfollowed := len(set(channels) - followed):
            left_out = f"Left out: {count(unfollowed, 'channel')} where you have not taken part. "
            visit.add_caveat(left_out, "See ", Code("/untangle follow"), ".", passing=False)
        whole = join_listings(visit.channel, self.query, parts)
        return replace(whole, items=in_personal_order(whole.items, visit.person, theirs))


class ChannelRecap(Recap):
    """Of one channel, even a muted one."""

    kind = "channel recap"
    spans_channels = False
    share_label = "Share to channel"

    async def _channels(self, visit: Visit) -> tuple[list[Channel], set[Channel]]:
        return [visit.channel], {visit.channel}


class HomeRecap(Recap):
    """Without what the person owes, which a Home shows above it."""

    kind = "home recap"

    async def _listing(self, visit: Visit) -> Listing:
        listing = await super()._listing(visit)
        return replace(listing, items=[each for each in listing.items if each.need != "owed"])


class CatchUp(Recap):
    """The time that the person was away."""

    kind = "catchup"

    async def show(self, visit: Visit) -> View:
        query, space = self.query, visit.channel.space
        listing = await self._listing(visit)
        mark_as_read = Button("Mark as read", str(Action("seen", visit.channel.id, origin=query)))
        buttons = [mark_as_read]
        state = await catch_ups.read_state(visit.store, space, visit.person)
        if state.previous:
            previous = Action.showing(Query("recap", *state.previous), visit.channel.id)
            buttons.append(Button("Previous catch-up", str(previous)))

        view, shown = await self.screen(visit, listing, buttons)
        if query.offset + shown < listing.totals.major or visit.is_partial:
            return view
        with suppress(*STORE_ERRORS):  # A read-only Redis cannot remember, and can still answer.
            await finish(visit, query, is_worth_keeping=bool(listing.messages))
        return replace(view, buttons=tuple(each for each in view.buttons if each != mark_as_read))


async def finish(visit: Visit, query: Query, *, is_worth_keeping: bool = True) -> None:
    """Have the person's next catch-up start where this one ends."""
    store, space, person = visit.store, visit.channel.space, visit.person
    marked = await catch_ups.read_mark(store, space, person)
    if marked and marked >= query.until:
        return  # The button is from an earlier catch-up.
    state = await catch_ups.read_state(store, space, person)
    previous = (query.since, query.until) if is_worth_keeping else state.previous
    await catch_ups.save_mark(store, space, person, query.until)
    await catch_ups.save_state(
        store, space, person, replace(state, open_since=None, previous=previous)
    )
