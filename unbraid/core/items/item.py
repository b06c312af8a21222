"""An item, which is one line of a digest: with its text, and as the record that is stored."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from unbraid.core.items.values import Excerpt, Status

ItemKind = Literal["ask", "news", "talk"]
WaitingOn = Literal["helpers", "asker"]

# Under this confidence, an item's status is shown as a guess.
DOUBTED_BELOW = 0.4
# Under this importance, an item may be folded into a count in a long list.
MINOR_BELOW = 2.0
# It stands beside all that a language model wrote.
MODEL_MARK = "✦"


@dataclass(frozen=True, slots=True)
class Item:
    """Something that a person who was away would want listed. Escape its text before showing it.

    Attributes:
        id: The id of its first opening message.
        conversation: The id of the conversation that it opens in.
        messages: The ids of its messages, oldest first. No other item of its conversation has
            them. An answer that was filed under another conversation is only in `outcome`.
        kind: `ask` wants help or a decision, `news` announces or shares, `talk` discusses.
        status: `unanswered`, `answered` or `solved` for an ask, else `discussion`.
        waiting_on: Whose move it is while it is unanswered, else None.
        title: One line of its author's own words, unless it is `titled_by_model`.
        title_message: The id of the message that the title quotes, or None if it quotes none.
        opening: The question or the point that it starts from.
        outcome: Its answer or its conclusion, if it has one.
        importance: Higher is shown first.
        confidence: From 0 to 1, that this is an item with this status.
        addressees: The authors whom an ask is put to and who still owe it an answer.
        taken_by: The authors who have said, with 👀, that they are on it, while it is unanswered.
        titled_by_model: Whether a language model wrote the title.
        gist: A language model's sentence on where it stands.
    """

    id: str
    conversation: str
    messages: tuple[str, ...]
    kind: ItemKind
    status: Status
    waiting_on: WaitingOn | None
    title: str
    title_message: str | None
    opening: Excerpt
    outcome: Excerpt | None
    importance: float
    confidence: float
    addressees: tuple[str, ...] = ()
    taken_by: tuple[str, ...] = ()
    titled_by_model: bool = False
    gist: str | None = None

    @property
    def doubtful(self) -> bool:
        """Whether its status should be shown as a guess."""
        return self.confidence < DOUBTED_BELOW

    @property
    def quoted(self) -> frozenset[str]:
        """The ids of the messages whose text it shows."""
        ids = {self.opening.message}
        if self.title_message is not None:
            ids.add(self.title_message)
        if self.outcome:
            ids.add(self.outcome.message)
        return frozenset(ids)


@dataclass(frozen=True, slots=True)
class TextRange:
    """`text[start:stop]` of the message with the id `message`."""

    message: str
    start: int
    stop: int


@dataclass(frozen=True, slots=True)
class ItemRecord:
    """An `Item` with no text in it, so that erasing a message leaves no copy.

    `title` is one or more ranges of one message, in order. `quote_item` gives the `Item`.
    `outcome_chance` is the probability that its outcome is what settles it. `review` is the
    version of the language model's review that it comes from, if it does. `reopened` is when it
    came open again, after it had been closed.
    """

    id: str
    conversation: str
    messages: tuple[str, ...]
    kind: ItemKind
    status: Status
    waiting_on: WaitingOn | None
    title: tuple[TextRange, ...]
    opening: TextRange
    outcome: TextRange | None
    importance: float
    confidence: float
    addressees: tuple[str, ...] = ()
    taken_by: tuple[str, ...] = ()
    outcome_chance: float = 0.0
    review: str | None = None
    reopened: datetime | None = None

    @property
    def doubtful(self) -> bool:
        """Whether its status should be shown as a guess."""
        return self.confidence < DOUBTED_BELOW

    @property
    def quoted(self) -> frozenset[str]:
        """The ids of the messages that `quote_item` needs."""
        ranges = (*self.title, self.opening, self.outcome)
        return frozenset(each.message for each in ranges if each)
