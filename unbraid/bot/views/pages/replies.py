"""The posts that are attached to one message."""

from collections.abc import Sequence

from unbraid.bot.contract.events import Channel
from unbraid.bot.store import loading
from unbraid.bot.views.builder import Page
from unbraid.bot.views.conversation import link_page
from unbraid.bot.views.hits import suggestion_page
from unbraid.bot.views.kept_items import quote_kept
from unbraid.bot.views.pages.base import PageType
from unbraid.bot.views.presenter import Presenter
from unbraid.bot.views.welcome import PROMPT


class Welcome(PageType):
    """The reply to a mention that holds no command."""

    kind = "welcome"
    is_reply = True

    async def post(
        self, presenter: Presenter, channel: Channel, sources: Sequence[Channel], record: str
    ) -> Page:
        return presenter.builder().page(await presenter.welcome(channel))


class AnswerPrompt(PageType):
    """The reply to a mention that holds one."""

    kind = "prompt"
    is_reply = True

    async def post(
        self, presenter: Presenter, channel: Channel, sources: Sequence[Channel], record: str
    ) -> Page:
        return presenter.builder().page(PROMPT)


class ReplyLink(PageType):
    """From an answer to its question, which is the query's `parent`."""

    kind = "link"
    is_reply = True
    problem_field = "link_problem"

    async def post(
        self, presenter: Presenter, channel: Channel, sources: Sequence[Channel], record: str
    ) -> Page | None:
        answer, question = self.query.message, self.query.parent
        found = await loading.read_messages(presenter.store, channel, [answer, question])
        if answer not in found or question not in found:
            return None
        return link_page(presenter.builder(), channel, found[answer], found[question])


class Suggestion(PageType):
    """From a new question to an earlier one, the query's `parent`, in the last of the sources."""

    kind = "suggestion"
    is_reply = True
    needs_all_sources = True

    async def post(
        self, presenter: Presenter, channel: Channel, sources: Sequence[Channel], record: str
    ) -> Page | None:
        query = self.query
        asked = await loading.read_messages(presenter.store, channel, [query.message])
        earlier = await quote_kept(presenter.store, sources[-1], query.parent)
        if earlier is None and (opened := await presenter.open(sources[-1], query.parent)):
            earlier = opened.quoted
        if not asked or earlier is None or earlier.item.outcome is None:
            return None
        if earlier.opening.id != query.parent:  # It was deleted, and another stands for it.
            return None
        return suggestion_page(presenter.builder(), channel, asked[query.message], earlier)
