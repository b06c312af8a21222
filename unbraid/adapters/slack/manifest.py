"""The Slack app's manifest: the least that Unbraid needs."""

import json
from collections.abc import Collection
from itertools import chain
from typing import Any
from urllib.parse import quote

from unbraid.bot.commands.catalogue import CATALOGUE
from unbraid.bot.contract.platform import Feature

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
FEATURE_SCOPES: dict[Feature, tuple[str, ...]] = {
    "reactions": ("reactions:read",),
    "direct messages": ("im:history", "im:write"),
}

EVENTS = (
    "app_home_opened",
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
    "reaction_added",
    "reaction_removed",
    "tokens_revoked",
)

MANIFEST: dict[str, Any] = {
    "display_information": {
        "name": "Unbraid",
        "description": "Untangles a busy channel into its conversations.",
    },
    "features": {
        "app_home": {
            "home_tab_enabled": True,
            "messages_tab_enabled": True,
            "messages_tab_read_only_enabled": True,
        },
        "bot_user": {"display_name": "Unbraid", "always_online": False},
        "slash_commands": [
            {
                "command": "/untangle",
                "description": "See this channel's conversations",
                "usage_hint": "[2h | catchup | queue | search | settings | help]",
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
    "oauth_config": {
        "scopes": {"bot": sorted(chain(SCOPES, [GROUPS_SCOPE], *FEATURE_SCOPES.values()))}
    },
    "settings": {
        "event_subscriptions": {"bot_events": list(EVENTS)},
        "interactivity": {"is_enabled": True},
        "socket_mode_enabled": True,
        "org_deploy_enabled": False,
        "token_rotation_enabled": False,
    },
}


def features_off(granted: Collection[str] | None) -> dict[Feature, str]:
    """What an app with these scopes cannot do, and how to turn it on. None is taken for all."""
    advice = {}
    for feature, scopes in FEATURE_SCOPES.items():
        missing = [scope for scope in scopes if granted is not None and scope not in granted]
        if missing:
            advice[feature] = (
                f"{feature.capitalize()} are off, as the Slack app lacks {' and '.join(missing)}. "
                "Its owner can paste docs/slack-manifest.json under App Manifest, reinstall the "
                "app, and restart Unbraid."
            )
    return advice


def create_app_url() -> str:
    """The page that creates a Slack app from the manifest."""
    compact = json.dumps(MANIFEST, separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(compact)}"
