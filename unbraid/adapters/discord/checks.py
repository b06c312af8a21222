"""Checks of a Discord application's set-up, for `unbraid setup` and `unbraid doctor`.

They use REST alone: each gateway session counts against a daily allowance.
"""

from collections import defaultdict

import discord

from unbraid.adapters.discord import api, application
from unbraid.adapters.discord.settings import DiscordSettings
from unbraid.adapters.findings import Finding, some
from unbraid.bot.contract.platform import PlatformError

_MAX_SERVERS = 20
_SERVERS = "Discord servers"


async def check(settings: DiscordSettings) -> list[Finding]:
    """Check the application and its servers. Raises `UnbraidError` on a refused token."""
    async with api.rest_client(settings) as client:
        app, bot = client.application, client.user
        assert app is not None
        assert bot is not None
        findings = [Finding("ok", "Discord token", f"accepted, for {bot.name}"), *_check_app(app)]
        try:
            with api.translated_errors():
                findings += await _check_servers(client, bot.id, application.invite_url(app.id))
        except PlatformError as error:
            failure = f"cannot list them ({error}): try again in a minute"
            findings.append(Finding("fail", _SERVERS, failure))
    return findings


def _check_app(app: discord.AppInfo) -> list[Finding]:
    if app.flags.gateway_message_content or app.flags.gateway_message_content_limited:
        findings = [Finding("ok", "Discord intent", "Message Content is on")]
    else:
        findings = [Finding("fail", "Discord intent", application.INTENT_ADVICE)]
    if app.bot_public:
        cure = "under Installation set Install Link to None, then under Bot turn off Public Bot"
        risk = "anyone can add it to a server"
        findings.append(Finding("warn", "Discord bot", f"{risk}. Unless you want that: {cure}"))
    if app.interactions_endpoint_url:
        fault = "they go to the Interactions Endpoint URL, not to Unbraid"
        cure = "clear it under General Information"
        findings.append(Finding("fail", "Discord commands", f"{fault}: {cure}"))
    return findings


async def _check_servers(client: discord.Client, bot_id: int, invite: str) -> list[Finding]:
    listing = client.fetch_guilds(limit=_MAX_SERVERS + 1, with_counts=False)
    guild_ids = [guild.id async for guild in listing]
    if not guild_ids:
        return [Finding("warn", _SERVERS, f"Unbraid is in none yet: add it to one at {invite}")]
    findings = []
    for guild_id in guild_ids[:_MAX_SERVERS]:
        findings.append(await _check_channels(await client.fetch_guild(guild_id), bot_id))
    checked = f"the first {_MAX_SERVERS} were checked; " if len(guild_ids) > _MAX_SERVERS else ""
    return [*findings, Finding("ok", _SERVERS, f"{checked}add Unbraid to another at {invite}")]


async def _check_channels(guild: discord.Guild, bot_id: int) -> Finding:
    subject = f"Discord server {guild.name}"
    me = await guild.fetch_member(bot_id)
    visible = []
    lacking_in = defaultdict(list)
    for channel in await guild.fetch_channels():
        is_read = isinstance(channel, application.ReadChannel)
        if is_read and channel.permissions_for(me).view_channel:
            visible.append(f"#{channel.name}")
            for permission in application.lacking(channel.permissions_for(me)):
                lacking_in[permission].append(f"#{channel.name}")
    if not visible:
        cure = "grant it View Channel where it should read"
        return Finding("warn", subject, f"Unbraid sees no text channel: {cure}")
    if lacking_in:
        missing = "; ".join(f"{name} in {some(places)}" for name, places in lacking_in.items())
        cure = "grant that under Edit Channel, Permissions"
        return Finding("warn", subject, f"Unbraid lacks {missing}: {cure}")
    return Finding("ok", subject, f"Unbraid has every permission in {some(visible)}")
