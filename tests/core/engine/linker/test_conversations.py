from itertools import product

import numpy as np
import torch

from unbraid.core.engine.linker.conversations import same_conversation


def test_the_chance_of_sharing_a_conversation_equals_the_sum_over_every_forest():
    random, count = np.random.default_rng(0), 5
    choices = [random.dirichlet(np.ones(at + 1)) for at in range(count)]  # the last is "opens"
    expected = np.zeros((count, count))
    for forest in product(*(range(at + 1) for at in range(count))):
        root = []
        for at, parent in enumerate(forest):
            root.append(at if parent == at else root[parent])
        expected += np.prod(
            [choices[at][parent] for at, parent in enumerate(forest)]
        ) * np.equal.outer(root, root)

    parents = np.array(
        [np.pad(each[:-1], (0, count - at)) for at, each in enumerate(choices)], np.float32
    )
    np.testing.assert_allclose(same_conversation(torch.from_numpy(parents)), expected, atol=1e-5)
