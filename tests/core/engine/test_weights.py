import pytest
import torch

from unbraid.core.engine import weights
from unbraid.core.engine.folders import SHIPPED
from unbraid.core.errors import UnbraidError


def test_a_newer_format_is_refused_and_left_alone(tmp_path, monkeypatch):
    path = tmp_path / "model.safetensors"
    with monkeypatch.context() as later_release:
        later_release.setattr(weights, "FORMAT", weights.FORMAT + 1)
        weights.write_weights(path, {"a": torch.ones(2)}, {})
    content = path.read_bytes()
    with pytest.raises(UnbraidError, match="Upgrade Unbraid"):
        weights.read_weights(path)
    assert path.read_bytes() == content


def test_a_cut_file_is_called_damaged(tmp_path):
    path = tmp_path / "model.safetensors"
    weights.write_weights(path, {"a": torch.ones(200)}, {})
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(UnbraidError, match="damaged"):
        weights.read_weights(path)


def test_the_shipped_weights_stay_under_twenty_megabytes():
    assert 0 < sum(each.stat().st_size for each in SHIPPED.iterdir()) < 20e6
