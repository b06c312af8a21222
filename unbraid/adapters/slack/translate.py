"""Slack's payloads as the service's events. Pure."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from unbraid.adapters import slack_markup
from unbraid.adapters.content.reactions import emoji_name
from unbraid.adapters.content.slack import slack_message
from unbraid.adapters.content.slack_text import is_from_app, markup_of
from unbraid.adapters.slack.render import MARK
from unbraid.adapters.slack_markup import Record
from unbraid.bot.contract.events import (
    Channel,
    ChannelJoined,
    ChannelMoved,
    ChannelRemoved,
    Deleted,
    Event,
    Reacted,
    Revision,
    Space,
    SpaceRemoved,
)
from unbraid.bot.contract.platform import Mention
from unbraid.core.message import Message, Reaction

PLATFORM = "slack"

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)
_ADDRESS = re.compile(r"\s*<@(\w+)(?:\|[^<>]*)?>[\s,:]*")
_LINK = re.compile(r"https://[\w.-]+/archives/(\w+)/p(\d+)(\d{6})(?:[?|].*)?")
_LEFT = {
    "channel_left",
    "group_left",
    "channel_deleted",
    "group_deleted",
    "channel_archive",
    "group_archive",
}


@dataclass(frozen=True, slots=True)
class Identity:
    """The bot and its workspace, as `auth.test` gives them."""

    space: Space
    name: str
    url: str
    user: str
    bot: str
    scopes: frozenset[str] | None

    def wrote(self, record: Record) -> bool:
        """Whether a message record is one of the bot's own posts."""
        return record.get("user") == self.user or record.get("bot_id") == self.bot


def time_of(ts: str) -> datetime:
    """The exact time that a Slack timestamp stands for."""
    return _EPOCH + int(Decimal(ts) * 1_000_000) * _MICROSECOND


