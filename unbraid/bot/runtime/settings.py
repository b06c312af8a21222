"""The operator's settings, from the environment or `.env`."""

import os
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.core.engine.ranking import Device, EncoderName
from unbraid.core.errors import UnbraidError


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "unbraid"


class Settings(BaseSettings, ServiceSettings):
    """Every setting. The first four are read under their own names, the rest under `UNBRAID_`."""

    model_config = SettingsConfigDict(
        env_prefix="UNBRAID_",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        populate_by_name=True,
    )

    slack_bot_token: SecretStr | None = Field(None, validation_alias="SLACK_BOT_TOKEN")
    slack_app_token: SecretStr | None = Field(None, validation_alias="SLACK_APP_TOKEN")
    discord_token: SecretStr | None = Field(None, validation_alias="DISCORD_TOKEN")
    redis_url: SecretStr | None = Field(None, validation_alias="REDIS_URL")

    data_dir: Path = Field(default_factory=_default_data_dir)
    slack_api_url: str = "https://slack.com/api/"
    discord_api_url: str = "https://discord.com/api/v10"
    discord_gateway_url: str = "wss://gateway.discord.gg/"
    discord_shard_count: int = Field(1, ge=1)
    discord_shard_id: int | None = Field(None, ge=0)

    encoder: EncoderName = "static"
    device: Device = "auto"
    model: Path | None = None
    minilm: str | None = None

    http_host: str = "127.0.0.1"
    http_port: int = Field(9477, ge=0, le=65535)
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        if self.discord_shard_id is not None and self.discord_shard_id >= self.discord_shard_count:
            raise ValueError(
                "UNBRAID_DISCORD_SHARD_ID must be less than UNBRAID_DISCORD_SHARD_COUNT"
            )
        if bool(self.llm_url) != bool(self.llm_model):
            raise ValueError(
                "UNBRAID_LLM_URL and UNBRAID_LLM_MODEL go together: set both or neither"
            )
        return self

    @classmethod
    def load(cls) -> Self:
        """Read the environment, then `.env` in the working folder."""
        try:
            return cls(_env_file=".env")  # type: ignore[call-arg]
        except (OSError, UnicodeError) as error:
            raise UnbraidError(
                f"cannot read .env ({type(error).__name__}): make it a readable UTF-8 file"
            ) from None
        except ValidationError as error:
            problem = error.errors()[0]
            place = "".join(f"UNBRAID_{str(name).upper()}: " for name in problem["loc"][:1])
            raise UnbraidError(
                f"bad setting: {place}{problem['msg'].removeprefix('Value error, ')}"
            ) from None
