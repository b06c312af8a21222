"""A Slack message record as a `Message`, whether it came live, from history or from an export."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from unbraid.adapters import slack_markup
from unbraid.adapters.content.bridges import alias_id
from unbraid.adapters.content.fields import Record, record, string
from unbraid.adapters.content.reactions import slack_reactions
from unbraid.adapters.content.slack_forms import form_sender
from unbraid.adapters.content.slack_text import has_card, is_from_app, markup_of
from unbraid.core.message import Message

_SLACKBOT = "USLACKBOT"


@dataclass(frozen=True, slots=True)
class _Author:
    id: str
    name: str | None
    bot: bool = False


def slack_message(
    fields: Record, time: datetime, names: Mapping[str, str], is_bot: Mapping[str, bool]
) -> Message:
    """Translate one record.

    Args:
        fields: The record.
        time: The time that its `ts` stands for.
        names: The names of people and channels, by id.
        is_bot: Whether a user is a bot, for those of whom the workspace says.
    """
    ts = string(fields.get("ts")).strip()
    thread = string(fields.get("thread_ts")).strip()
    markup = markup_of(fields)
    mentions = slack_markup.mentioned_users(markup)
    spoken = slack_markup.is_spoken(fields)
    author = _author(fields, names, is_bot)
    sender = form_sender(fields, markup) if author.bot else None
    if sender and not is_bot.get(sender):
        author = _Author(sender, names.get(sender) or None)
        mentions = tuple(user for user in mentions if user != sender)
    return Message(
        id=ts,
        time=time,
        author=author.id,
        text=slack_markup.plain_text(markup, names),
        mentions=mentions,
        thread=thread if thread and thread != ts else None,
        bot=spoken and author.bot,
        system=not spoken,
        author_name=author.name,
        reactions=slack_reactions(fields, is_bot),
    )


def _author(fields: Record, names: Mapping[str, str], is_bot: Mapping[str, bool]) -> _Author:
    user = string(fields.get("user"))
    user_name = names.get(user, "") if user else ""
    app_name = string(record(fields.get("bot_profile")).get("name"))
    alias = slack_markup.plain_text(string(fields.get("username")), names).removeprefix("@")

    if user and not is_from_app(fields):
        bot = user == _SLACKBOT or is_bot.get(user, False)
        return _Author(user, user_name or alias or None, bot)
    # An app can post with a member's own token. Where the workspace does not say which kind a
    # user is, the name does: a bot user has its app's.
    has_own_name = bool(user_name and app_name) and user_name.casefold() != app_name.casefold()
    if user and user != _SLACKBOT and not is_bot.get(user, not has_own_name):
        return _Author(user, user_name or None)

    sender = user or string(fields.get("bot_id"))
    if not sender:
        return _Author("_".join(alias.split()) or "unknown", alias or None, is_from_app(fields))
    if alias and alias not in (app_name, user_name) and not has_card(fields):
        return _Author(alias_id(sender, alias), alias, bot=True)
    return _Author(sender, user_name or alias or app_name or "bot", bot=True)
