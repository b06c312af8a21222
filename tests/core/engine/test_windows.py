import pytest
import torch

from unbraid.core.engine.windows import MAX_BLOCK, find_anchors


def anchors_of(hashes):
    return find_anchors(hashes, torch.zeros_like(hashes), torch.arange(len(hashes)))


@pytest.mark.parametrize("seed", range(20))
def test_an_anchor_is_recent_and_an_insertion_moves_only_the_next_few(seed):
    generator = torch.Generator().manual_seed(seed)
    hashes = torch.randint([2, 2**32][seed % 2], (400,), generator=generator)
    anchors = anchors_of(hashes)
    steps_back = torch.arange(400) - anchors
    assert 0 <= steps_back.min() <= steps_back.max() < MAX_BLOCK
    assert (anchors.diff() >= 0).all()

    moved = anchors_of(torch.cat([hashes[:100], torch.tensor([12345]), hashes[100:]]))
    assert moved[:100].equal(anchors[:100])
    assert moved[101 + MAX_BLOCK :].equal(anchors[100 + MAX_BLOCK :] + 1)
