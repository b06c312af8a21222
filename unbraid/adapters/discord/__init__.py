"""Discord, through discord.py."""

import re

from unbraid.adapters.adapter import Adapter
from unbraid.adapters.discord.checks import check
from unbraid.adapters.discord.platform import DiscordPlatform
from unbraid.adapters.discord.probe import probe
from unbraid.adapters.discord.settings import DiscordSettings

_SETUP_STEPS = """\
1. Open https://discord.com/developers/applications and choose New Application.
2. Under Installation, set Install Link to None, and save. The portal refuses step 3 until then.
3. Under Bot, turn off Public Bot, so that only you can add the bot to a server.
4. Further down, under Privileged Gateway Intents, turn on Message Content Intent, and save.
5. At the top of that page choose Reset Token, and copy the token.
6. Paste it here. Then open the link that follows, to add the bot to your server.
"""

ADAPTER = Adapter(
    name=DiscordPlatform.name,
    settings=DiscordSettings,
    tokens=("DISCORD_TOKEN",),
    setup_steps=_SETUP_STEPS,
    channel_id=re.compile(r"[0-9]{15,20}"),
    create_platform=DiscordPlatform,
    check=check,
    probe=probe,
)
