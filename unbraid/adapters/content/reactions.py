"""Reactions, from the fields that the platforms and their exports have for them."""

from collections.abc import Iterable, Mapping

from unbraid.adapters.content.fields import Record, record, records, string
from unbraid.core.message import Reaction


def emoji_name(name: str) -> str:
    """One name for all the skin tones of Slack's emoji, and for both forms of a character."""
    return name.partition("::")[0].replace("\ufe0f", "").replace(" ", "_")


def reactions_of(emoji: str, count: object, people: Iterable[str]) -> list[Reaction]:
    """One reaction for each person who is named, and one for all who are only counted."""
    name = emoji_name(emoji)
    reactions = [Reaction(name, person) for person in people if person]
    unnamed = int(str(count)[:9]) - len(reactions) if str(count).isdecimal() else 0
    if unnamed > 0:
        reactions.append(Reaction(name, count=unnamed))
    return reactions


def slack_reactions(fields: Record, is_bot: Mapping[str, bool]) -> tuple[Reaction, ...]:
    """A Slack record's. A bot's reaction is often a button, and says nothing."""
    reactions = []
    for entry in records(fields.get("reactions")):
        users = entry.get("users")
        people = map(string, users) if isinstance(users, list) else ()
        reactions += reactions_of(string(entry.get("name")), entry.get("count"), people)
    return tuple(reaction for reaction in reactions if not is_bot.get(reaction.person))


def discord_reactions(fields: Record) -> tuple[Reaction, ...]:
    """A saved Discord message's. Only DiscordChatExporter lists who reacted."""
    reactions: list[Reaction] = []
    for entry in records(fields.get("reactions")):
        users = records(entry.get("users"))
        bots = {string(user.get("id")) for user in users if user.get("isBot") is True}
        emoji = string(record(entry.get("emoji")).get("name"))
        found = reactions_of(emoji, entry.get("count"), [string(user.get("id")) for user in users])
        reactions += [reaction for reaction in found if reaction.person not in bots]
    return tuple(reactions)
