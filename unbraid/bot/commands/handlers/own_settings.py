"""One panel for a person's own digest, channels and privacy. Its controls run the commands."""

from collections.abc import Awaitable, Sequence

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, button
from unbraid.bot.commands.dispatch import run_command, run_line
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.commands.handlers.following import describe_followed
from unbraid.bot.commands.handlers.personal_digests import own_schedule
from unbraid.bot.commands.scheduling import describe
from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.home import NOWHERE
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.times import NEVER
from unbraid.bot.contract.view import Button, ChannelPicker, Code, Line, Prompt, Section, View, line
from unbraid.bot.store import ingest

_DIGEST = Prompt("Your digest", "When, such as daily 9am, or weekly mon 9am", 100)


@button("own settings", access=Access.ANYONE)
async def show_own_settings(context: RequestContext, _: Action) -> View:
    """As they are now."""
    return await _panel(context)


@button("own digest", access=Access.ANYONE, prompt=_DIGEST)
async def set_own_digest(context: RequestContext, _: Action, text: str) -> View:
    """As `/untangle dm`."""
    return await _after(context, run_line(f"dm {text}", context))


@button("own set", access=Access.ANYONE)
async def change_own_setting(context: RequestContext, action: Action) -> View:
    """The action's argument is the command to run."""
    return await _after(context, run_line(action.argument, context))


@button("own channel", access=Access.ANYONE, takes_person=True)
async def choose_channel(context: RequestContext, action: Action, channel: str) -> View:
    """The action's argument is `follow` or `mute`."""
    return await _after(context, run_command(action.argument, {"channel": channel}, context))


@button("channel settings", access=Access.ANYONE, takes_person=True)
async def show_channel_settings(context: RequestContext, _: Action, channel: str) -> View:
    """As `/untangle settings` there."""
    context.channel = Channel(context.here.space, channel)
    return await run_line("settings", context)


async def describe_own_settings(context: RequestContext) -> list[Line]:
    """The asker's digest, their channels, and whether they are read."""
    schedule = await own_schedule(context)
    digest = describe(schedule) if schedule else line("You get no digest by direct message.")
    if await ingest.cutoff_of(context.store, context.here.space, context.person) == NEVER:
        privacy = line("You have opted out. To be read again: ", Code("/untangle optin"), ".")
    else:
        privacy = line("To keep your own messages out: ", Code("/untangle optout"), ".")
    return [line(*digest), await describe_followed(context), privacy]


async def _after(context: RequestContext, command: Awaitable[View]) -> View:
    """The panel shows what a command changed. Only a refusal needs saying."""
    try:
        await command
    except DeclinedError as declined:
        return await _panel(context, declined.view.sections)
    return await _panel(context)


async def _panel(context: RequestContext, above: Sequence[Section] = ()) -> View:
    buttons = [Button("Set your digest…", str(Action("own digest", NOWHERE)))]
    if schedule := await own_schedule(context):
        if schedule.only_open:
            buttons.append(_running("Show everything in it", "dm show everything"))
        else:
            buttons.append(_running("Show only open questions in it", "dm show open"))
        buttons.append(_running("Stop it", "dm off"))
    pickers = (
        ChannelPicker("Mute a channel…", str(Action("own channel", NOWHERE, argument="mute"))),
        ChannelPicker("Follow a channel…", str(Action("own channel", NOWHERE, argument="follow"))),
        ChannelPicker("A channel's settings…", str(Action("channel settings", NOWHERE))),
    )
    settings = Section(tuple(await describe_own_settings(context)))
    return View("Your settings", (*above, settings), buttons=tuple(buttons), pickers=pickers)


def _running(label: str, command: str) -> Button:
    return Button(label, str(Action("own set", NOWHERE, argument=command)))
