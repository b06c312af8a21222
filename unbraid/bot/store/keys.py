"""Every Redis key: who owns it, whether it holds people's words, and what erases it.

The scripts' keys, every erasure, the backup and the erasure test all derive from `KEYS`, so a new
key is one line here. A name that is not declared cannot be used, from Python or from Lua.
"""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from unbraid.bot.contract.events import Channel, Space

FORMAT_KEY = "unbraid:format"

# A channel, a space, or the name of a part of the service, such as "queue".
Owner = Channel | Space | str


class Erased(Enum):
    """The first thing that erases a key. Each of the first three is also erased by the next."""

    WITH_MESSAGE = auto()
    """A message's entries go when it is deleted or expires, or when its author opts out."""
    WHEN_OFF = auto()
    """It goes when its channel is turned off."""
    ON_REMOVAL = auto()
    """It goes when the bot is removed from its channel or space."""
    AFTER_REMOVAL = auto()
    """It outlives a removal for a while, so that posts are corrected if the bot comes back."""
    NEVER = auto()
    """A removal leaves the choices that people made in it, and nothing that names them."""
    BY_ITSELF = auto()
    """It has a time to live, or its entries go when their work is done."""


@dataclass(frozen=True, slots=True)
class Key:
    """The declaration of a key.

    Attributes:
        owner: "channel", "space", or the name of a part of the service.
        name: The key's last part, and its name in the scripts' table `K`.
        erased: What erases it.
        holds: What is in it.
        words: Whether that is people's words, or anything made from them.
        per: If there is one such key for each of several things, such as people, which things.
        carried: Whether it is copied when its channel gets a new id, as nothing could make it
            again. It must then be a hash, a set or a sorted set.
        saved: Whether a backup has it as it is, as the platform could not give it back. Likewise.
        text: The Lua function that takes a message out of it when its text changes or goes.
        message: The one that does so only when the message goes.
        person: The one that takes a person out of it, at `forget` and `optout`.

    These run in the table's order, and are given the id, the key, and for `text` the message.
    A person's is given a cursor instead, and returns the next one for as long as it has more to do.
    `lua/prelude/redis.lua` has a function for each plain shape of key.
    """

    owner: str
    name: str
    erased: Erased
    holds: str
    words: bool = False
    per: str = ""
    carried: bool = False
    saved: bool = False
    text: str = ""
    message: str = ""
    person: str = ""


