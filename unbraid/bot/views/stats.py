"""How a community's questions fared. Totals only: nobody is named."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from unbraid.bot.contract.events import Channel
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
                stored = listed.stored
                times = (stored.started, stored.answered, stored.first_reply)
                question = Question(listed.status, *times)
                (now if question.asked > since else before).append(question)
        is_whole = not any(gaps.known_from or gaps.cut_from for gaps in listing.gaps)
        return cls(now, before if is_whole else None)


def stats_view(
    since: datetime, channels: Mapping[Channel, ChannelQuestions], caveats: Sequence[Line]
) -> View:
    """All channels together, and then those with most questions."""
    active = {channel: own for channel, own in channels.items() if own.now or own.before}
    period = line("Questions asked since ", When(since), ", against the period before.")
    sections = [Section((period,), minor=True)]
    if not active:
        sections.append(Section((line("No questions were asked."),)))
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
    notes.append(line("Statuses are Unbraid's judgement, with people's corrections."))
    return View("Help desk", (*sections, *footnotes(notes)))


def _section(name: Inline, questions: ChannelQuestions) -> Section:
    now = DeskStats.of(questions.now)
    before = DeskStats.of(questions.before) if questions.before is not None else None
    counts = _against(_counts(now), _counts(before) if before else {})
    lines = [line(name, ": " + " · ".join(counts))]
    if waits := _against(_waits(now), _waits(before) if before else {}):
        lines.append(line(" · ".join(waits)))
    return Section(tuple(lines))


def _against(figures: Mapping[str, str], earlier: Mapping[str, str]) -> list[str]:
    """Both give their figures by the words around each."""
    parts = []
    for label, figure in figures.items():
        was = f" (was {earlier[label]})" if label in earlier else ""
        parts.append(label.format(figure) + was)
    return parts


def _counts(stats: DeskStats) -> dict[str, str]:
    figures = {"{} asked": f"{stats.asked:,}"}
    if stats.asked:
        figures["{} answered"] = stats.share(stats.answered)
        figures["{} solved"] = stats.share(stats.solved)
    return figures


def _waits(stats: DeskStats) -> dict[str, str]:
    waits = {
        "First reply: median {}": stats.median_first_reply,
        "Answer: median {}": stats.median_wait,
        "90% of answers within {}": stats.long_wait,
    }
    return {label: duration(wait) for label, wait in waits.items() if wait is not None}
