"""Checks of a Discord application's set-up, for `unbraid setup` and `unbraid doctor`.

They use REST alone: each gateway session counts against a daily allowance.
"""

from collections import defaultdict

import discord

from unbraid.adapters.discord import api, application
from unbraid.adapters.findings import Finding, some
from unbraid.bot.contract.platform import PlatformError
from unbraid.bot.runtime.settings import Settings

_MAX_SERVERS = 20


async def check(settings: Settings) -> list[Finding]:
    """Check the intent and each server's channels. Raises `UnbraidError` unless Discord takes the token."""
    token = api.prepare(settings)
    async with discord.Client(intents=application.INTENTS) as client:
        await api.log_in(client, token)
        assert client.application is not None
        assert client.user is not None
        invite = application.invite_url(client.application.id)
        findings = [
            Finding("ok", "Discord token", f"accepted, for {client.user.name}"),
            *_check_app(client.application),
        ]
        try:
            with api.translated_errors():
                guilds = [
                    guild
                    async for guild in client.fetch_guilds(
                        limit=_MAX_SERVERS + 1, with_counts=False
                    )
                ]
                whole = [await client.fetch_guild(guild.id) for guild in guilds[:_MAX_SERVERS]]
                findings += [await _check_channels(guild, client.user.id) for guild in whole]
        except PlatformError as error:
            return [
                *findings,
                Finding(
                    "fail", "Discord servers", f"cannot list them ({error}): try again in a minute"
                ),
            ]
    if not guilds:
        return [
            *findings,
            Finding(
                "warn", "Discord servers", f"Unbraid is in none yet: add it to one at {invite}"
            ),
        ]
    checked = f"the first {_MAX_SERVERS} were checked; " if len(guilds) > _MAX_SERVERS else ""
    return [
        *findings,
        Finding("ok", "Discord servers", f"{checked}add Unbraid to another at {invite}"),
    ]


def _check_app(app: discord.AppInfo) -> list[Finding]:
    on = app.flags.gateway_message_content or app.flags.gateway_message_content_limited
    advice = "Message Content is on" if on else application.INTENT_ADVICE
    findings = [Finding("ok" if on else "fail", "Discord intent", advice)]
    if app.interactions_endpoint_url:
        mend = "they go to the Interactions Endpoint URL, not to Unbraid: clear it under General Information"
        findings.append(Finding("fail", "Discord commands", mend))
    return findings


async def _check_channels(guild: discord.Guild, bot_id: int) -> Finding:
    subject, me = f"Discord server {guild.name}", await guild.fetch_member(bot_id)
    channels = [
        channel
        for channel in await guild.fetch_channels()
        if isinstance(channel, discord.TextChannel)
    ]
    held = {f"#{channel.name}": channel.permissions_for(me) for channel in channels}
    visible = [name for name, permissions in held.items() if permissions.view_channel]
    if not visible:
        return Finding(
            "warn",
            subject,
            "Unbraid sees no text channel: grant it View Channel where it should read",
        )
    lacks = defaultdict(list)
    for name in visible:
        for permission in application.lacking(held[name]):
            lacks[permission].append(name)
    if lacks:
        missing = "; ".join(f"{permission} in {some(names)}" for permission, names in lacks.items())
        return Finding(
            "warn", subject, f"Unbraid lacks {missing}: grant that under Edit Channel, Permissions"
        )
    return Finding("ok", subject, f"Unbraid has every permission in {some(visible)}")
