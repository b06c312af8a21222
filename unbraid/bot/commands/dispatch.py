"""From a command, a menu's entry or a click to its handler, by way of its declared access."""

from collections.abc import Mapping

from unbraid.bot.commands import parsing
from unbraid.bot.commands.access import check_access
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import ParsingContext
from unbraid.bot.commands.errors import no_longer_works
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import View


async def run_line(text: str, context: RequestContext) -> View:
    """Answer what follows `/untangle`."""
    command, given = parsing.split_line(text, context.catalogue.commands)
    return await run_command(command.name, given, context)


async def run_command(name: str, given: Mapping[str, str], context: RequestContext) -> View:
    """Answer a command, given the text of each argument."""
    command = context.catalogue.commands.get(name)
    if command is None:
        raise no_longer_works("command")
    parsing_context = ParsingContext(
        now(), context.request.timezone, context.settings.retention_days
    )
    values = parsing.parse_values(command, given, parsing_context)
    await check_access(context, command.access)
    return await command.handler(context, **values)


async def run_menu(name: str, message_id: str, context: RequestContext) -> View:
    """Answer an entry of a message's menu."""
    menu = context.catalogue.message_menus.get(name)
    if menu is None:
        raise no_longer_works("menu")
    await check_access(context, menu.access)
    return await menu.handler(context, message_id)


async def run_click(packed: str, text: str, context: RequestContext) -> View:
    """Answer a control. `text` is what was typed in its dialog, or the person who was picked."""
    action = Action.parse(packed)
    if action is None or action.verb not in context.catalogue.verbs:
        raise no_longer_works()
    verb = context.catalogue.verbs[action.verb]
    context.channel = Channel(context.here.space, action.channel)
    await check_access(context, verb.access)
    if verb.prompt or verb.takes_person:
        return await verb.handler(context, action, text)
    return await verb.handler(context, action)
