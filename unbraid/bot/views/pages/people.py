"""Who answers other people's questions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.view import Button, ChannelName, Line, Section, Text, View, When, line
from unbraid.bot.store import Store, loading
from unbraid.bot.store.ingest import chunks
from unbraid.bot.views.builder import Page, PageBuilder
from unbraid.bot.views.gaps import gap_lines
from unbraid.bot.views.listings import Listing
from unbraid.bot.views.pages.base import PageType, Visit
from unbraid.bot.views.parts import footnotes
from unbraid.bot.views.post_records import unless_unread
from unbraid.bot.views.presenter import Presenter
from unbraid.core.words import count

_PEOPLE_SHOWN = 8


@dataclass(frozen=True, slots=True)
class Answers:
    """How often each person gave the answer to each other's question, and their names."""

    by_pair: Counter[tuple[str, str]]
    names: Mapping[str, str]


async def _count_answers(store: Store, listing: Listing) -> Answers:
    """Only the answer that an ask quotes counts, and only if it is another person's."""
    exchanges = []
    for listed in listing.items:
        record, answered = listed.record, listed.stored.answered
        if record.kind == "ask" and record.outcome and answered and answered > listing.query.since:
            exchanges.append((record.opening.message, record.outcome.message))

    by_pair: Counter[tuple[str, str]] = Counter()
    names = {}
    for chunk in chunks(exchanges, 50):
        ids = [message_id for exchange in chunk for message_id in exchange]
        messages = await loading.read_messages(store, listing.channel, ids)
        for question_id, answer_id in chunk:
            question, answer = messages.get(question_id), messages.get(answer_id)
            if question and answer and answer.author != question.author and not answer.bot:
                by_pair[answer.author, question.author] += 1
                names[answer.author], names[question.author] = answer.name, question.name
    return Answers(by_pair, names)


class People(PageType):
    """Who answers most and, where the platform allows it, whom."""

    kind = "people"

    @property
    def shared_as(self) -> Query:
        return self.query

    async def show(self, visit: Visit) -> View:
        await visit.bring_up_to_date([(visit.channel, None)])
        listing = await visit.presenter.listing(visit.channel, self.query)
        answers = await _count_answers(visit.store, listing)
        view = _write(visit.presenter, listing, answers, visit.caveats).view
        share = Button(
            "Share to channel", str(Action("share", visit.channel.id, origin=self.query))
        )
        return replace(view, buttons=(share,)) if answers.by_pair else view

    async def post(
        self, presenter: Presenter, channel: Channel, sources: Sequence[Channel], record: str
    ) -> Page | None:
        listing = await presenter.listing(channel, self.query)
        if not listing.items and not listing.gaps[0].is_unread:
            return None
        page = _write(presenter, listing, await _count_answers(presenter.store, listing), ())
        return await unless_unread(presenter.store, channel, page)


def _write(
    presenter: Presenter, listing: Listing, answers: Answers, caveats: Sequence[Line]
) -> Page:
    builder = presenter.builder()
    place = ("in ", ChannelName(listing.channel.id), " since ", When(listing.query.since), ".")
    lead = (
        "Answers to other people's questions "
        if answers.by_pair
        else "Nobody has answered a question "
    )
    sections = [Section((line(lead, *place),), minor=True)]
    if answers.by_pair:
        sections.append(_section("Who answers most", _helpers(builder, answers)))
        if presenter.platform.may_show_ties:
            sections.append(_section("Who answers whom", _ties(builder, answers)))
    sections += footnotes([*caveats, *gap_lines(listing.gaps)])
    return builder.page(View("Who answers", tuple(sections)))


def _section(heading: str, lines: Sequence[Line]) -> Section:
    return Section((line(Text(heading, bold=True)), *lines))


def _helpers(builder: PageBuilder, answers: Answers) -> list[Line]:
    given: Counter[str] = Counter()
    helped: Counter[str] = Counter()
    for (helper, _), number in answers.by_pair.items():
        given[helper] += number
        helped[helper] += 1
    lines = []
    for helper, number in given.most_common(_PEOPLE_SHOWN):
        tally = f": {count(number, 'answer')} to {count(helped[helper], 'person', 'people')}"
        lines.append(line(builder.name(helper, answers.names[helper]), tally))
    if len(given) > len(lines):
        lines.append(line(f"and {count(len(given) - len(lines), 'more person', 'more people')}"))
    return lines


def _ties(builder: PageBuilder, answers: Answers) -> list[Line]:
    lines = []
    for (helper, asker), number in answers.by_pair.most_common(_PEOPLE_SHOWN):
        helper_name = builder.name(helper, answers.names[helper])
        asker_name = builder.name(asker, answers.names[asker])
        lines.append(line(helper_name, " → ", asker_name, f": {count(number, 'answer')}"))
    return lines