def ts_of(time: datetime) -> str:
    """The inverse of `time_of`."""
    seconds, microseconds = divmod(max(0, (time - _EPOCH) // _MICROSECOND), 1_000_000)
    return f"{seconds}.{microseconds:06d}"


def permalink(identity: Identity, channel: Channel, message: Message) -> str:
    """The address that `chat.getPermalink` would give."""
    query = f"?thread_ts={message.thread}&cid={channel.id}" if message.in_thread else ""
    return f"{identity.url.rstrip('/')}/archives/{channel.id}/p{message.id.replace('.', '')}{query}"


def linked_message(channel: Channel, url: str) -> str | None:
    """The id in a link to one of the channel's messages."""
    link = _LINK.fullmatch(url.strip().strip("<>"))
    return f"{link[2]}.{link[3]}" if link and link[1] == channel.id else None


def is_chat(record: Record, identity: Identity) -> bool:
    """Whether a record holds somebody's words to other people, and not the bot's or to the bot."""
    return _is_spoken_by_another(record, identity) and _command_in(record, identity) is None


def _is_spoken_by_another(record: Record, identity: Identity) -> bool:
    return "ts" in record and slack_markup.is_spoken(record) and not identity.wrote(record)


def _command_in(record: Record, identity: Identity) -> str | None:
    """What follows the bot's name, in a person's message that starts with it."""
    addressed = _ADDRESS.match(record.get("text") or "")
    if addressed is None or addressed[1] != identity.user or is_from_app(record):
        return None
    return slack_markup.typed_text(addressed.string[addressed.end() :])


def mention_in(event: Record, identity: Identity) -> Mention | None:
    """The mention of the bot in a person's new message. An edit is none."""
    if event.get("type") != "message" or not _is_spoken_by_another(event, identity):
        return None
    is_named = identity.user in slack_markup.mentioned_users(event.get("text") or "")
    if not is_named or is_from_app(event) or not event.get("user"):
        return None
    channel, command = Channel(identity.space, event["channel"]), _command_in(event, identity)
    return Mention(channel, event["user"], event["ts"], command or "", event.get("thread_ts"))


def reaction_in(event: Record, space: Space) -> Reacted | None:
    """The reaction that an event adds to a message or takes from it."""
    item = event.get("item") or {}
    is_added = event.get("type") == "reaction_added"
    if not (is_added or event.get("type") == "reaction_removed") or item.get("type") != "message":
        return None
    reaction = Reaction(emoji_name(event["reaction"]), event["user"], count=int(is_added))
    channel = Channel(space, item["channel"])
    return Reacted(channel, item["ts"], reaction, time_of(event["event_ts"]))


def has_mark(record: Record, key: str) -> bool:
    """Whether a post was rendered with this key."""
    in_metadata = record.get("metadata", {}).get("event_payload", {}).get("key") == key
    return in_metadata or any(
        block.get("block_id") == f"{MARK}:{key}" for block in record.get("blocks") or ()
    )


def display_name(user: Record) -> str:
    """What Slack shows for a user object."""
    profile = user.get("profile") or {}
    return str(
        profile.get("display_name") or profile.get("real_name") or user.get("name") or user["id"]
    )


def named_in(record: Record) -> tuple[str, ...]:
    """The ids of the people and channels whose names `revision` needs."""
    markup = markup_of(record)
    author = (record["user"],) if record.get("user") else ()
    return (*author, *slack_markup.mentioned_users(markup), *slack_markup.unnamed_channels(markup))


def app_users(records: Iterable[Record]) -> set[str]:
    """The users in whose name an app posted. `revision` needs to know which of them are bots."""
    return {record["user"] for record in records if record.get("user") and is_from_app(record)}


def revision(
    record: Record,
    names: Mapping[str, str],
    edited: datetime | None = None,
    *,
    is_bot: Mapping[str, bool] | None = None,
) -> Revision:
    """A message record, live or from history."""
    message = slack_message(record, time_of(record["ts"]), names, is_bot or {})
    return Revision(message, edited or _last_edit(record))


def past_revision(
    record: Record,
    names: Mapping[str, str],
    asked: datetime,
    *,
    is_bot: Mapping[str, bool] | None = None,
) -> Revision:
    """A record from history.

    Slack stamps edits in whole seconds. Once that second is over, no edit within it is later.
    """
    stamped, edited = _last_edit(record), None
    if stamped and not stamped.microsecond and stamped + timedelta(seconds=1) <= asked:
        edited = stamped.replace(microsecond=999_999)
    return revision(record, names, edited, is_bot=is_bot)


def record_in(event: Record) -> Record:
    """The message that a `message` event is about. An edit's outer `ts` is not the message's."""
    record: Record = (
        event.get("message", {}) if event.get("subtype") == "message_changed" else event
    )
    return record


def edit_time(event: Record) -> datetime | None:
    """When an event changed a message's words. None for a preview or a new reply count."""
    record, before = record_in(event), event.get("previous_message")
    if record is event or (before and markup_of(before) == markup_of(record)):
        return None
    stamped, sent = _last_edit(record), time_of(event.get("event_ts") or event["ts"])
    if stamped is None:
        return sent if before else None
    # Slack stamps edits in whole seconds. The event's own time orders those within one second.
    return (
        stamped
        if stamped.microsecond
        else min(max(sent, stamped), stamped.replace(microsecond=999_999))
    )


def other_events(event: Record, identity: Identity) -> list[Event]:
    """What an event means when it brings no message: a deletion, a joining or a removal."""
    kind, space = event.get("type"), identity.space
    if kind == "app_uninstalled" or (
        kind == "tokens_revoked" and identity.user in event["tokens"].get("bot", ())
    ):
        return [SpaceRemoved(space)]
    if kind == "channel_id_changed":
        old, new = Channel(space, event["old_channel_id"]), Channel(space, event["new_channel_id"])
        return [ChannelMoved(old, new)]
    if not isinstance(event.get("channel"), str):
        return []
    channel, about_bot = Channel(space, event["channel"]), event.get("user") == identity.user
    if kind in _LEFT or (kind == "member_left_channel" and about_bot):
        return [ChannelRemoved(channel)]
    if kind == "member_joined_channel" and about_bot:
        return [ChannelJoined(channel)]
    if event.get("subtype") == "message_deleted":
        return [Deleted(channel, (event["deleted_ts"],))]
    # A thread's first message is not removed but replaced.
    record = record_in(event)
    became_command = record is not event and _command_in(record, identity) is not None
    is_gone = became_command or record.get("subtype") == "tombstone"
    return [Deleted(channel, (record["ts"],))] if is_gone else []


def _last_edit(record: Record) -> datetime | None:
    ts = (record.get("edited") or {}).get("ts")
    return time_of(ts) if ts else None
