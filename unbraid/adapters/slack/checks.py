"""Checks of a Slack app's set-up, for `unbraid setup` and `unbraid doctor`."""

from unbraid.adapters.findings import Finding, some
from unbraid.adapters.slack.api import Api
from unbraid.adapters.slack.directory import Directory
from unbraid.adapters.slack.manifest import GROUPS_SCOPE, SCOPES, features_off
from unbraid.adapters.slack.settings import SlackSettings
from unbraid.adapters.slack.translate import Identity
from unbraid.bot.contract.platform import PlatformError
from unbraid.core.errors import UnbraidError

_ADD_SCOPES = "add that under OAuth & Permissions, Bot Token Scopes, then reinstall the app"


async def check(settings: SlackSettings) -> list[Finding]:
    """Check the scopes and channels. Raises `UnbraidError` unless Slack takes both tokens."""
    async with Api(settings) as api:
        identity = await api.identify()
        try:
            await api.socket_url()
        except PlatformError as error:
            raise UnbraidError(
                f"cannot check SLACK_APP_TOKEN ({error}): try again in a minute"
            ) from None
        accepted = f"both are accepted, for the workspace {identity.name}"
        tokens = Finding("ok", "Slack tokens", accepted)
        off = features_off(identity.scopes).values()
        features = [Finding("warn", "Slack features", advice) for advice in off]
        channels = await _check_channels(Directory(api, identity.space.id))
        return [tokens, check_scopes(identity), *features, channels]


def check_scopes(identity: Identity) -> Finding:
    """Compare the token's scopes with the manifest's."""
    subject = "Slack scopes"
    if identity.scopes is None:
        advice = f"see that the app has {', '.join(SCOPES)}"
        return Finding("warn", subject, f"Slack did not list them: {advice}")
    missing = [scope for scope in SCOPES if scope not in identity.scopes]
    if missing:
        return Finding("fail", subject, f"the app lacks {', '.join(missing)}: {_ADD_SCOPES}")
    if GROUPS_SCOPE not in identity.scopes:
        loss = "people who may post only as members of a user group cannot share or correct"
        return Finding("warn", subject, f"without {GROUPS_SCOPE}, {loss}: {_ADD_SCOPES}")
    return Finding("ok", subject, "all that are needed are granted")


async def _check_channels(directory: Directory) -> Finding:
    subject = "Slack channels"
    try:
        joined = await directory.joined_channels()
    except PlatformError as error:
        return Finding("fail", subject, f"cannot list them: {error}")
    if not joined:
        advice = "type /invite @Unbraid in each one that it should read"
        return Finding("warn", subject, f"Unbraid is in none yet: {advice}")
    names = [f"#{channel.get('name', id_)}" for id_, channel in joined.items()]
    test = f"`unbraid doctor --channel {next(iter(joined))}` tests events with a post in {names[0]}"
    return Finding("ok", subject, f"Unbraid is in {some(names)}; {test}")
