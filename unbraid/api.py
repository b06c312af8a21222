"""The Python API. Import its names from `unbraid`."""

from collections import Counter, OrderedDict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING

from unbraid.adapters.files import Chat as Chat
from unbraid.adapters.files import read_chat as read_chat
from unbraid.core import items
from unbraid.core.engine import grouping
from unbraid.core.engine.following import Follower
from unbraid.core.engine.ranking import Device, EncoderName, Method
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


def untangle(
    messages: Iterable[Message],
    *,
    method: Method = "fused",
    encoder: EncoderName = "multilingual",
    device: Device = "auto",
    model: str | PathLike[str] | None = None,
) -> list[Conversation]:
    """Group one channel's messages, given in any order, into conversations, oldest first.

    Args:
        messages: Each with its own id. Every one ends up in exactly one conversation.
        method: `fused`, or `bicl` or `lds` for one paper's method alone.
        encoder: `multilingual`, whose base is fetched once; `static`, which ships in the package;
            or `minilm`, which needs the extra of that name.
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
    encoder: EncoderName = "multilingual",
    device: Device = "auto",
    model: str | PathLike[str] | None = None,
) -> list[Item]:
    """The asks, news and discussions in one channel's conversations, oldest first.

    It takes the options of `untangle`, so that one set serves both.
    """
    return items.find_items(list(conversations), _reader(encoder, device, model))


def summarize(
    conversations: Iterable[Conversation],
    *,
    encoder: EncoderName = "multilingual",
    device: Device = "auto",
    model: str | PathLike[str] | None = None,
) -> list[Summary]:
    """The title, status, opening and outcome of each conversation, in its people's own words.

    It takes the options of `find_items`.
    """
    return items.summarize(list(conversations), _reader(encoder, device, model))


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
        encoder: EncoderName = "multilingual",
        device: Device = "auto",
        model: str | PathLike[str] | None = None,
    ) -> None:
        chats = {}
        for name, given in channels.items():
            conversations = list(given)
            messages, placements = in_channel_order(conversations)
            found = find_items(conversations, encoder=encoder, device=device, model=model)
            chats[name] = (messages, placements, found)
        super().__init__(chats, _engine("fused", encoder, device, fspath(model or "")))


class Stream:
    """One live channel, untangled as messages arrive, in bounded memory and at a constant cost.

    Each message is placed at once, and the next 32 may still move it. The latest placement of each
    is the one that `untangle` gives for the messages so far. The one exception is a native reply to
    a message that is no longer among the last 100,000 posted or replied to: it opens a
    conversation. The arguments are those of `untangle`. Use a stream from one thread at a time.
    """

    def __init__(
        self,
        *,
        method: Method = "fused",
        encoder: EncoderName = "multilingual",
        device: Device = "auto",
        model: str | PathLike[str] | None = None,
    ) -> None:
        self._conversation_of: OrderedDict[str, str] = OrderedDict()  # The least lately used first.
        engine = _engine(method, encoder, device, fspath(model or ""))
        self._follower = Follower(engine, self._conversation_of)
        self._newest: Message | None = None

    def add(self, message: Message) -> list[Placement]:
        """Any earlier placements that changed, and then the message's. A repeated id gives none."""
        return self.extend([message])

    def extend(self, messages: Iterable[Message]) -> list[Placement]:
        """Like `add` for each of several messages, oldest first, and quicker."""
        arrived = self._unseen(messages)
        placements = self._follower.extend(arrived) if arrived else []
        for message in arrived:
            self._remember(message)
        while len(self._conversation_of) > _REMEMBERED_IDS:
            self._conversation_of.popitem(last=False)
        return placements

    def _unseen(self, messages: Iterable[Message]) -> list[Message]:
        unseen: dict[str, Message] = {}
        newest = self._newest
        for message in messages:
            if message.id in unseen or message.id in self._conversation_of:
                continue
            if newest and message.time < newest.time:
                raise UnbraidError(
                    f"message {message.id!r} is older than {newest.id!r}; "
                    "feed a stream oldest first"
                )
            newest = unseen[message.id] = message
        return list(unseen.values())

    def _remember(self, message: Message) -> None:
        self._newest = message
        for target in (message.thread, message.reply_to):
            if target and target in self._conversation_of:
                self._conversation_of.move_to_end(target)


def _reader(encoder: EncoderName, device: Device, model: str | PathLike[str] | None) -> Reader:
    tuned = None
    if encoder == "multilingual":
        tuned = _engine("fused", encoder, device, fspath(model or "")).multilingual
    return Reader.load(Path(model) if model else None, tuned)


@lru_cache(maxsize=2)
def _engine(method: Method, encoder: EncoderName, device: Device, model: str) -> "Engine":
    from unbraid.core.engine.engine import Engine

    engine = Engine.load(encoder=encoder, device=device, method=method, model=model or None)
    if engine.multilingual:
        engine.multilingual.remember_texts()
    return engine
