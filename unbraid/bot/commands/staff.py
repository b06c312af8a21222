"""Naming a channel's staff, and saying who they are."""

import re
from collections.abc import Mapping, Sequence

from unbraid.bot.commands.context import RequestContext
from unbraid.bot.commands.declarations import ParsingContext
from unbraid.bot.commands.errors import BadArgumentError, DeclinedError
from unbraid.bot.contract.query import ID
from unbraid.bot.store.staff import GROUP, read_staff
from unbraid.bot.store.state import set_state

MAX_STAFF = 20

_MENTION = re.compile(rf"<(?:(?P<group>@&|!subteam\^)|@!?)(?P<id>{ID})(?:\|[^<>]{{0,100}})?>")
_FILLERS = {"staff", "and", "managers", "none"}


def parse_staff(text: str, _: ParsingContext) -> tuple[str, ...]:
    """The people and groups that are mentioned. None stands for those who manage the channel."""
    named = [(GROUP if found["group"] else "") + found["id"] for found in _MENTION.finditer(text)]
    rest = set(_MENTION.sub(" ", text).replace(",", " ").lower().split())
    if rest - _FILLERS or not (named or rest & {"managers", "none"}):
        raise BadArgumentError(
            "Pick people, roles or user groups from the list that opens as you type @, "
            "or say “managers”."
        )
    return tuple(named)


async def name_staff(context: RequestContext, named: Sequence[str]) -> None:
    """Replace the channel's staff."""
    staff = tuple(dict.fromkeys(named))
    if len(staff) > MAX_STAFF:
        raise DeclinedError(f"Staff can have {MAX_STAFF} names. Name a role or a user group.")
    added = {*staff} - {*(await read_staff(context.store, context.channel)).named}
    if added - (await names_of(context, sorted(added))).keys():
        raise DeclinedError(
            "Unbraid cannot find one of those, or it is a bot. "
            "On Slack, user groups need the app's usergroups:read scope."
        )
    await set_state(context.store, context.channel, staff=staff)


async def names_of(context: RequestContext, named: Sequence[str]) -> Mapping[str, str]:
    """The names of those people and groups that the platform knows."""
    people = [each for each in named if not each.startswith(GROUP)]
    names = {}
    for person, standing in (await context.platform.standings(context.channel, people)).items():
        if not standing.is_bot:
            names[person] = standing.name
    if len(people) < len(named):
        for group, name in (await context.platform.groups(context.channel.space)).items():
            names[GROUP + group] = name
    return names
