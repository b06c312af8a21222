import numpy as np
import pytest

from unbraid.core.engine.windows import MAX_BLOCK, cut_blocks


@pytest.mark.parametrize("seed", range(20))
def test_blocks_cover_the_messages_and_an_insertion_moves_only_nearby_cuts(seed):
    random = np.random.default_rng(seed)
    hashes = random.integers(0, random.choice([2, 2**32]), random.integers(200, 600)).astype(
        np.uint32
    )
    blocks = cut_blocks(hashes)
    assert [at for each in blocks for at in range(each.start, each.stop)] == list(
        range(len(hashes))
    )
    assert max(each.stop - each.start for each in blocks) <= MAX_BLOCK

    moved = {each.start - (each.start > 100) for each in cut_blocks(np.insert(hashes, 100, 12345))}
    assert all(abs(cut - 100) <= MAX_BLOCK + 1 for cut in moved ^ {each.start for each in blocks})
