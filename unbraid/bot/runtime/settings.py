"""The operator's settings, from the environment or `.env`. Each platform adds its own."""

import os
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from unbraid.bot.contract.service_settings import ServiceSettings
from unbraid.bot.runtime.quotes import unquote
from unbraid.core.engine.ranking import Device, EncoderName
from unbraid.core.errors import UnbraidError

PREFIX = "UNBRAID_"


def _default_data_dir() -> Path:
    # Without a home folder, this leaves the `~` where `Path.expanduser` would raise.
    shared = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")  # noqa: PTH111
    return Path(shared, "unbraid")


class Settings(BaseSettings, ServiceSettings):
    """The settings that belong to no platform. `docs/settings.md` describes each."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        populate_by_name=True,
    )

    redis_url: SecretStr | None = Field(None, validation_alias="REDIS_URL")
    data_dir: Path = Field(default_factory=_default_data_dir)

    encoder: EncoderName = "multilingual"
    device: Device = "auto"
    minilm: str | None = None
    multilingual: Path | None = None

    bridges: str = ""

    http_host: str = "127.0.0.1"
    http_port: int = Field(9477, ge=0, le=65535)
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    @model_validator(mode="before")
    @classmethod
    def _drop_quotes(cls, given: dict[str, Any]) -> dict[str, Any]:
        values = {}
        for name, value in given.items():
            plain = unquote(value) if isinstance(value, str) else value
            if plain != "":
                values[name] = plain
        return values

    @model_validator(mode="after")
    def _check_language_model(self) -> Self:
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
            cause = problem["msg"].removeprefix("Value error, ")
            if problem["loc"]:
                cause = f"{PREFIX}{str(problem['loc'][0]).upper()}: {cause}"
            raise UnbraidError(f"bad setting: {cause}") from None

    @classmethod
    def variable_names(cls) -> set[str]:
        """The names under which the settings are read."""
        names = set()
        for name, field in cls.model_fields.items():
            names.add(PREFIX + name.upper())
            if isinstance(field.validation_alias, str):
                names.add(field.validation_alias)
        return names

    @property
    def bridge_names(self) -> list[str]:
        """The names or ids in `bridges`."""
        return [name.strip() for name in self.bridges.split(",") if name.strip()]

    def require_place_for_data(self) -> None:
        """Refuse a private Redis whose folder would lie in a home folder that does not exist."""
        expanded = os.path.expanduser(self.data_dir)  # noqa: PTH111
        if self.redis_url is None and expanded.startswith("~"):
            raise UnbraidError(
                f"there is no home folder for {self.data_dir}: "
                "set UNBRAID_DATA_DIR to a full path, or set REDIS_URL"
            )
