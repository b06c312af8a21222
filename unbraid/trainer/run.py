"""Where a training run happens."""

from dataclasses import dataclass, field
from pathlib import Path

import torch


@dataclass(frozen=True)
class Run:
    """The seed, the device, the folder to resume from, and whether to show progress."""

    seed: int = 0
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    checkpoints: Path | None = None
    quiet: bool = False

    def reduced_precision(self) -> torch.autocast:
        """Compute in bfloat16 where the device has it; emulated, it is slower than float32."""
        if self.device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
        return torch.autocast(self.device.type, torch.bfloat16, enabled=native)
