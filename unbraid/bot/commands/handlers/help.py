"""The help, written from the declarations."""

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, HelpSection, command
from unbraid.bot.contract.view import Section, Text, View, line


@command("help", "What Unbraid can do", section=HelpSection.ABOUT, access=Access.ANYONE)
async def show_help(context: RequestContext) -> View:
    """Every command under its heading, then the entries of a message's menu."""
    sections = []
    for heading in HelpSection:
        lines = [line(Text(heading.value, bold=True))]
        for declared in context.catalogue.commands.values():
            if declared.section is heading:
                lines.append(declared.help)
        sections.append(Section(tuple(lines)))

    tips = [
        line("SINCE is 2h, 3d, last week, since monday, or 200 for that many messages."),
        line("ZONE is a name like Europe/Berlin."),
    ]
    for menu in context.catalogue.message_menus.values():
        tips.append(line(f"“{menu.label}” on any message's menu: {menu.description.lower()}."))
    sections.append(Section(tuple(tips), minor=True))
    return View("Unbraid sorts a channel into its conversations", tuple(sections))
