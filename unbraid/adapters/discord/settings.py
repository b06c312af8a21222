"""Discord's settings."""

from typing import Self

from pydantic import Field, SecretStr, model_validator

from unbraid.bot.runtime.settings import Settings


class DiscordSettings(Settings):
    """`docs/settings.md` describes each."""

    discord_token: SecretStr | None = Field(None, validation_alias="DISCORD_TOKEN")
    discord_api_url: str = "https://discord.com/api/v10"
    discord_gateway_url: str = "wss://gateway.discord.gg/"
    discord_rate_scale: float = Field(1, gt=0)
    discord_shard_count: int = Field(1, ge=1)
    discord_shard_id: int | None = Field(None, ge=0)

    @model_validator(mode="after")
    def _check_shard(self) -> Self:
        if self.discord_shard_id is not None and self.discord_shard_id >= self.discord_shard_count:
            raise ValueError(
                "UNBRAID_DISCORD_SHARD_ID must be less than UNBRAID_DISCORD_SHARD_COUNT"
            )
        return self

    def shard_of(self, guild_id: int) -> int:
        """The shard that holds a server."""
        return (guild_id >> 22) % self.discord_shard_count