# fmt: off
KEYS = (
    Key("channel", "state", Erased.NEVER, "settings, how far history is read, and progress"),
    Key("channel", "cleared", Erased.WHEN_OFF, "when each setting or schedule was last turned off"),
    # Messages
    Key("channel", "messages", Erased.WITH_MESSAGE, "each message's record", words=True,
        message="drop_field"),
    Key("channel", "order", Erased.WITH_MESSAGE, "each message's time", message="drop_score"),
    Key("channel", "replies", Erased.WITH_MESSAGE, "native replies, by what they reply to",
        text="drop_reply"),
    Key("channel", "reactions", Erased.WITH_MESSAGE, "who reacted to each message", carried=True,
        message="drop_field", person="drop_reactions_of"),
    Key("channel", "early_reactions", Erased.WHEN_OFF, "those that came before their message"),
    Key("channel", "spoke", Erased.WHEN_OFF, "each author's latest time", person="drop_speaker"),
    Key("channel", "deleted", Erased.AFTER_REMOVAL, "the ids of deleted messages", carried=True),
    Key("channel", "heirs", Erased.WHEN_OFF, "a deleted id's stand-in, for buttons", carried=True),
    Key("channel", "cutoffs", Erased.ON_REMOVAL, "a copy of the space's opt-outs"),
    Key("channel", "erasing", Erased.ON_REMOVAL, "the opt-outs that are not yet carried out"),
    # The search index
    Key("channel", "index", Erased.WITH_MESSAGE, "the messages under each term", words=True),
    Key("channel", "sketches", Erased.WITH_MESSAGE, "what items are about, roughly", words=True),
    Key("channel", "terms", Erased.WITH_MESSAGE, "each message's terms, hashed", words=True,
        text="unindex_terms"),
    # What the worker makes of them
    Key("channel", "encodings", Erased.WITH_MESSAGE, "each message's vectors", words=True,
        text="drop_field"),
    Key("channel", "placements", Erased.WITH_MESSAGE, "each message's conversation and parent",
        message="drop_placement"),
    Key("channel", "members", Erased.WITH_MESSAGE, "each conversation's messages"),
    Key("channel", "changed", Erased.WHEN_OFF, "the ids that changed since the last job"),
    Key("channel", "stale", Erased.WITH_MESSAGE, "the ids that are to be ranked",
        message="drop_score"),
    Key("channel", "spoiled", Erased.WHEN_OFF, "the ids that changed during the present job",
        text="spoil"),
    Key("channel", "fresh", Erased.WITH_MESSAGE, "the ids that may get an unasked post",
        message="drop_score"),
    Key("channel", "aside", Erased.WITH_MESSAGE, "the ids that the engine cannot read",
        text="drop_member"),
    Key("channel", "trials", Erased.WHEN_OFF, "what workers were trying when they died",
        text="drop_pairs"),
    Key("channel", "unfinished", Erased.WITH_MESSAGE, "the ids whose job failed, to try again",
        message="drop_score"),
    Key("channel", "resting", Erased.BY_ITSELF, "the pause before they are tried again"),
    Key("channel", "lease", Erased.WHEN_OFF, "the worker's lease"),
    # Items
    Key("channel", "items", Erased.WITH_MESSAGE, "each item's ids, offsets and status",
        message="drop_item"),
    Key("channel", "item_order", Erased.WITH_MESSAGE, "each item's latest time"),
    Key("channel", "conversation_items", Erased.WITH_MESSAGE, "each conversation's items"),
    Key("channel", "owed", Erased.WITH_MESSAGE, "open asks, by whom they are put to"),
    Key("channel", "waiting_on_helpers", Erased.WITH_MESSAGE, "open asks, by when the wait began"),
    Key("channel", "waiting_on_first_reply", Erased.WITH_MESSAGE, "open asks that have no reply"),
    Key("channel", "waiting_on_asker", Erased.WITH_MESSAGE, "those that wait on their asker"),
    Key("channel", "reminded", Erased.WITH_MESSAGE, "the waits that a reminder has named",
        carried=True, saved=True, message="drop_score"),
    Key("channel", "expired_open", Erased.WHEN_OFF, "when asks were put that expired unanswered"),
    Key("channel", "unread", Erased.WHEN_OFF, "the ids that changed since items were read"),
    Key("channel", "unread_conversations", Erased.WHEN_OFF, "the conversations to read again"),
    Key("channel", "unread_parts", Erased.WHEN_OFF, "the ids near which each of those changed"),
    # A language model's part
    Key("channel", "model_readings", Erased.WITH_MESSAGE, "its items and words", words=True),
    Key("channel", "model_saw", Erased.WITH_MESSAGE, "its readings, by the messages that it saw",
        text="drop_readings_of"),
    Key("channel", "model_asked", Erased.BY_ITSELF, "that somebody lately asked about the channel"),
    Key("channel", "model_disagreed", Erased.BY_ITSELF, "how many answers lately went unused"),
    Key("channel", "model_turn", Erased.BY_ITSELF, "that a worker is waiting for the model"),
    # People's corrections
    Key("channel", "pins", Erased.WITH_MESSAGE, "where people put messages", carried=True,
        saved=True, message="drop_field"),
    Key("channel", "regroupings", Erased.WHEN_OFF, "how to undo a move", carried=True, saved=True),
    Key("channel", "notes", Erased.WITH_MESSAGE, "titles and marks", words=True, carried=True,
        saved=True, message="pass_on_note", person="drop_from_notes"),
    Key("channel", "chosen", Erased.WITH_MESSAGE, "the answers that notes name", carried=True,
        saved=True, message="drop_chosen_answer"),
    Key("channel", "restored", Erased.WHEN_OFF, "the times of ids that a backup had corrections of",
        carried=True),
    # Kept answers, which outlive the retention period
    Key("channel", "kept", Erased.WHEN_OFF, "each one's ids and offsets", carried=True, saved=True),
    Key("channel", "kept_messages", Erased.WHEN_OFF, "their messages' records", words=True,
        person="drop_kept_of"),
    Key("channel", "kept_order", Erased.WHEN_OFF, "each of those messages' time"),
    Key("channel", "kept_links", Erased.WHEN_OFF, "answers by message; those by author and thread"),
    Key("channel", "kept_checked", Erased.WHEN_OFF, "when the platform last had each as it is"),
    Key("channel", "kept_index", Erased.WHEN_OFF, "their own search index", words=True),
    Key("channel", "kept_sketches", Erased.WHEN_OFF, "what each is about, roughly", words=True),
    Key("channel", "kept_terms", Erased.WHEN_OFF, "each one's terms, hashed", words=True),
    Key("channel", "kept_encodings", Erased.WHEN_OFF, "each one's vectors", words=True),
    Key("channel", "kept_unencoded", Erased.WHEN_OFF, "those that have none yet"),
    Key("channel", "kept_ranking", Erased.WHEN_OFF, "how often each answer's question came again",
        carried=True, saved=True),
    Key("channel", "kept_repeats", Erased.WHEN_OFF, "the answer that each question repeats, if any",
        carried=True, saved=True, message="drop_repeat"),
    Key("channel", "kept_to_compare", Erased.WHEN_OFF, "the questions not yet looked at for that"),
    Key("channel", "dropped", Erased.WHEN_OFF, "the questions that staff do not want kept",
        carried=True, saved=True),
    Key("channel", "older", Erased.WHEN_OFF, "a batch of older history, for a worker", words=True),
    Key("channel", "older_edited", Erased.WHEN_OFF, "the ids edited while that history is read"),
    Key("channel", "older_lease", Erased.BY_ITSELF, "the lease of the gateway that reads it"),
    # Publishing
    Key("channel", "schedules", Erased.WHEN_OFF, "digest schedules"),
    Key("channel", "posts", Erased.AFTER_REMOVAL, "what each public post is about"),
    Key("channel", "due", Erased.AFTER_REMOVAL, "the posts that are to be sent or corrected"),
    Key("channel", "quotes", Erased.AFTER_REMOVAL, "posts, by the messages and people in them"),
    Key("channel", "awaited", Erased.AFTER_REMOVAL, "ids quoted before a removal", carried=True),
    Key("channel", "sending", Erased.BY_ITSELF, "the outbox's lease"),
    Key("channel", "linked", Erased.BY_ITSELF, "the pause between two reply links"),
    Key("channel", "suggested", Erased.BY_ITSELF, "the pause between two suggestions"),
    # A workspace or server
    Key("space", "channels", Erased.ON_REMOVAL, "the ids of its channels"),
    Key("space", "cutoffs", Erased.NEVER, "up to when each person's messages are kept out"),
    Key("space", "secret", Erased.NEVER, "the key of the hashes that replace people's ids"),
    Key("space", "credential", Erased.ON_REMOVAL, "a hash of its token"),
    Key("space", "caught_up", Erased.ON_REMOVAL, "when each person last caught up",
        saved=True, person="drop_field"),
    Key("space", "catch_ups", Erased.ON_REMOVAL, "each person's catch-ups and their channels",
        saved=True, person="drop_catch_up_periods"),
    Key("space", "homes", Erased.ON_REMOVAL, "whose Home tabs are to be cleared, and when"),
    Key("space", "welcomed", Erased.ON_REMOVAL, "the people who have had the welcome", saved=True),
    Key("space", "notices", Erased.ON_REMOVAL, "what to tell each person at their next command"),
    Key("space", "mentioned", Erased.BY_ITSELF, "a mention that was answered", per="message"),
    Key("space", "requests", Erased.BY_ITSELF, "a person's requests this minute", per="person"),
    Key("space", "suggested", Erased.BY_ITSELF, "the pause between a person's", per="person"),
    # The service
    Key("encoders", "as_set", Erased.BY_ITSELF, "that a worker has the encoder that was set"),
    Key("encoders", "fallen_back", Erased.BY_ITSELF, "that one works with `static` in its place"),
    Key("searches", "waiting", Erased.BY_ITSELF, "the searches that wait for a worker"),
    Key("searches", "asked", Erased.BY_ITSELF, "a query's words", words=True, per="search"),
    Key("searches", "answered", Erased.BY_ITSELF, "its meaning", words=True, per="search"),
    Key("searches", "served", Erased.BY_ITSELF, "that a worker is there to take them"),
    Key("queue", "urgent", Erased.BY_ITSELF, "a stream of the channels that somebody waits for"),
    Key("queue", "routine", Erased.BY_ITSELF, "a stream of the other channels with work"),
    Key("queue", "queued", Erased.BY_ITSELF, "which channels are in those streams"),
    Key("queue", "health", Erased.BY_ITSELF, "the health check's write"),
    Key("timetables", "digests", Erased.BY_ITSELF, "when each channel's next digest is due"),
    Key("timetables", "upkeep", Erased.BY_ITSELF, "when each channel is next tidied"),
    Key("timetables", "outbox", Erased.BY_ITSELF, "when each has posts to send", per="platform"),
    Key("timetables", "model", Erased.BY_ITSELF, "when the language model next looks at each"),
    Key("timetables", "kept", Erased.BY_ITSELF, "when a gateway next sees to kept answers",
        per="platform"),
    Key("timetables", "keeping", Erased.BY_ITSELF, "when a worker next does"),
    Key("model", "spent", Erased.BY_ITSELF, "the tokens that it has taken", per="day"),
    Key("model", "problem", Erased.BY_ITSELF, "why its last request failed"),
    Key("migration", "lock", Erased.BY_ITSELF, "which process is migrating the data"),
    Key("doctor", "probe", Erased.BY_ITSELF, "the write that `unbraid doctor` tries"),
)
# fmt: on


