"""The Python API. Import its names from `unbraid`."""

from collections import ChainMap, Counter, OrderedDict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING

from unbraid.adapters.files import Chat as Chat
from unbraid.adapters.files import read_chat as read_chat
from unbraid.core import items
from unbraid.core.engine import grouping
from unbraid.core.engine.ranking import (
    CONTEXT_AFTER,
    CONTEXT_BEFORE,
    Device,
    EncoderName,
    Method,
    Ranking,
    Span,
)
from unbraid.core.errors import UnbraidError
from unbraid.core.items import Item, Reader, Summary
from unbraid.core.items.ordering import in_channel_order
from unbraid.core.message import Conversation, Message, Placement
from unbraid.core.network import Network, network
from unbraid.core.search.memory import Hit as Hit
from unbraid.core.search.memory import MemorySearch

if TYPE_CHECKING:
    from unbraid.core.engine.engine import Engine

_REMEMBERED_IDS = 100_000
_MAX_UNSETTLED = 2_000


def untangle(
    messages: Iterable[Message],
    *,
    method: Method = "fused",
    encoder: EncoderName = "static",
    device: Device = "auto",
    model: str | PathLike[str] | None = None,
) -> list[Conversation]:
    """Group one channel's messages, given in any order, into conversations, oldest first.

    Args:
        messages: Each with its own id. Every one ends up in exactly one conversation.
        method: `fused`, or `bicl` or `lds` for one paper's method alone.
        encoder: `static`, which ships in the package, or `minilm`, which needs the extra of that
            name.
        device: Where torch runs.
        model: A folder that `unbraid train` wrote, in place of the shipped weights.
    """
    ordered = sorted(messages, key=lambda message: message.time)
    for key, uses in Counter(message.id for message in ordered).most_common(1):
        if uses > 1:
            raise UnbraidError(f"{uses} messages have the id {key!r}; give each its own")
    if not ordered:
        return []
    return grouping.conversations(
        ordered, _engine(method, encoder, device, fspath(model or "")).untangle(ordered)
    )


def find_items(
    conversations: Iterable[Conversation],
    *,
    encoder: EncoderName = "static",
    device: Device = "auto",
    model: str | PathLike[str] | None = None,
) -> list[Item]:
    """The asks, news and discussions in one channel's conversations, oldest first.

    It takes the options of `untangle`, so that one set serves both. One reader serves both
    encoders and runs on the CPU, so only `model` changes the result.
    """
    reader = Reader.load(Path(model) if model else None)
    return items.find_items(list(conversations), reader)


def summarize(conversations: Iterable[Conversation]) -> list[Summary]:
    """The title, status, opening and outcome of each conversation, in its people's own words."""
    return items.summarize(list(conversations))


def who_answers_whom(conversations: Iterable[Conversation]) -> Network:
    """Count the replies between each pair of people."""
    found = list(conversations)
    return network(
        (message for each in found for message in each.messages),
        (placement for each in found for placement in each.placements),
    )


class Search(MemorySearch):
    """Finds items and messages by their words and their meaning.

    `channels` has each channel's conversations by its name. The rest are the options of `untangle`.
    """

    def __init__(
        self,
        channels: Mapping[str, Iterable[Conversation]],
        *,
        encoder: EncoderName = "static",
        device: Device = "auto",
        model: str | PathLike[str] | None = None,
    ) -> None:
        chats = {}
        for name, given in channels.items():
            conversations = list(given)
            messages, _ = in_channel_order(conversations)
            chats[name] = (messages, find_items(conversations, model=model))
        super().__init__(chats, _engine("fused", encoder, device, fspath(model or "")))


@dataclass(slots=True)
class _Unsettled:
    message: Message
    ranking: Ranking | None = None
    placement: Placement | None = None


