"""People and words that reach a live channel through bridges, blocks and embeds."""

import pytest

from tests.adapters.rig import Rig
from tests.standins import ago, until


def relayed(chat, room, name, text):
    """A message that one webhook posts under any name."""
    [hook] = [each for each in chat.people.values() if each.name == "hook"] or [
        chat.person("hook", bot=True)
    ]
    if chat.name == "slack":
        extra = {"subtype": "bot_message", "bot_id": "B7", "username": name, "user": None}
        extra["bot_profile"] = None
    else:
        author = {"id": hook.id, "username": name, "discriminator": "0000", "avatar": None}
        extra = {"webhook_id": hook.id, "author": author | {"bot": True}, "member": None}
    return chat.say(room, hook, text, extra=extra)


async def test_a_bridges_people_become_authors_once_it_has_spoken_for_two(chat, rig):
    room = chat.channel("help")
    first = relayed(chat, room, "ines", "why is the ferry late?")
    assert (await rig.heard(first)).bot

    second = await rig.heard(relayed(chat, room, "jon", "fog in the strait"))
    await until(lambda: not rig.revisions(first)[-1].message.bot)
    mended = await rig.heard(first)
    assert (mended.name, second.name, second.bot) == ("ines", "jon", False)
    assert mended.author != second.author
    assert (await rig.history(room, ago(hours=1)))[first.id] == mended


async def test_a_named_bridge_speaks_for_people_from_its_first_message(chat):
    room, relay = chat.channel("help"), chat.person("ferrylink", bot=True)
    async with Rig(chat, bridges="ferrylink").connected() as rig:
        heard = await rig.heard(chat.say(room, relay, "ines: why is the ferry late?"))
    assert (heard.name, heard.text, heard.bot) == ("ines", "why is the ferry late?", False)


FIELDS = [{"title": "Pier", "name": "Pier", "value": "north side"}]
RICH = {
    "slack": [
        {"blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": "north side"}}]},
        {"attachments": [{"fallback": "[no preview available]", "fields": FIELDS}]},
    ],
    "discord": [
        {"embeds": [{"type": "rich", "fields": FIELDS}]},
        {"components": [{"type": 10, "id": 1, "content": "north side"}], "flags": 1 << 15},
    ],
}


@pytest.mark.parametrize("shape", range(2))
async def test_words_outside_the_plain_text_are_kept(chat, rig, shape):
    room, app = chat.channel("help"), chat.person("timetable", bot=True)
    said = chat.say(room, app, "", extra=RICH[chat.name][shape])
    assert "north side" in (await rig.heard(said)).text
