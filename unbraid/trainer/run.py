"""Where a training run happens."""

from dataclasses import dataclass, field
from pathlib import Path

import torch

from unbraid.core.engine.encoding.precision import has_bfloat16


@dataclass(frozen=True)
class Run:
    """The seed, the device, the folder to resume from, and whether to show progress."""

    seed: int = 0
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    checkpoints: Path | None = None
    quiet: bool = False

    def reduced_precision(self) -> torch.autocast:
        """Compute in bfloat16 where the device has it."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=has_bfloat16(self.device))
