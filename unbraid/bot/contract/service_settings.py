"""The operator's settings that the service itself heeds. `runtime.settings` loads them."""

from pathlib import Path

from pydantic import BaseModel, Field, HttpUrl, SecretStr


class ServiceSettings(BaseModel):
    """`docs/settings.md` describes each."""

    model: Path | None = None

    llm_url: str | None = None
    llm_model: str | None = None
    llm_api_key: SecretStr | None = None
    llm_timeout_seconds: float = Field(300, gt=0)
    llm_output_tokens: int = Field(16_000, ge=1)
    llm_daily_tokens: int = Field(500_000, ge=0)

    privacy_url: HttpUrl | None = None
    retention_days: int = Field(30, ge=1, le=3650)
    backfill_days: int = Field(7, ge=1, le=3650)
    backfill_messages: int = Field(10_000, ge=1)
    horizon_hours: float = Field(24, ge=0)
    commands_per_minute: int = Field(30, ge=1)
    lease_seconds: float = Field(30, ge=1)
