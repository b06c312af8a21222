"""How a community's questions fared. Totals only: nobody is named."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Query
from unbraid.bot.contract.view import ChannelName, Inline, Line, Section, Text, View, When, line
from unbraid.bot.views.listings import Listing
from unbraid.bot.views.parts import footnotes
from unbraid.core.items.desk import DeskStats, Question
from unbraid.core.words import count, duration

_CHANNELS_SHOWN = 10


@dataclass(frozen=True, slots=True)
class ChannelQuestions:
    """A channel's questions of a period, and of the one before if all of that is held."""

    now: Sequence[Question]
    before: Sequence[Question] | None

    @classmethod
    def of(cls, listing: Listing, since: datetime) -> "ChannelQuestions":
        """From a listing of both periods, of which the second starts at `since`."""
        now: list[Question] = []
        before: list[Question] = []
        for listed in listing.items:
            if listed.record.kind == "ask" and not listed.continues:
                question = Question(listed.status, listed.stored.started, listed.stored.answered)
                (now if question.asked > since else before).append(question)
        is_whole = not any(gaps.known_from or gaps.cut_from for gaps in listing.gaps)
        return cls(now, before if is_whole else None)


def stats_view(
    query: Query, channels: Mapping[Channel, ChannelQuestions], caveats: Sequence[Line]
) -> View:
    """All channels together, and then those with most questions."""
    active = {channel: own for channel, own in channels.items() if own.now or own.before}
    period = line("Questions asked since ", When(query.since), ", against the period before.")
    sections = [Section((period,), minor=True)]
    if not active:
        sections.append(Section((line("No questions were asked in your channels."),)))
    elif len(active) > 1:
        is_whole = all(own.before is not None for own in active.values())
        before = [question for own in active.values() for question in own.before or ()]
        now = [question for own in active.values() for question in own.now]
        together = ChannelQuestions(now, before if is_whole else None)
        sections.append(_section(Text("All your channels", bold=True), together))
    busiest = sorted(active, key=lambda channel: -len(active[channel].now))
    sections += [_section(ChannelName(each.id), active[each]) for each in busiest[:_CHANNELS_SHOWN]]
    notes = list(caveats)
    if rest := len(busiest[_CHANNELS_SHOWN:]):
        notes.append(line(f"The total also counts {count(rest, 'quieter channel')}."))
    if any(own.before is None for own in active.values()):
        notes.append(line("Where the period before is not held in full, it is not compared."))
    notes.append(line("Statuses are Unbraid's reading, with people's corrections."))
    return View("Help desk", (*sections, *footnotes(notes)))


def _section(name: Inline, questions: ChannelQuestions) -> Section:
    now = DeskStats.of(questions.now)
    before = None if questions.before is None else DeskStats.of(questions.before)
    figures = _figures(now)
    earlier = _figures(before) if before else {}
    parts = []
    for label, figure in figures.items():
        was = f" (was {earlier[label]})" if label in earlier else ""
        parts.append(label.format(figure) + was)
    counts, waits = " · ".join(parts[:3]), ", ".join(parts[3:])
    lines = [line(name, f": {counts}")]
    return Section((*lines, line(f"Wait for an answer: {waits}")) if waits else tuple(lines))


def _figures(stats: DeskStats) -> dict[str, str]:
    """Those that can be given, by the words around each."""
    figures = {"{} asked": f"{stats.asked:,}"}
    if stats.asked:
        figures["{} answered"] = stats.share(stats.answered)
        figures["{} solved"] = stats.share(stats.solved)
    if stats.median_wait is not None:
        figures["median {}"] = duration(stats.median_wait)
        figures["90% within {}"] = duration(stats.long_wait or timedelta())
    return figures
