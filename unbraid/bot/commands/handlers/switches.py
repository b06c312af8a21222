"""What a channel's managers can turn on and off."""

from unbraid.bot.commands.arguments import on_or_off
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, Argument, HelpSection, command
from unbraid.bot.contract.view import View, notice
from unbraid.bot.store.state import set_state


@command(
    "links",
    "Post a link when a message answers a question far above",
    [on_or_off("Whether to post reply links here")],
    section=HelpSection.MANAGE,
    access=Access.MANAGE | Access.CHANNEL_ON,
)
async def set_links(context: RequestContext, state: bool) -> View:
    """Reply links are off until someone asks for them."""
    await set_state(context.store, context.channel, links=1 if state else None)
    if not state:
        return notice("Reply links are off.")
    return notice(
        "Reply links are on. When a message clearly answers a question far above it, Unbraid "
        "posts a link between them, at most once in five minutes."
    )


_CORRECTORS = Argument(
    "who",
    "Who may rename, mark and regroup items here",
    lambda text, _: text.lower(),
    choices=("everyone", "managers"),
)


@command(
    "corrections",
    "Who may rename, mark and regroup items",
    [_CORRECTORS],
    section=HelpSection.MANAGE,
    access=Access.MANAGE,
)
async def set_correctors(context: RequestContext, who: str) -> View:
    """By default, everyone who can post in the channel."""
    await set_state(
        context.store, context.channel, managers_correct=1 if who == "managers" else None
    )
    if who == "managers":
        return notice(
            "Only this channel's staff and those who manage it can now correct its items."
        )
    return notice("Everyone who can post in this channel can now correct its items.")
