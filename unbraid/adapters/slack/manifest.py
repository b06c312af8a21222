"""The Slack app's manifest: the least that Unbraid needs."""

import json
from typing import Any
from urllib.parse import quote

from unbraid.bot.commands.catalogue import CATALOGUE

SCOPES = (
    "channels:history",
    "channels:read",
    "chat:write",
    "commands",
    "groups:history",
    "groups:read",
    "users:read",
)
# Apps made without it work, except where a channel lets only a user group post.
GROUPS_SCOPE = "usergroups:read"

EVENTS = (
    "app_uninstalled",
    "channel_archive",
    "channel_deleted",
    "channel_id_changed",
    "channel_left",
    "group_archive",
    "group_deleted",
    "group_left",
    "member_joined_channel",
    "member_left_channel",
    "message.channels",
    "message.groups",
    "tokens_revoked",
)

MANIFEST: dict[str, Any] = {
    "display_information": {
        "name": "Unbraid",
        "description": "Untangles a busy channel into its conversations.",
    },
    "features": {
        "bot_user": {"display_name": "Unbraid", "always_online": False},
        "slash_commands": [
            {
                "command": "/untangle",
                "description": "See this channel's conversations",
                "usage_hint": "[2h | catchup | unanswered | digest | help]",
                "should_escape": True,
            }
        ],
        "shortcuts": [
            {
                "name": menu.label,
                "type": "message",
                "callback_id": menu.name,
                "description": menu.description,
            }
            for menu in CATALOGUE.message_menus.values()
        ],
    },
    "oauth_config": {"scopes": {"bot": sorted([*SCOPES, GROUPS_SCOPE])}},
    "settings": {
        "event_subscriptions": {"bot_events": list(EVENTS)},
        "interactivity": {"is_enabled": True},
        "socket_mode_enabled": True,
        "org_deploy_enabled": False,
        "token_rotation_enabled": False,
    },
}


def create_app_url() -> str:
    """The page that creates a Slack app from the manifest."""
    compact = json.dumps(MANIFEST, separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(compact)}"