class Stream:
    """One live channel, untangled as messages arrive, in bounded memory and at a constant cost.

    Keep the latest placement of each id, and you hold what `untangle` gives for all the messages so
    far. The one exception is a native reply to a message that is no longer among the last 100,000
    posted or replied to: it opens a conversation. The arguments are those of `untangle`. Use a
    stream from one thread at a time.
    """

    def __init__(
        self,
        *,
        method: Method = "fused",
        encoder: EncoderName = "static",
        device: Device = "auto",
        model: str | PathLike[str] | None = None,
    ) -> None:
        self._engine = _engine(method, encoder, device, fspath(model or ""))
        self._spoken: deque[tuple[Message, bytes]] = deque(maxlen=CONTEXT_BEFORE + CONTEXT_AFTER)
        self._unsettled: dict[str, _Unsettled] = {}
        self._settled: OrderedDict[str, str] = (
            OrderedDict()
        )  # conversations by message id, least lately used first
        self._newest: Message | None = None

    def add(self, message: Message) -> list[Placement]:
        """Place the next message.

        Its placement comes last, after those of any recent messages that it moved.

        A placement changes no more once 40 people's messages follow it. A repeated id is ignored.
        """
        return self.extend([message])

    def extend(self, messages: Iterable[Message]) -> list[Placement]:
        """Like `add` for each of several messages, oldest first, and much quicker."""
        arrived = self._unseen(messages)
        spoken = [message for message in arrived if not message.system]
        rankings = self._rank(spoken) if spoken else {}
        self._newest = arrived[-1] if arrived else self._newest
        self._unsettled |= {message.id: _Unsettled(message) for message in arrived}

        changed = []
        recent: dict[str, str] = {}
        conversation_of = ChainMap(recent, self._settled)
        for key, each in self._unsettled.items():
            each.ranking = rankings.get(key, each.ranking)
            before, each.placement = (
                each.placement,
                grouping.place(each.message, each.ranking, conversation_of),
            )
            recent[key] = each.placement.conversation
            if before != each.placement:
                changed.append(each.placement)
        self._settle(recent)
        return changed

    def _unseen(self, messages: Iterable[Message]) -> list[Message]:
        unseen: dict[str, Message] = {}
        newest = self._newest
        for message in messages:
            if message.id in unseen or message.id in self._unsettled or message.id in self._settled:
                continue
            if newest and message.time < newest.time:
                raise UnbraidError(
                    f"message {message.id!r} is older than {newest.id!r}; "
                    "feed a stream oldest first"
                )
            newest = unseen[message.id] = message
        return list(unseen.values())

    def _rank(self, spoken: list[Message]) -> dict[str, Ranking]:
        """Rank the new messages, and again those that have them in their context."""
        fresh = list(zip(spoken, self._engine.encode(spoken), strict=True))
        messages, encodings = zip(*self._spoken, *fresh, strict=True)
        start = max(0, len(self._spoken) - CONTEXT_AFTER)
        [rankings] = self._engine.rank([Span(messages, encodings, start, len(messages))])
        self._spoken.extend(fresh)
        return {
            message.id: ranking for message, ranking in zip(messages[start:], rankings, strict=True)
        }

    def _settle(self, recent: dict[str, str]) -> None:
        """Keep only the conversation of each message that can move no more."""
        movable = {
            self._spoken[-back][0].id
            for back in range(1, min(len(self._spoken), CONTEXT_AFTER) + 1)
        }
        reached = False
        for key, each in list(self._unsettled.items()):
            reached = reached or key in movable
            targets = [target for target in (each.message.thread, each.message.reply_to) if target]
            stands_alone = each.message.system and not targets
            if reached and not stands_alone and len(self._unsettled) <= _MAX_UNSETTLED:
                continue
            del self._unsettled[key]
            self._settled[key] = recent[key]
            for target in targets:
                if target in self._settled:
                    self._settled.move_to_end(target)
        while len(self._settled) > _REMEMBERED_IDS:
            self._settled.popitem(last=False)


@lru_cache(maxsize=2)
def _engine(method: Method, encoder: EncoderName, device: Device, model: str) -> "Engine":
    from unbraid.core.engine.engine import Engine

    return Engine.load(encoder=encoder, device=device, method=method, model=model or None)
