"""From a linker of model format 1 to one of format 2.

Format 1 has other names for the two passes, and its linkers read features of Bi-CL's and LDS's
windows. Each of those is replaced by a linear estimate from features that remain, which folds into
the layers that read it.
"""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

_NEW_NAMES = {"sketcher": "pair_scorer", "refiners": "rerankers"}
# A constant and the weights of other features, fitted by least squares on five training chats.
_ESTIMATES: Mapping[str, tuple[float, Mapping[str, float]]] = {
    "in_window": (1.39, {"distance": -0.56, "adjacent": -0.37, "standout": -0.04}),
    "bicl_similarity": (
        0.78,
        {
            "distance": -0.37,
            "longest_pause": -0.13,
            "same_author": 0.26,
            "i_name_them": 0.23,
            "they_to_me_lately": 0.14,
        },
    ),
    "bicl_prototype": (
        1.21,
        {
            "distance": -0.8,
            "longest_pause": -0.15,
            "adjacent": -0.29,
            "my_posts_since": 0.18,
            "i_name_them": 0.18,
        },
    ),
    "bicl_same_cluster": (0.8, {"distance": -0.56, "same_author": 0.24, "i_name_them": 0.32}),
    "lds_weight": (0.55, {"distance": -0.62, "overlap": 0.99, "pause_after": 0.14}),
    "lds_topics": (0.76, {"distance": -0.75, "overlap": 0.37, "standout": 0.09}),
    "prototype_similarity": (0.92, {"adjacent": 0.04, "same_author": 0.03}),
    "topic_similarity": (
        0.82,
        {"distance": -0.24, "longest_pause": 0.09, "below_most_similar": -0.08},
    ),
    "prototype_fit": (0.31, {"names": 0.5, "recent_posts": 0.39, "since_own": 0.16}),
    "topic_fit": (-0.76, {"length": 2.48, "recent_posts": 0.34, "pause_before": 0.16}),
}


def upgraded(
    tensors: Mapping[str, Tensor], settings: Mapping[str, Any]
) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """A linker's file as format 2 has it. One of that format comes back the same."""
    weights = {}
    for name, tensor in tensors.items():
        prefix, dot, rest = name.partition(".")
        weights[_NEW_NAMES.get(prefix, prefix) + dot + rest] = tensor.clone()
    message, pair = settings["message_features"], settings["pair_features"]

    # The first pass's three layers share the first half of one bias.
    own_bias = weights["pair_scorer.own.bias"]
    link_bias = own_bias[: settings["first_width"]]
    _fold(weights, "pair_scorer.own.weight", own_bias, message)
    _fold(weights, "pair_scorer.theirs.weight", link_bias, message)
    _fold(weights, "pair_scorer.pair.weight", link_bias, pair)
    for member in range(settings["members"]):
        own, pairs = f"rerankers.{member}.own", f"rerankers.{member}.pair"
        _fold(weights, f"{own}.weight", weights[f"{own}.bias"], message)
        inputs = [*pair, *settings["conversation_features"], *message]
        _fold(weights, f"{pairs}.weight", weights[f"{pairs}.bias"], inputs)

    kept = {
        "message_features": [name for name in message if name not in _ESTIMATES],
        "pair_features": [name for name in pair if name not in _ESTIMATES],
    }
    return weights, {**settings, **kept}


def _fold(weights: dict[str, Tensor], layer: str, bias: Tensor, inputs: list[str]) -> None:
    """`inputs` names the layer's first columns. Those that are estimated are taken out."""
    matrix = weights[layer]
    kept = list(range(matrix.shape[1]))
    for column, name in enumerate(inputs):
        if name in _ESTIMATES:
            constant, shares = _ESTIMATES[name]
            bias += constant * matrix[:, column]
            for other in shares.keys() & inputs:
                matrix[:, inputs.index(other)] += shares[other] * matrix[:, column]
            kept.remove(column)
    weights[layer] = matrix[:, kept]
