"""Fitting boosted trees with scikit-learn, and turning them into the reader's arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from unbraid.core.items.forest import Flags, Floats, Forest


@dataclass(frozen=True)
class TreeSettings:
    """The size of one forest."""

    trees: int
    leaves: int
    learning_rate: float
    least_leaf: int = 40
    depth: int = 6


def fit_forest(
    features: tuple[str, ...], rows: Floats, targets: Flags, settings: TreeSettings, seed: int
) -> Forest:
    """A new forest."""
    classifier = HistGradientBoostingClassifier(**_options(settings, seed))
    classifier.fit(rows, targets)
    return _join(features, _trees(classifier), settings.depth)


def extend_forest(
    forest: Forest, rows: Floats, targets: Flags, settings: TreeSettings, seed: int
) -> Forest:
    """The forest with more trees, which take one damped Newton step towards these examples."""
    chances = expit(forest.log_odds(rows))
    curvature = chances * (1 - chances) + 0.05
    regressor = HistGradientBoostingRegressor(**_options(settings, seed))
    regressor.fit(rows, (targets - chances) / curvature, sample_weight=curvature)
    added = _join(forest.features, _trees(regressor), settings.depth)
    return _join(forest.features, [forest, added], max(forest.depth, added.depth))


def _options(settings: TreeSettings, seed: int) -> dict[str, Any]:
    return {
        "max_iter": settings.trees,
        "max_leaf_nodes": settings.leaves,
        "max_depth": settings.depth,
        "learning_rate": settings.learning_rate,
        "min_samples_leaf": settings.least_leaf,
        "l2_regularization": 10.0,
        "max_features": 0.25,
        "max_bins": 63,
        "early_stopping": False,
        "random_state": seed,
    }


def _trees(estimator: Any) -> list[Forest]:
    """Each tree as a forest of one. scikit-learn offers no public view of these trees."""
    trees = [_tree(predictor.nodes) for [predictor] in estimator._predictors]
    trees[0].value[:] += estimator._baseline_prediction.item()
    return trees


def _tree(nodes: Any) -> Forest:
    """Renumber the nodes breadth first, which puts each right child after its left one."""
    order, left = [0], []
    for number, old in enumerate(order):
        if nodes["is_leaf"][old]:
            left.append(number)
        else:
            left.append(len(order))
            order += [nodes["left"][old], nodes["right"][old]]
    nodes = nodes[order]
    return Forest(
        features=(),
        roots=np.zeros(1, np.intp),
        feature=nodes["feature_idx"].astype(np.intp),
        threshold=np.where(nodes["is_leaf"], np.inf, nodes["num_threshold"]).astype(np.float32),
        left=np.array(left, np.intp),
        value=nodes["value"].astype(np.float32),
        depth=0,
    )


def _join(features: tuple[str, ...], forests: Sequence[Forest], depth: int) -> Forest:
    offsets = np.cumsum([0, *(len(forest.left) for forest in forests)])
    return Forest(
        features=features,
        roots=np.concatenate([forest.roots + offsets[at] for at, forest in enumerate(forests)]),
        feature=np.concatenate([forest.feature for forest in forests]),
        threshold=np.concatenate([forest.threshold for forest in forests]),
        left=np.concatenate([forest.left + offsets[at] for at, forest in enumerate(forests)]),
        value=np.concatenate([forest.value for forest in forests]),
        depth=depth,
    )
