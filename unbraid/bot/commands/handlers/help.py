"""The help, written from the declarations."""

from collections.abc import Iterable

from unbraid.bot.commands.arguments import REST_OF_LINE
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import (
    Access,
    Argument,
    Command,
    HelpSection,
    button,
    command,
)
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import Button, Code, Line, Section, Text, View, line

_TITLE = "Unbraid sorts a channel into its conversations"
_MOST_NEEDED = {
    "list": "What happened here",
    "catchup": "What you missed in your channels, and what you owe",
    "queue": "The open questions",
    "search deploy key": "Look something up",
    "dm daily 9am": "Get a digest each morning",
}
_TOPIC = Argument(
    "topic",
    "A command to explain, or all",
    lambda text, _: text.lower(),
    required=False,
    pattern=REST_OF_LINE,
)


@command("help", "What Unbraid can do", [_TOPIC], section=HelpSection.ABOUT, access=Access.ANYONE)
async def show_help(context: RequestContext, topic: str = "") -> View:
    """The five commands that most people need, unless they ask for more."""
    if topic == "all":
        return _everything(context)
    commands = context.catalogue.commands.values()
    named = [each for each in commands if f"{each.name} ".startswith(f"{topic} ")]
    lines = _help_lines(named)
    for example, purpose in () if named else _MOST_NEEDED.items():
        lines.append(line(Code(f"/untangle {example}"), f" {purpose}"))
    more = Button("All commands", str(Action("help", context.channel.id)))
    return View(_TITLE, (Section(tuple(lines)),), buttons=(more,))


@button("help", access=Access.ANYONE)
async def show_all_commands(context: RequestContext, _: Action) -> View:
    """As `/untangle help all`."""
    return _everything(context)


def _everything(context: RequestContext) -> View:
    """Every command under its heading, then the entries of a message's menu."""
    sections = []
    for heading in HelpSection:
        own = [each for each in context.catalogue.commands.values() if each.section is heading]
        sections.append(Section((line(Text(heading.value, bold=True)), *_help_lines(own))))
    tips = [
        line("SINCE is 2h, 3d, last week, since monday, or 200 for that many messages."),
        line("ZONE is a name like Europe/Berlin, or an offset like UTC+5:30."),
    ]
    for menu in context.catalogue.message_menus.values():
        tips.append(line(f"“{menu.label}” on any message's menu: {menu.description.lower()}."))
    return View(_TITLE, (*sections, Section(tuple(tips), minor=True)))


def _help_lines(commands: Iterable[Command]) -> list[Line]:
    return [declared.help for declared in sorted(commands, key=lambda each: each.name)]
