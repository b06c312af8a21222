import torch
from torch import nn

from unbraid.core.engine.encoding.precision import speed_up


def test_a_faster_layer_gives_nearly_the_same_whatever_its_batch_holds():
    torch.manual_seed(0)
    layer = nn.Sequential(nn.Linear(384, 64))
    states = torch.randn(8, 384)
    states[0] *= 1000
    with torch.no_grad():
        wanted = layer(states)
        speed_up(layer, torch.device("cpu"))
        dtype = next((weight.dtype for weight in layer.parameters()), torch.float32)
        errors = (layer(states.to(dtype)) - wanted).norm(dim=1) / wanted.norm(dim=1)
    assert errors.max() < 0.02
