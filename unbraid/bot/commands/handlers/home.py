"""A person's Home: the start of each of their pages on one screen, and the tabs to the rest."""

from collections.abc import Callable
from dataclasses import replace

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, button
from unbraid.bot.commands.dispatch import run_line
from unbraid.bot.commands.handlers.catch_up import start_of_catch_up
from unbraid.bot.commands.handlers.own_settings import describe_own_settings
from unbraid.bot.commands.showing import show_page
from unbraid.bot.contract.query import Action, Query
from unbraid.bot.contract.times import now
from unbraid.bot.contract.view import Line, Menu, Section, Text, View, line
from unbraid.bot.views.builder import Page, PageBuilder
from unbraid.bot.views.witness import WitnessedPresenter

_ITEMS_OF_EACH = 5


class _BriefPresenter(WitnessedPresenter):
    def fitted(self, largest: int, write: Callable[[PageBuilder, int], Page]) -> tuple[Page, int]:
        return super().fitted(min(largest, _ITEMS_OF_EACH), write)


@button("home", access=Access.ANYONE)
async def show_overview(context: RequestContext, _: Action) -> View:
    """Only looking at it marks nothing as read."""
    context.channel, present = context.here, now()
    context.presenter = _BriefPresenter(
        context.store, context.platform, context.backfill, context.settings
    )
    queries = {
        "You owe": Query("my queue", until=present),
        "Queue": Query("queue", until=present),
        "Catch-up": Query("home recap", await start_of_catch_up(context, present), present),
    }
    sections: list[Section] = []
    menus: list[Menu] = []
    for heading, query in queries.items():
        view = await show_page(context, query)
        sections += [_heading(heading), *_without_repeats(view, sections)]
        menus += [replace(menu, placeholder=f"Open from {heading}") for menu in view.menus[:1]]
    settings = Section(tuple(await describe_own_settings(context)))
    return View("", (*sections, _heading("Your settings"), settings), tuple(menus))


@button("home tab", access=Access.ANYONE)
async def show_tab(context: RequestContext, action: Action) -> View:
    """The action's argument is the command to run."""
    context.channel = context.here
    return await run_line(action.argument, context)


def _heading(text: str) -> Section:
    return Section((line(Text(text, bold=True)),))


def _without_repeats(view: View, above: list[Section]) -> list[Section]:
    """A page's sections, without the footnotes that another page has already given."""
    said: set[Line] = {each for section in above if section.minor for each in section.lines}
    sections = []
    for section in view.sections:
        lines = tuple(each for each in section.lines if not (section.minor and each in said))
        if lines:
            sections.append(replace(section, lines=lines))
    return sections
