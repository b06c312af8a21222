"""Checks of a Slack app's set-up, for `unbraid setup` and `unbraid doctor`."""

from unbraid.adapters.findings import Finding, some
from unbraid.adapters.slack.api import Api
from unbraid.adapters.slack.directory import Directory
from unbraid.adapters.slack.manifest import SCOPES
from unbraid.adapters.slack.translate import Identity
from unbraid.bot.contract.platform import PlatformError
from unbraid.bot.runtime.settings import Settings
from unbraid.core.errors import UnbraidError


async def check(settings: Settings) -> list[Finding]:
    """Check the scopes and channels. Raises `UnbraidError` unless Slack takes both tokens."""
    async with Api(settings) as api:
        identity = await api.identify()
        try:
            await api.socket_url()
        except PlatformError as error:
            raise UnbraidError(
                f"cannot check SLACK_APP_TOKEN ({error}): try again in a minute"
            ) from None
        tokens = Finding(
            "ok", "Slack tokens", f"both are accepted, for the workspace {identity.name}"
        )
        return [tokens, check_scopes(identity), await _check_channels(Directory(api, identity))]


def check_scopes(identity: Identity) -> Finding:
    """Compare the token's scopes with the manifest's."""
    subject = "Slack scopes"
    if identity.scopes is None:
        return Finding(
            "warn", subject, f"Slack did not list them: see that the app has {', '.join(SCOPES)}"
        )
    if missing := [scope for scope in SCOPES if scope not in identity.scopes]:
        mend = "add each under OAuth & Permissions, Bot Token Scopes, then reinstall the app"
        return Finding("fail", subject, f"the app lacks {', '.join(missing)}: {mend}")
    return Finding("ok", subject, f"all {len(SCOPES)} are granted")


async def _check_channels(directory: Directory) -> Finding:
    subject = "Slack channels"
    try:
        names = [
            f"#{channel.get('name', id_)}"
            for id_, channel in (await directory.joined_channels()).items()
        ]
    except PlatformError as error:
        return Finding("fail", subject, f"cannot list them: {error}")
    if not names:
        return Finding(
            "warn",
            subject,
            "Unbraid is in none yet: type /invite @Unbraid in each one that it should read",
        )
    return Finding("ok", subject, f"Unbraid is in {some(names)}")
