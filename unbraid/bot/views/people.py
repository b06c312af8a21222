"""Who answers other people's questions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import Button, ChannelName, Line, Section, Text, View, When, line
from unbraid.bot.store import Store, reading
from unbraid.bot.store.ingest import chunks
from unbraid.bot.views.builder import Page, PageBuilder
from unbraid.bot.views.listings import Listing
from unbraid.bot.views.lists import ListFrame
from unbraid.bot.views.parts import footnotes
from unbraid.core.words import count

_PEOPLE_SHOWN = 8


@dataclass(frozen=True, slots=True)
class Answers:
    """How often each person gave the answer to each other's question, and their names."""

    by_pair: Counter[tuple[str, str]]
    names: Mapping[str, str]


async def count_answers(store: Store, listing: Listing) -> Answers:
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
        messages = await reading.read_messages(store, listing.channel, ids)
        for question_id, answer_id in chunk:
            question, answer = messages.get(question_id), messages.get(answer_id)
            if question and answer and answer.author != question.author and not answer.bot:
                by_pair[answer.author, question.author] += 1
                names[answer.author], names[question.author] = answer.name, question.name
    return Answers(by_pair, names)


def people_page(
    builder: PageBuilder, frame: ListFrame, answers: Answers, *, with_ties: bool
) -> Page:
    """Who answers most and, where the platform allows it, whom."""
    place = ("in ", ChannelName(frame.channel.id), " since ", When(frame.query.since), ".")
    lead = (
        "Answers to other people's questions "
        if answers.by_pair
        else "Nobody has answered a question "
    )
    sections = [Section((line(lead, *place),), minor=True)]
    buttons = []
    if answers.by_pair:
        sections.append(_section("Who answers most", _helpers(builder, answers)))
        if with_ties:
            sections.append(_section("Who answers whom", _ties(builder, answers)))
        if not frame.public:
            share = Action("share", frame.channel.id, origin=frame.query)
            buttons.append(Button("Share to channel", str(share)))
    sections += footnotes(frame.caveats)
    return builder.page(View("Who answers", tuple(sections), buttons=tuple(buttons)))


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
