import pytest
import torch
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

from unbraid.core.engine.bicl.kmeans import (
    choose_seeds,
    elbow,
    kmeans,
    mean_silhouette,
    silhouette,
    squared_distances,
)

SIZES, COUNTS = [50, 31, 12, 44], [7, 2, 4, 11]
MASK = torch.arange(50) < torch.tensor(SIZES)[:, None]


def noise(seed, dim=6):
    return torch.randn(
        len(SIZES), 50, dim, generator=torch.Generator().manual_seed(seed), dtype=torch.float64
    )


def blobs():
    planted = torch.arange(50) % torch.tensor(COUNTS)[:, None]
    return torch.eye(12)[planted] + 0.02 * noise(0, 12), planted


@pytest.mark.parametrize("seed", range(5))
def test_kmeans_gives_scikit_learns_labels_from_the_same_seeds(seed):
    vectors = noise(seed)
    labels = kmeans(vectors, MASK, torch.tensor(COUNTS), steps=30)
    seeds = choose_seeds(squared_distances(vectors), MASK, max(COUNTS))
    for at, (size, count) in enumerate(zip(SIZES, COUNTS, strict=True)):
        points = vectors[at, :size].numpy()
        expected = KMeans(
            count, init=points[seeds[at, :count].numpy()], n_init=1, tol=0
        ).fit_predict(points)
        assert labels[at].tolist() == [*expected, *[-1] * (50 - size)]


def test_kmeans_finds_planted_clusters_with_its_own_seeds():
    vectors, planted = blobs()
    labels = kmeans(vectors, MASK, torch.tensor(COUNTS))
    assert [
        adjusted_rand_score(planted[at, :size], labels[at, :size]) for at, size in enumerate(SIZES)
    ] == [1] * 4


def test_elbow_and_silhouette_count_planted_clusters():
    vectors, _ = blobs()
    assert elbow(vectors, MASK).tolist() == COUNTS
    assert silhouette(vectors, MASK, 14).tolist() == COUNTS


def test_the_silhouette_is_scikit_learns():
    vectors = noise(1)
    labels = kmeans(vectors, MASK, torch.tensor(COUNTS))
    found = mean_silhouette(squared_distances(vectors).sqrt(), labels, max(COUNTS))
    expected = [
        silhouette_score(vectors[at, :size], labels[at, :size]) for at, size in enumerate(SIZES)
    ]
    assert found.tolist() == pytest.approx(expected)


def test_identical_messages_are_one_cluster_whatever_k_is_asked():
    vectors, mask = torch.ones(1, 4, 3), torch.ones(1, 4, dtype=torch.bool)
    assert kmeans(vectors, mask, torch.tensor([9])).tolist() == [[0, 0, 0, 0]]
    assert elbow(vectors, mask).tolist() == silhouette(vectors, mask, 5).tolist() == [1]
