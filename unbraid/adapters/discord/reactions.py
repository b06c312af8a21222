"""Who reacted to a message. History only counts them."""

import discord

from unbraid.adapters.content.reactions import emoji_name, reactions_of
from unbraid.core.message import Reaction


async def reactions_on(message: discord.Message) -> list[Reaction]:
    """People are listed, at a call for each emoji, only where it matters who they are."""
    found = []
    for reaction in message.reactions:
        emoji = reaction.emoji if isinstance(reaction.emoji, str) else reaction.emoji.name
        counted = Reaction(emoji_name(emoji), count=reaction.count)
        if counted.is_tick or counted.is_eyes:
            found += reactions_of(emoji, 0, await _people(reaction))
        else:
            found.append(counted)
    return found


async def _people(reaction: discord.Reaction) -> set[str]:
    """A bot's reaction is often a button, and says nothing."""
    kinds = {
        discord.ReactionType.normal: reaction.normal_count,
        discord.ReactionType.burst: reaction.burst_count,
    }
    people = set()
    for kind, count in kinds.items():
        if count:
            people |= {str(user.id) async for user in reaction.users(type=kind) if not user.bot}
    return people
