"""One panel for a channel's switches, staff and schedules. Its controls run the commands."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from unbraid.bot.commands.access import check_access
from unbraid.bot.commands.arguments import REST_OF_LINE
from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import Access, Argument, HelpSection, button, command
from unbraid.bot.commands.dispatch import run_line
from unbraid.bot.commands.errors import DeclinedError
from unbraid.bot.commands.handlers.digests import describe_schedules, read_digests
from unbraid.bot.commands.scheduling import describe
from unbraid.bot.commands.staff import name_staff, names_of, parse_staff
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.schedule import REMINDER
from unbraid.bot.contract.view import (
    Button,
    ChannelName,
    Inline,
    Line,
    PersonPicker,
    Prompt,
    Quote,
    Section,
    Text,
    View,
    line,
)
from unbraid.bot.store import schedules
from unbraid.bot.store.staff import GROUP
from unbraid.bot.store.state import ChannelState, read_state
from unbraid.bot.views.kept_items import keeping_lines
from unbraid.bot.views.parts import menu, one_line
from unbraid.core.words import count

_STAFF = Argument(
    "staff",
    "Name the staff: @people, @roles or @groups, or managers",
    parse_staff,
    required=False,
    pattern=REST_OF_LINE,
    max_length=1000,
)
_DIGEST = Prompt("Post a digest", "When, such as weekdays 9am Europe/Berlin", 100)
_REMINDER = Prompt("Remind of waiting questions", "After how many hours, or off", 20)
_RETENTION = Prompt("Keep messages", "For how many days", 20)
_NAME_LENGTH = 40


@command(
    "settings",
    "This channel's switches, staff and schedules",
    [_STAFF],
    section=HelpSection.MANAGE,
    access=Access.READ,
)
async def show_settings(context: RequestContext, staff: Sequence[str] | None = None) -> View:
    """Anyone may look. Only those who manage the channel get the controls."""
    if staff is not None:
        await check_access(context, Access.MANAGE)
        await name_staff(context, staff)
    return await panel(context)


@button("set", access=Access.MANAGE)
async def change_setting(context: RequestContext, action: Action) -> View:
    """The action's argument is the command to run."""
    return await _after_running(context, action.argument)


@button("set digest", access=Access.MANAGE, prompt=_DIGEST)
async def set_digest(context: RequestContext, _: Action, text: str) -> View:
    """As `/untangle digest`."""
    return await _after_running(context, f"digest {text}")


@button("set remind", access=Access.MANAGE, prompt=_REMINDER)
async def set_reminder(context: RequestContext, _: Action, text: str) -> View:
    """As `/untangle remind`."""
    return await _after_running(context, f"remind {text}")


@button("set retention", access=Access.MANAGE, prompt=_RETENTION)
async def set_retention(context: RequestContext, _: Action, text: str) -> View:
    """As `/untangle retention`."""
    return await _after_running(context, f"retention {text}")


@button("staff person", access=Access.MANAGE, takes_person=True)
async def add_person(context: RequestContext, action: Action, person: str) -> View:
    """From the picker."""
    return await add_to_staff.handler(context, replace(action, argument=person))


@button("staff add", access=Access.MANAGE)
async def add_to_staff(context: RequestContext, action: Action) -> View:
    """The action's argument is a person or a group."""
    state = await read_state(context.store, context.channel)
    await name_staff(context, [*state.staff, action.argument])
    return await panel(context)


@button("staff remove", access=Access.MANAGE)
async def remove_from_staff(context: RequestContext, action: Action) -> View:
    """With nobody left, those who manage the channel are its staff again."""
    state = await read_state(context.store, context.channel)
    await name_staff(context, [each for each in state.staff if each != action.argument])
    return await panel(context)


async def _after_running(context: RequestContext, text: str) -> View:
    """The panel stays, with the command's answer or refusal above it."""
    try:
        answer = await run_line(text, context)
    except DeclinedError as declined:
        answer = declined.view
    return await panel(context, answer.sections[:1])


