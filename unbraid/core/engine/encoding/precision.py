"""The least precision that leaves the encoder's vectors as they are, on each kind of device."""

import torch
from torch import Tensor, nn

# Without VNNI, a CPU adds pairs of products in 16 bits. Weights of 7 bits cannot overflow those.
_LARGEST_WEIGHT = 63
_LARGEST_INPUT = 127
_ZERO_POINT = 128


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device computes in bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


def speed_up(layer: nn.Module, device: torch.device) -> None:
    """Move a layer that learns no more to the device, in bfloat16, in 8 bits or as it is."""
    layer.to(device, torch.bfloat16 if has_bfloat16(device) else torch.float32)
    is_x86 = device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if is_x86 and not has_bfloat16(device):
        for name, part in layer.named_children():
            if isinstance(part, nn.Linear):
                setattr(layer, name, EightBitLinear(part))


class EightBitLinear(nn.Module):
    """A linear layer in integers. Each token has its own scale, so its batch does not sway it."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight = linear.weight.detach()
        self._scales = weight.abs().amax(1) / _LARGEST_WEIGHT
        rounded = (weight / self._scales[:, None]).round().to(torch.int8)
        self._weight = torch.ops.onednn.qlinear_prepack(rounded, None)
        self._zero_points = torch.zeros(len(weight), dtype=torch.long)
        self._bias = linear.bias.detach()

    def forward(self, states: Tensor) -> Tensor:
        """From `[tokens, inputs]` to `[tokens, outputs]`."""
        largest = torch.maximum(states.amax(1, keepdim=True), -states.amin(1, keepdim=True))
        steps = largest / _LARGEST_INPUT
        # The half makes the cast round to the nearest.
        rounded = torch.addcmul(torch.tensor(_ZERO_POINT + 0.5), states, 1 / steps)
        inputs = (rounded.to(torch.int16).to(torch.uint8), 1.0, _ZERO_POINT)
        weights = (self._weight, self._scales, self._zero_points, None)
        products = torch.ops.onednn.qlinear_pointwise(
            *inputs, *weights, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, products, steps, out=products)
