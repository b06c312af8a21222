"""The scales on which features are given."""

from torch import Tensor

Features = dict[str, Tensor]

_MONTH = 30 * 86_400


def scaled_seconds(seconds: Tensor) -> Tensor:
    """Time on a log scale. It is nearly flat within a minute, as many logs are stamped no finer."""
    return (seconds.clamp(0, _MONTH).float() / 45).log1p() / 4


def scaled_count(count: Tensor) -> Tensor:
    """A count on a log scale."""
    return count.log1p() / 3
