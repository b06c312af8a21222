"""Who reacted to a message. History only counts them."""

import discord

from unbraid.adapters.content.reactions import emoji_name, reactions_of
from unbraid.core.message import Reaction

# One call's worth. The rest of a crowd are only counted.
_MOST_NAMED = 100


async def reactions_on(message: discord.Message) -> list[Reaction]:
    """People are listed, at a call for each emoji, only where it matters who they are."""
    found = []
    for reaction in message.reactions:
        emoji = reaction.emoji if isinstance(reaction.emoji, str) else reaction.emoji.name
        counted = Reaction(emoji_name(emoji), count=reaction.count)
        if counted.is_tick or counted.is_eyes:
            users = await _users(reaction)
            # A bot's reaction is often a button, and says nothing.
            people = {str(user.id) for user in users if not user.bot}
            unnamed = reaction.count - len(users) if reaction.count > _MOST_NAMED else 0
            found += reactions_of(emoji, len(people) + unnamed, people)
        else:
            found.append(counted)
    return found


async def _users(reaction: discord.Reaction) -> set[discord.User | discord.Member]:
    """The first of them by id, and the message's author if they are among the rest."""
    kinds = {
        discord.ReactionType.normal: reaction.normal_count,
        discord.ReactionType.burst: reaction.burst_count,
    }
    before_author = discord.Object(reaction.message.author.id - 1)
    users = set()
    for kind, count in kinds.items():
        if count:
            limit = min(count, _MOST_NAMED)
            users |= {user async for user in reaction.users(type=kind, limit=limit)}
        if count > _MOST_NAMED:
            from_author = reaction.users(type=kind, limit=1, after=before_author)
            users |= {user async for user in from_author}
    return users
