import torch
from torch.nn import functional as F

from unbraid.core.engine.lds import infer_windows
from unbraid.trainer.fit import seeded


def test_a_window_is_inferred_the_same_alone_as_padded_among_others():
    sizes = [50, 17, 2, 1]
    with seeded(0):
        terms = (2**31 - torch.randint(1, 90, (4, 50, 12))).int() * (torch.rand(4, 50, 12) < 0.6)
    together = infer_windows(terms, torch.arange(50) < torch.tensor(sizes)[:, None])
    assert together.weights.any()
    assert not together.weights.triu().any()
    for at, size in enumerate(sizes):
        single = infer_windows(terms[at : at + 1, :size], torch.ones(1, size, dtype=torch.bool))
        for name in ("weights", "topic_similarity"):
            padded = F.pad(getattr(single, name)[0], (0, 50 - size, 0, 50 - size))
            torch.testing.assert_close(getattr(together, name)[at], padded, atol=1e-4, rtol=0)


def test_shared_words_raise_the_weight_on_a_distant_message():
    unrelated = torch.arange(1, 161, dtype=torch.int32).view(1, 20, 8)
    echoing = unrelated.clone()
    echoing[0, 19] = unrelated[0, 3]
    mask = torch.ones(1, 20, dtype=torch.bool)
    assert infer_windows(unrelated, mask).weights[0, 19].argmax() == 18
    found = infer_windows(echoing, mask)
    assert found.weights[0, 19].argmax() == found.topic_similarity[0, 19, :19].argmax() == 3


def test_windows_without_words_say_nothing():
    terms, mask = torch.zeros(2, 3, 4, dtype=torch.int32), torch.ones(2, 3, dtype=torch.bool)
    assert not infer_windows(terms, mask).weights.any()
    terms[1] = 7
    found = infer_windows(terms, mask)
    assert not found.weights[0].any()
    assert not found.topic_similarity[0].any()