def kind_of(owner: Owner) -> str:
    """What `Key.owner` calls an owner."""
    if isinstance(owner, Channel):
        return "channel"
    return "space" if isinstance(owner, Space) else owner


@cache
def declared_for(kind: str) -> dict[str, Key]:
    """The keys of one kind of owner, by name."""
    return {declared.name: declared for declared in KEYS if declared.owner == kind}


def prefix(owner: Owner) -> str:
    """The braces are a hash tag, so that a cluster keeps all of an owner's keys in one slot."""
    return f"unbraid:{{{owner}}}:"


def owner_of(name: str) -> Owner:
    """The owner of a key with a full name."""
    owner = name.partition("{")[2].partition("}")[0]
    if owner.count(":") == 2:
        return Channel.parse(owner)
    return Space(*owner.split(":")) if ":" in owner else owner


def key(owner: Owner, name: str, subject: str = "") -> str:
    """A key's full name. `subject` says which, for a key that is declared `per` something."""
    declared = declared_for(kind_of(owner))[name]
    return prefix(owner) + (f"{name}:{subject}" if declared.per else name)


def names_erased(kind: str, *causes: Erased) -> list[str]:
    """The names of the keys that go whole for any of the causes."""
    return [name for name, declared in declared_for(kind).items() if declared.erased in causes]
