"""What the text, Markdown and HTML reports all say."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo

from unbraid.core.engine.grouping import conversations
from unbraid.core.items import Item
from unbraid.core.items.desk import replies_to
from unbraid.core.masking import mask_secrets
from unbraid.core.message import Conversation, Message, Placement
from unbraid.core.words import count
from unbraid.report.digest import OPEN_QUESTIONS, group_items
from unbraid.report.wording import display_name

COLOURS = 10
OTHER_MESSAGES = "Chatter and other messages"
_NAMES_SHOWN = 4


@dataclass(frozen=True, slots=True)
class ListedConversation:
    """A conversation that holds items, with its number from 1 and one of `COLOURS` colours."""

    number: int
    colour: int
    conversation: Conversation
    items: Sequence[Item]


@dataclass(frozen=True, slots=True)
class Report:
    """One channel, with its secrets masked.

    Attributes:
        name: The channel's name.
        messages: Oldest first.
        by_id: The same messages.
        placements: One for each message.
        items: Oldest first.
        digest: The items under each heading, in the order to show them. No heading is empty.
        listed: The conversations that hold items, by id, oldest first.
        unlisted: The other conversations, less those that are only notices.
        zone: The zone that times are shown in.
        dated: False for a log that gives times but no days.
        link: A message's address on its platform, where that is known.
        is_private: Whether only some members could read it.
    """

    name: str
    messages: Sequence[Message]
    by_id: Mapping[str, Message]
    placements: Sequence[Placement]
    items: Sequence[Item]
    digest: Mapping[str, Sequence[Item]]
    listed: Mapping[str, ListedConversation]
    unlisted: Sequence[Conversation]
    zone: tzinfo
    dated: bool
    link: Callable[[Message], str | None]
    is_private: bool

    def messages_of(self, item: Item) -> list[Message]:
        """Oldest first."""
        return [self.by_id[key] for key in item.messages]

    def replies(self, item: Item) -> list[Message]:
        """What was said in it, from the first word of someone else on."""
        return replies_to(item, self.messages_of(item))

    def unquoted_answer(self, item: Item) -> str | None:
        """How many replies a question has, where it is in doubt which of them answers it."""
        if item.outcome or item.status not in ("answered", "solved"):
            return None
        replies = len(self.replies(item))
        return count(replies, "reply", "replies") if replies else None

    def period(self) -> str:
        """The first and last days, and the zone that times are shown in."""
        if not self.messages or not self.dated:
            return ""
        first_day = self._day(self.messages[0].time)
        last_day = self._day(self.messages[-1].time)
        days = first_day if first_day == last_day else f"{first_day} to {last_day}"
        return f"{days} ({self.zone})"

    def totals(self) -> str:
        """How much there is of each thing, and the period."""
        notices = sum(message.system for message in self.messages)
        questions = self.digest.get(OPEN_QUESTIONS, ())
        parts = (
            count(len(self.messages) - notices, "message"),
            count(notices, "notice") if notices else "",
            count(len(self.listed), "conversation"),
            count(len(questions), "open question"),
            self.period(),
        )
        return " · ".join(filter(None, parts))

    def byline(self, conversation: Conversation) -> str:
        """Who took part, how much they wrote, and when it began."""
        messages = conversation.messages
        names = list({message.author: message.name for message in messages}.values())
        people = ", ".join(map(display_name, names[:_NAMES_SHOWN]))
        if len(names) > _NAMES_SHOWN:
            people += f" and {len(names) - _NAMES_SHOWN} more"
        began = self._day_and_clock(messages[0].time)
        return f"{people} · {count(len(messages), 'message')} · {began}"

    def times(self, conversation: Conversation) -> list[str]:
        """Each message's time, with its day where that differs from the one before."""
        times = []
        day_before = self._day(conversation.messages[0].time)
        for message in conversation.messages:
            day = self._day(message.time)
            is_new_day = day != day_before
            times.append((self._day_and_clock if is_new_day else self._clock)(message.time))
            day_before = day
        return times

    def _day(self, moment: datetime) -> str:
        local = moment.astimezone(self.zone)
        return f"{local.day} {local:%b %Y}" if self.dated else ""

    def _clock(self, moment: datetime) -> str:
        return f"{moment.astimezone(self.zone):%H:%M}"

    def _day_and_clock(self, moment: datetime) -> str:
        return f"{self._day(moment)} {self._clock(moment)}".strip()


def build_report(
    name: str,
    messages: Sequence[Message],
    placements: Sequence[Placement],
    items: Sequence[Item],
    *,
    zone: tzinfo = UTC,
    dated: bool = True,
    link: Callable[[Message], str | None] = lambda _: None,
    is_private: bool = False,
) -> Report:
    """Number the conversations that hold items, and colour them so that neighbours differ."""
    masked = [_masked(message) for message in messages]
    positions = {message.id: position for position, message in enumerate(masked)}
    items_of = defaultdict(list)
    for item in items:
        items_of[item.conversation].append(item)

    colour_used_until = [-1] * COLOURS
    listed: dict[str, ListedConversation] = {}
    unlisted = []
    for conversation in conversations(masked, placements):
        if conversation.id in items_of:
            colour = colour_used_until.index(min(colour_used_until))
            end = positions[conversation.messages[-1].id]
            colour_used_until[colour] = max(colour_used_until[colour], end)
            listed[conversation.id] = ListedConversation(
                len(listed) + 1, colour, conversation, items_of[conversation.id]
            )
        elif not all(message.system for message in conversation.messages):
            unlisted.append(conversation)
    return Report(
        name=name,
        messages=masked,
        by_id={message.id: message for message in masked},
        placements=placements,
        items=items,
        digest=group_items(items),
        listed=listed,
        unlisted=unlisted,
        zone=zone,
        dated=dated,
        link=link,
        is_private=is_private,
    )


def _masked(message: Message) -> Message:
    title = message.title and mask_secrets(message.title)
    return replace(message, text=mask_secrets(message.text), title=title)


def speakers(conversation: Conversation) -> list[str]:
    """Each message's author, and whom it answers unless that is evident."""
    by_id = {message.id: message for message in conversation.messages}
    labels = []
    for message, placement in zip(conversation.messages, conversation.placements, strict=True):
        parent = by_id.get(placement.parent or "", message)
        names_parent = message.text.removeprefix("@").startswith(parent.name)
        label = display_name(message.name)
        if parent.author != message.author and not names_parent:
            label += f" → {display_name(parent.name)}"
        labels.append(label)
    return labels
