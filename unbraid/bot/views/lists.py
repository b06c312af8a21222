"""Lists of conversations: a channel's, its open questions, a person's catch-up, a digest, and who talks to whom."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.view import (
    Button,
    ChannelName,
    Inline,
    Line,
    Menu,
    Section,
    Text,
    View,
    When,
    line,
)
from unbraid.bot.views.parts import Entry, Page, PageBuilder, count, footnotes, menu
from unbraid.core.network import Network

PAGE_ENTRIES = 6
DIGEST_QUESTIONS = 5
_PEOPLE_SHOWN = 8
_QUESTION_LENGTH = 180

_TITLES = {
    "list": "Conversations",
    "unanswered": "Unanswered questions",
    "catchup": "Catch-up",
    "recap": "Catch-up",
}
_NEEDS = {
    "waiting": "⏳ Waiting on you",
    "answer": "💡 An answer for you",
    "mention": "👋 You were mentioned",
}


@dataclass(frozen=True, slots=True)
class Listing:
    """All that a list could show, best first.

    Attributes:
        channel: The channel that it is about; for a catch-up, the one where it was asked for.
        query: What was asked.
        entries: The conversations worth listing.
        messages: How many messages the period has.
        chatter: How many of them are in conversations that are not worth listing.
        caveats: What the reader should know of gaps.
    """

    channel: Channel
    query: Query
    entries: Sequence[Entry]
    messages: int
    chatter: int
    caveats: Sequence[Line] = ()

    @property
    def is_personal(self) -> bool:
        return self.query.kind in ("catchup", "recap")


def list_page(
    builder: PageBuilder, listing: Listing, shown: Sequence[Entry], *, public: bool
) -> Page:
    """One screen of a list, from its query's offset on."""
    query, total = listing.query, len(listing.entries)
    sections = [Section((_overview(listing),), minor=True)]
    sections += [
        _entry(builder, listing, entry, number)
        for number, entry in enumerate(shown, query.offset + 1)
    ]
    following = query.offset + len(shown)
    notes = (
        [line(f"Showing {query.offset + 1}–{following} of {total:,}.")]
        if len(shown) < total
        else []
    )
    sections += footnotes([*notes, *_left_out(listing)])

    def button(label: str, verb: str, offset: int) -> Button:
        return Button(
            label, str(Action(verb, listing.channel.id, origin=replace(query, offset=offset)))
        )

    buttons = (
        [button("Previous", "page", max(0, query.offset - PAGE_ENTRIES))] if query.offset else []
    )
    buttons += [button("Next", "page", following)] if following < total else []
    if not public and any(entry.channel == listing.channel for entry in listing.entries):
        label = "Share this channel's part" if listing.is_personal else "Share to channel"
        buttons.append(button(label, "share", query.offset))
    menus = _opener(builder, shown, query, query.offset + 1)
    return builder.page(View(_TITLES[query.kind], tuple(sections), menus, tuple(buttons)))


def _overview(listing: Listing) -> Line:
    query, total = listing.query, len(listing.entries)
    if listing.is_personal:
        start: list[Inline | str] = (
            [When(query.since)] if query.kind == "recap" else ["you last spoke or caught up"]
        )
        if not total:
            return line("Nothing new since ", *start, ".")
        channels = count(len({entry.channel for entry in listing.entries}), "channel")
        yours = sum(1 for entry in listing.entries if entry.need)
        return line(
            f"{count(total, 'conversation')} in {channels} since ",
            *start,
            f". For you: {yours or 'none'}.",
        )
    place = (" in ", ChannelName(listing.channel.id), " since ", When(query.since))
    if not listing.messages:
        return line("No messages", *place, ".")
    if query.kind == "unanswered":
        return line(
            count(total, "open question") if total else "No open questions",
            *place,
            ", oldest first." if total > 1 else ".",
        )
    return line(count(total, "conversation"), *place, f" ({count(listing.messages, 'message')}).")


def _entry(builder: PageBuilder, listing: Listing, entry: Entry, number: int) -> Section:
    place = (ChannelName(entry.channel.id), Text(" ")) if entry.channel != listing.channel else ()
    lines = [builder.heading(entry, f"{number}. ", *place), builder.facts(entry)]
    if entry.need:
        lines.append(
            builder.excerpt(entry, entry.need.excerpt, 200, f"{_NEEDS[entry.need.kind]} · ")
        )
    else:
        lines += builder.gist(entry)
    return Section(tuple(lines))


