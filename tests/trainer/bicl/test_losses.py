from math import exp, log, sqrt

import pytest
import torch

from unbraid.trainer.bicl import losses

# Three messages and one of padding. The dot products are 0·1 = 0.6, 0·2 = 0 and 1·2 = 0.8.
VECTORS = torch.tensor([[[1.0, 0.0], [0.6, 0.8], [0.0, 1.0], [9.0, 9.0]]])
LABELS = torch.tensor([[0, 0, 1, -1]])


def contrast(right, *wrong):
    """At a temperature of a half."""
    return -log(exp(2 * right) / sum(exp(2 * each) for each in (right, *wrong)))


def utterance_loss(vectors, labels):
    real = (labels[:, :, None] >= 0) & (labels[:, None, :] >= 0)
    together = labels[:, :, None] == labels[:, None, :]
    return losses.utterance_loss(vectors, together & real, ~together & real, 0.5)


def test_the_utterance_loss_skips_a_message_that_is_alone():
    assert float(utterance_loss(VECTORS, LABELS)) == pytest.approx(
        contrast(0.6, 0) + contrast(0.6, 0.8)
    )


def test_the_utterance_loss_averages_over_positives_which_are_not_each_others_rivals():
    vectors = torch.tensor([[[1.0, 0.0], [0.6, 0.8], [0.0, 1.0], [-1.0, 0.0]]])
    pairs = [(0.6, -1), (0, -1), (0.6, -0.6), (0.8, -0.6), (0, 0), (0.8, 0)]
    expected = sum(contrast(*pair) for pair in pairs) / 2
    assert float(utterance_loss(vectors, torch.tensor([[0, 0, 0, 1]]))) == pytest.approx(expected)


def test_a_window_of_one_conversation_costs_nothing_and_has_a_finite_gradient():
    vectors, labels = VECTORS.clone().requires_grad_(), torch.tensor([[0, 0, 0, -1]])
    total = utterance_loss(vectors, labels) + losses.prototype_loss(vectors, labels, 0.5)
    total = total + losses.matching_loss(vectors, labels, labels)
    total.backward()
    assert total.item() == 0
    assert not vectors.grad.any()


def test_the_prototype_loss_contrasts_with_the_means_of_its_own_window():
    # The prototypes are (0.8, 0.4) and (0, 1). The second window has one conversation, and adds
    # nothing.
    labels = torch.cat([LABELS, torch.tensor([[0, 0, -1, -1]])])
    expected = contrast(0.8, 0) + contrast(0.8, 0.8) + contrast(1, 0.4)
    assert float(losses.prototype_loss(VECTORS.expand(2, -1, -1), labels, 0.5)) == pytest.approx(
        expected
    )


def test_the_estimated_prototype_loss_averages_over_several_k():
    # At K = 2 the centroids are (1, 0) and (0.3, 0.9). At K = 3 each message is its own.
    two = contrast(1, 0.3) + contrast(0.9, 0.6) + contrast(0.9, 0)
    three = contrast(1, 0.6, 0) + contrast(1, 0.6, 0.8) + contrast(1, 0, 0.8)
    found = losses.estimated_prototype_loss(VECTORS, LABELS >= 0, (2, 3), 0.5)
    assert float(found) == pytest.approx((two + three) / 2)


def test_the_count_loss_is_the_surprise_at_the_true_k_or_at_the_largest():
    logits = torch.tensor([[0.5, 0.3, 0.2], [0.1, 0.1, 0.8]]).log()
    assert float(losses.count_loss(logits, torch.tensor([2, 7]))) == pytest.approx(
        -log(0.3) - log(0.8)
    )


@pytest.mark.parametrize("clusters", [[0, 1, 1, -1], [1, 0, 0, -1]])
def test_the_matching_loss_pairs_centroids_however_they_are_numbered(clusters):
    # (0.8, 0.4) goes with (1, 0), and (0, 1) with (0.3, 0.9).
    found = losses.matching_loss(VECTORS, LABELS, torch.tensor([clusters]))
    assert float(found) == pytest.approx((sqrt(0.2) + sqrt(0.1)) / 2)
