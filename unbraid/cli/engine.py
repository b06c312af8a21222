"""The engine that the settings name."""

from typing import TYPE_CHECKING

from unbraid.core.engine.ranking import Device, EncoderName, Method

if TYPE_CHECKING:
    from unbraid.bot.runtime.settings import Settings
    from unbraid.core.engine.engine import Engine


def load_engine(
    settings: "Settings",
    *,
    encoder: EncoderName | None = None,
    device: Device | None = None,
    method: Method = "fused",
) -> "Engine":
    """Import torch and load the weights. A flag that was given overrides its setting."""
    from unbraid.core.engine.engine import Engine

    return Engine.load(
        encoder=encoder or settings.encoder,
        device=device or settings.device,
        method=method,
        model=settings.model,
        minilm=settings.minilm,
    )