def _left_out(listing: Listing) -> list[Line]:
    if not listing.chatter or listing.query.kind == "unanswered":
        return list(listing.caveats)
    return [
        line(f"Not listed: {count(listing.chatter, 'message')} of greetings, chatter or bots."),
        *listing.caveats,
    ]


def _opener(
    builder: PageBuilder, shown: Sequence[Entry], origin: Query, first: int
) -> tuple[Menu, ...]:
    options = [
        (
            f"{number}. {builder.title(entry)}",
            Action("open", entry.channel.id, entry.anchor, origin=origin),
        )
        for number, entry in enumerate(shown, first)
    ]
    return menu("Open a conversation", options)


def digest_page(
    builder: PageBuilder, listing: Listing, talks: Sequence[Entry], questions: Sequence[Entry]
) -> Page:
    """A period's main conversations, then its open questions."""
    channel, query, total = listing.channel, listing.query, len(listing.entries)
    size = f": {count(total, 'conversation')}, {count(listing.messages, 'message')}."
    period = line(
        ChannelName(channel.id), " from ", When(query.since), " to ", When(query.until), size
    )
    sections = [Section((period,), minor=True)]
    sections += [_entry(builder, listing, entry, number) for number, entry in enumerate(talks, 1)]

    open_questions = sum(1 for entry in listing.entries if entry.summary.status == "unanswered")
    if questions:
        lines = [line(Text("Still unanswered", bold=True))]
        for number, entry in enumerate(questions, len(talks) + 1):
            lines.append(_question(builder, entry, f"{number}. "))
        sections.append(Section(tuple(lines)))

    more = {
        "conversation": total - open_questions - len(talks),
        "unanswered question": open_questions - len(questions),
    }
    left_out = " and ".join(
        count(number, f"more {noun}") for noun, number in more.items() if number
    )
    sections += footnotes(
        [*([line(f"Not shown: {left_out}.")] if left_out else []), *_left_out(listing)]
    )

    everything, unanswered = replace(query, kind="list"), replace(query, kind="unanswered")
    buttons = [Button("All conversations", str(Action("page", channel.id, origin=everything)))]
    if open_questions:
        buttons.append(
            Button("Unanswered questions", str(Action("page", channel.id, origin=unanswered)))
        )
    menus = _opener(builder, [*talks, *questions], everything, 1)
    return builder.page(View("Digest", tuple(sections), menus, tuple(buttons)))


def _question(builder: PageBuilder, entry: Entry, prefix: str) -> Line:
    """A long opening, cut short, may end before it asks anything. The title is then the better part of it."""
    opening = entry.summary.opening
    if entry.note.title:
        return builder.heading(entry, prefix)
    if len(opening.text) > _QUESTION_LENGTH and entry.summary.title_message == opening.message:
        opening = replace(opening, text=entry.summary.title)
    return builder.excerpt(entry, opening, _QUESTION_LENGTH, prefix)


def people_page(
    builder: PageBuilder,
    listing: Listing,
    network: Network,
    names: Mapping[str, str],
    *,
    public: bool,
) -> Page:
    """Who answers most, and the strongest ties."""
    place = ("in ", ChannelName(listing.channel.id), " since ", When(listing.query.since), ".")
    opening = line(
        "Replies between people " if network.people else "Nobody has replied to anyone ", *place
    )
    sections, buttons = [Section((opening,), minor=True)], []
    notes = list(listing.caveats)
    if network.people:
        people = [
            line(
                builder.name(each.author, each.name),
                f": {count(each.replies, 'reply', 'replies')} to {count(each.people, 'person', 'people')}"
                f" in {count(each.conversations, 'conversation')}",
            )
            for each in network.people[:_PEOPLE_SHOWN]
        ]
        ties = [
            line(
                builder.name(each.author, names[each.author]),
                " → ",
                builder.name(each.addressee, names[each.addressee]),
                f": {count(each.replies, 'reply', 'replies')}",
            )
            for each in network.ties[:_PEOPLE_SHOWN]
        ]
        sections.append(Section((line(Text("Who answers most", bold=True)), *people)))
        sections.append(Section((line(Text("Who answers whom", bold=True)), *ties)))
        if len(network.ties) > len(ties):
            others = count(len(network.people) - len(people), "more person", "more people")
            notes.insert(
                0,
                line(
                    f"Not shown: {others} and {count(len(network.ties) - len(ties), 'weaker tie')}."
                ),
            )
        if not public:
            buttons.append(
                Button(
                    "Share to channel",
                    str(Action("share", listing.channel.id, origin=listing.query)),
                )
            )
    return builder.page(
        View("Who talks to whom", (*sections, *footnotes(notes)), buttons=tuple(buttons))
    )
