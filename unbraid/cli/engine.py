"""The engine that the settings name."""

import os
import sys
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
    has_store: bool = False,
) -> "Engine":
    """Import torch and load the weights. A flag that was given overrides its setting.

    An engine that `has_store` for its encodings keeps no texts in memory.
    """
    from unbraid.core.engine.engine import Engine

    _heed_cpu_quota()
    engine = Engine.load(
        encoder=encoder or settings.encoder,
        device=device or settings.device,
        method=method,
        model=settings.model,
        minilm=settings.minilm,
        base=settings.multilingual,
    )
    if engine.multilingual and not has_store:
        engine.multilingual.remember_texts(sys.maxsize)
    return engine


def _heed_cpu_quota() -> None:
    """Torch starts a thread for each of the host's cores, however few a container may use."""
    import joblib
    import torch

    allowed = joblib.cpu_count()
    if allowed < torch.get_num_threads() and not os.environ.get("OMP_NUM_THREADS"):
        torch.set_num_threads(allowed)
