"""Slack, through slack-bolt in Socket Mode."""

import re

from unbraid.adapters.adapter import Adapter
from unbraid.adapters.slack.checks import check
from unbraid.adapters.slack.manifest import create_app_url
from unbraid.adapters.slack.platform import SlackPlatform
from unbraid.adapters.slack.probe import probe
from unbraid.adapters.slack.settings import SlackSettings

_SETUP_STEPS = f"""\
1. Open this link, choose your workspace, and create the app:

{create_app_url()}

2. Under Install App, install it to the workspace. Copy the Bot User OAuth Token (xoxb-…).
3. Under Basic Information, App-Level Tokens, generate a token with the connections:write scope.
   Copy it (xapp-…).
"""

ADAPTER = Adapter(
    name=SlackPlatform.name,
    settings=SlackSettings,
    tokens=("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"),
    setup_steps=_SETUP_STEPS,
    channel_id=re.compile(r"[CG][A-Z0-9]{6,}"),
    create_platform=SlackPlatform,
    check=check,
    probe=probe,
)