async def panel(context: RequestContext, above: Sequence[Section] = ()) -> View:
    """The channel's settings as they are now."""
    channel = context.channel
    state = await read_state(context.store, channel)
    names = await names_of(context, state.staff)
    if state.off:
        lines = [line("Unbraid is off in ", ChannelName(channel.id), ": it reads nothing there.")]
    else:
        lines = [_staff_line(state, names), *_switch_lines(context, state)]
        lines += await keeping_lines(context.store, channel, state)
        reminder = await schedules.read_schedule(context.store, channel, REMINDER)
        lines.append(_labelled("Reminders", *(describe(reminder) if reminder else line("off"))))
        has_digests = await read_digests(context)
        lines += await describe_schedules(context) if has_digests else [_labelled("Digests", "off")]
    browse = Button("Kept answers", str(Action("kept", channel.id)))
    view = View("Settings", (*above, Section(tuple(lines))), buttons=() if state.off else (browse,))
    if not await context.platform.can_manage(channel, context.person):
        return view
    if state.off:
        return replace(view, buttons=(Button("Turn it on", str(_running(context, "on"))),))
    return await _with_controls(context, view, state, names)


def _labelled(label: str, *value: Inline | str) -> Line:
    return line(Text(f"{label}:", bold=True), " ", *value)


def _staff_line(state: ChannelState, names: Mapping[str, str]) -> Line:
    if not state.staff:
        closers = "" if state.managers_correct else ". Anyone may close a question"
        return _labelled("Staff", "those who manage the channel", closers)
    listed = ", ".join(_name(each, names) for each in state.staff)
    return _labelled("Staff", Quote(listed), ". Only they and its asker may close a question")


def _switch_lines(context: RequestContext, state: ChannelState) -> list[Line]:
    days = state.retention_days(context.settings.retention_days)
    return [
        _labelled("Corrections", "staff and managers" if state.managers_correct else "everyone"),
        _labelled("Reply links", "on" if state.links else "off"),
        _labelled("Suggestions", "on" if state.suggests else "off"),
        _labelled("Messages are kept for", count(days, "day")),
    ]


async def _with_controls(
    context: RequestContext, view: View, state: ChannelState, names: Mapping[str, str]
) -> View:
    channel_id = context.channel.id
    changes = [(label, _running(context, text)) for label, text in _switches(state).items()]
    if await read_digests(context):
        changes.append(("Stop the digests", _running(context, "digest off")))
    removing, adding = [], []
    for named in state.staff:
        removing.append((_name(named, names), Action("staff remove", channel_id, argument=named)))
    for group, name in (await context.platform.groups(context.channel.space)).items():
        if GROUP + group not in state.staff:
            adding.append((name, Action("staff add", channel_id, argument=GROUP + group)))
    menus = (
        *menu("Change a setting…", changes),
        *menu("Remove from staff…", removing),
        *menu("Add a role or group to staff…", adding),
    )
    picker = PersonPicker("Add a person to staff…", str(Action("staff person", channel_id)))
    prompts = {"Digest…": "set digest", "Reminders…": "set remind", "Retention…": "set retention"}
    buttons = [Button(label, str(Action(verb, channel_id))) for label, verb in prompts.items()]
    return replace(view, menus=menus, pickers=(picker,), buttons=(*buttons, *view.buttons))


def _switches(state: ChannelState) -> dict[str, str]:
    """The command that turns each the other way, by its label."""
    links, suggests = ("off" if is_on else "on" for is_on in (state.links, state.suggests))
    correctors = "everyone" if state.managers_correct else "managers"
    return {
        f"Turn reply links {links}": f"links {links}",
        f"Turn suggestions {suggests}": f"suggestions {suggests}",
        f"Leave corrections to {correctors}": f"corrections {correctors}",
    }


def _running(context: RequestContext, text: str) -> Action:
    return Action("set", context.channel.id, argument=text)


def _name(named: str, names: Mapping[str, str]) -> str:
    unknown = "an unknown group" if named.startswith(GROUP) else "an unknown person"
    return one_line(names.get(named, ""), _NAME_LENGTH) or unknown
