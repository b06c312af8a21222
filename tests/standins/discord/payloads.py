"""Discord's objects, with the fields that its OpenAPI description requires."""

import re

from tests.standins.discord.guilds import Guild, Thread
from tests.standins.model import Channel, Person, Said

LONG_AGO = "2020-01-01T00:00:00+00:00"


def user(person: Person) -> dict:
    names = {"username": f"user{person.id[-6:]}", "global_name": person.name, "discriminator": "0"}
    rest = {"avatar": None, "public_flags": 0, "flags": 0, "primary_guild": None}
    return {"id": person.id, "bot": person.bot, **names, **rest}


def member(guild: Guild, person: Person, *, with_user: bool = True) -> dict:
    unset = dict.fromkeys(("avatar", "banner", "communication_disabled_until", "premium_since"))
    state = {"flags": 0, "joined_at": LONG_AGO, "pending": False, "mute": False, "deaf": False}
    payload = {
        "roles": guild.roles_of(person),
        "nick": guild.nicknames.get(person.id),
        **unset,
        **state,
    }
    return payload | ({"user": user(person)} if with_user else {})


def role(guild: Guild, id_: str, bot: Person) -> dict:
    look = {
        "color": 0,
        "colors": {"primary_color": 0},
        "hoist": False,
        "icon": None,
        "unicode_emoji": None,
    }
    own = (
        {"managed": True, "tags": {"bot_id": bot.id}}
        if id_ == guild.bot_role
        else {"managed": False}
    )
    name = "@everyone" if id_ == guild.id else guild.role_names.get(id_, "role")
    rest = {"position": int(id_ != guild.id), "mentionable": False, "flags": 0}
    return {"id": id_, "name": name, "permissions": str(guild.roles[id_]), **rest, **look, **own}


def channel(guild: Guild, channel: Channel) -> dict:
    overwrites = [
        {"id": id_, "type": int(id_ not in guild.roles), "allow": str(allow), "deny": str(deny)}
        for id_, (allow, deny) in guild.overwrites[channel.id].items()
    ]
    place = {"id": channel.id, "guild_id": guild.id, "name": channel.name, "position": 0}
    tags = []
    for name, id_ in channel.tags.items():
        emoji = {"emoji_id": None, "emoji_name": "✅" if name == "Fertig" else None}
        tags.append({"id": id_, "name": name, "moderated": False, **emoji})
    kind = {"type": 15, "available_tags": tags} if channel.forum else {"type": 0}
    return {**place, **kind, "flags": 0, "permission_overwrites": overwrites}


def thread(thread: Thread) -> dict:
    starter = thread.starter
    state = {
        "archived": thread.archived_at is not None,
        "archive_timestamp": (thread.archived_at or starter.time).isoformat(),
        "auto_archive_duration": 1440,
        "locked": thread.locked,
    }
    place = {"id": starter.id, "guild_id": starter.channel.space, "parent_id": starter.channel.id}
    counts = {
        "message_count": len(starter.replies),
        "total_message_sent": len(starter.replies),
        "member_count": 1,
    }
    last = starter.replies[-1].id if starter.replies else None
    about = {
        "type": 12 if thread.private else 11,
        "name": thread.name,
        "owner_id": thread.owner.id,
        "applied_tags": [starter.channel.tags[name] for name in thread.tags],
        "flags": 2 * thread.pinned,
    }
    return {**place, **counts, **about, "last_message_id": last, "thread_metadata": state}


def blank_message(id_: str, channel_id: str, author: Person) -> dict:
    empty = {
        key: [] for key in ("mentions", "mention_roles", "attachments", "embeds", "components")
    }
    times = {"timestamp": LONG_AGO, "edited_timestamp": None}
    state = {
        "type": 0,
        "flags": 0,
        "pinned": False,
        "mention_everyone": False,
        "tts": False,
        "content": "",
    }
    return {"id": id_, "channel_id": channel_id, "author": user(author), **empty, **times, **state}


def message(said: Said, people: dict[str, Person], *, nested: bool = False) -> dict:
    """A message as REST gives it: no server, no member and no nonce."""
    payload = blank_message(said.id, place_of(said), said.author)
    mentioned = [
        people[id_] for id_ in dict.fromkeys(re.findall(r"<@!?(\d+)>", said.text)) if id_ in people
    ]
    payload |= {
        "content": said.text,
        "timestamp": said.time.isoformat(),
        "type": 7 if said.notice else 0,
    }
    payload["edited_timestamp"] = said.edited.isoformat() if said.edited else None
    if parent := said.reply_to:
        reference = {
            "type": 0,
            "message_id": parent.id,
            "channel_id": place_of(parent),
            "guild_id": said.channel.space,
        }
        payload |= {"type": 19, "message_reference": reference}
        if not nested:
            payload["referenced_message"] = (
                None if parent.deleted else message(parent, people, nested=True)
            )
        if not said.screen and parent.author not in mentioned:
            mentioned.append(parent.author)
    payload["mentions"] = [user(person) for person in mentioned]
    if said.forward:
        original = blank_message("", "", said.author) | {"content": said.forward}
        snapshot = {
            key: value
            for key, value in original.items()
            if key not in ("id", "channel_id", "author")
        }
        payload["message_reference"] = {"type": 1, "message_id": "1", "channel_id": "2"}
        payload["message_snapshots"] = [{"message": snapshot}]
    if said.file:
        addresses = dict.fromkeys(("url", "proxy_url"), "https://cdn.example/file")
        payload["attachments"] = [{"id": said.id, "filename": said.file, "size": 1, **addresses}]
    if said.previewed:
        payload["embeds"] = [
            {"type": "link", "url": "https://a.example", "description": "A preview"}
        ]
    if counts := {emoji: len(people) for emoji, people in said.reactions.items() if people}:
        payload["reactions"] = [reaction(emoji, count) for emoji, count in counts.items()]
    if said.screen:
        payload |= {key: said.screen.payload.get(key) or [] for key in ("embeds", "components")}
    return payload


def reaction(emoji: str, count: int) -> dict:
    counts = {"count": count, "count_details": {"burst": 0, "normal": count}, "burst_colors": []}
    return {"emoji": {"id": None, "name": emoji}, "me": False, "me_burst": False, **counts}


def live_message(payload: dict, guild: Guild, people: dict[str, Person]) -> dict:
    """A message as the gateway gives it."""

    def partial(user: dict) -> dict:
        return member(guild, people[user["id"]], with_user=False)

    mentions = [{**user, "member": partial(user)} for user in payload["mentions"]]
    live = {**payload, "guild_id": guild.id, "mentions": mentions}
    # A webhook is no member.
    return live if "webhook_id" in payload else {**live, "member": partial(payload["author"])}


def without_content(payload: dict) -> dict:
    return payload | {
        "content": "",
        "embeds": [],
        "attachments": [],
        "components": [],
        "message_snapshots": [],
    }


def place_of(said: Said) -> str:
    """A forum post's first message lies inside the post, which has its id."""
    if said.thread:
        return said.thread.id
    return said.id if said.channel.forum else said.channel.id
