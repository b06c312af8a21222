"""Counting how often each kept answer's question is asked again in its channel."""

from unbraid.bot.contract.events import Channel
from unbraid.bot.store import Store, keeping, kept, loading
from unbraid.bot.views.kept_items import KeptItem
from unbraid.bot.views.search import Results, Scope, Searcher
from unbraid.core.search import Group, question_query, sure_repeat

# A question with this share of another's rare words may be the same, and is no rival to a third.
_ALIKE = 0.5


async def compare_next(store: Store, searcher: Searcher, channel: Channel) -> bool:
    """Compare one question with the kept answers. False if there is none, or no worker to help."""
    question_id = await keeping.next_to_compare(store, channel)
    if question_id is None:
        return False
    repeated = None
    for question in (await loading.read_messages(store, channel, [question_id])).values():
        query = question_query(question)
        results = await searcher.find(query, Scope([channel], question=(channel, question_id)))
        if results.groups and results.groups[0].similarity is None:
            return False
        alike = [group for group in results.groups if _may_be_the_same(results, group)]
        others = [group for group in results.groups if not _may_be_the_same(results, group)]
        if (repeat := sure_repeat(query, others)) and _is_kept(results, repeat):
            repeated = _opening_of(repeat)
        if await kept.read(store, channel, [question_id]):  # These were asked before it was kept.
            await keeping.compare_later(store, channel, list(map(_opening_of, alike)), again=True)
    await keeping.count_repeat(store, channel, question_id, repeated)
    return True


def _is_kept(results: Results, group: Group) -> bool:
    return isinstance(results.item_of(group), KeptItem)


def _may_be_the_same(results: Results, group: Group) -> bool:
    """Of the questions that are not kept."""
    is_ask = group.best.item is not None and group.best.item.kind == "ask"
    return is_ask and group.opening_coverage >= _ALIKE and not _is_kept(results, group)


def _opening_of(group: Group) -> str:
    return group.best.item.opening.message if group.best.item else group.best.message.id
