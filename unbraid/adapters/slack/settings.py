"""Slack's settings."""

from pydantic import Field, SecretStr

from unbraid.bot.runtime.settings import Settings


class SlackSettings(Settings):
    """`docs/settings.md` describes each."""

    slack_bot_token: SecretStr | None = Field(None, validation_alias="SLACK_BOT_TOKEN")
    slack_app_token: SecretStr | None = Field(None, validation_alias="SLACK_APP_TOKEN")
    slack_api_url: str = "https://slack.com/api/"
    slack_rate_scale: float = Field(1, gt=0)
