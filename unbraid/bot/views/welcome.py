"""What Unbraid says of itself: the welcome, the privacy page, and the reply to a mention."""

from unbraid.bot.contract.events import Channel
from unbraid.bot.contract.query import Action
from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.contract.view import (
    RUN_MENTION,
    Button,
    ChannelName,
    Code,
    Line,
    Link,
    Section,
    View,
    line,
)
from unbraid.bot.views.kept_items import KEEPING
from unbraid.core.words import count

_FIRST_STEPS = {
    "What happened": "latest",
    "Open questions": "questions",
    "A daily digest": "daily",
    "Privacy": "privacy",
}
PROMPT = View(
    "",
    (Section((line("Answers are for you alone, so press the button to see yours."),)),),
    buttons=(Button("Show my answer", RUN_MENTION),),
)


def welcome_view(
    channel: Channel, days: int, settings: ServiceSettings, reads_uninvited: bool
) -> View:
    """What it reads, and where to start."""
    others = "every other channel that it can see" if reads_uninvited else "any other that it is in"
    reads = line(
        "It reads ",
        ChannelName(channel.id),
        f" and {others}, with their threads, and never direct messages. "
        f"It keeps messages for {count(days, 'day')}, and an answer for longer only if staff "
        "choose so.",
    )
    quiet = line("Only you see its answers. It posts nothing until someone asks it to.")
    commands = line(
        Code("/untangle catchup"),
        " shows what you missed, ",
        Code("/untangle help"),
        " lists the rest, and ",
        Code("/untangle optout"),
        " keeps your messages out.",
    )
    lines = (reads, *_language_model(settings), quiet, commands, *_policy(settings))
    buttons = [Button(label, str(Action(verb, channel.id))) for label, verb in _FIRST_STEPS.items()]
    title = "Unbraid finds a channel's questions, answers and news"
    return View(title, (Section(lines),), buttons=tuple(buttons))


def privacy_view(days: int, settings: ServiceSettings) -> View:
    """The short form of docs/privacy.md."""
    keeps = line(
        f"Unbraid keeps each message's text, author, time and reactions for {count(days, 'day')}, "
        "on a machine that your community runs. It downloads no files, and learns nothing from "
        "your messages."
    )
    sharing = _language_model(settings) or [
        line("No text goes anywhere but back to this platform.")
    ]
    access = line("People are shown only what they could read in the channel itself.")
    deleting = line("When you edit or delete a message, its old words leave Unbraid and its posts.")
    leaving = line(
        Code("/untangle forget"),
        " erases your messages so far. ",
        Code("/untangle optout"),
        " also ignores your future ones.",
    )
    lines = (keeps, line(KEEPING), *sharing, access, deleting, leaving, *_policy(settings))
    return View("Privacy", (Section(lines),))


def _language_model(settings: ServiceSettings) -> list[Line]:
    if not settings.llm_url:
        return []
    return [line("Messages are also sent to a language model that its operator set up.")]


def _policy(settings: ServiceSettings) -> list[Line]:
    if not settings.privacy_url:
        return []
    return [line(Link("Read the privacy page", str(settings.privacy_url)))]
