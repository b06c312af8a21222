"""Bi-CL alone, measured as its paper does: on separate windows of 50 lines."""

from collections.abc import Sequence
from statistics import mean
from typing import Literal

import torch
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from unbraid.core.engine.bicl import BiCL, CountBy
from unbraid.core.engine.encoding.vocabulary import Vocabulary
from unbraid.core.engine.windows import WINDOW
from unbraid.trainer.bicl.corpus import Corpus, labelled_part
from unbraid.trainer.corpus import LabelledChat

_BATCH = 64


def shen_f(gold: Sequence[str], found: Sequence[str]) -> float:
    """Each true conversation's best F1 with a found one, weighted by size (Shen et al., 2006)."""
    overlap = contingency_matrix(gold, found)
    sizes = overlap.sum(1)
    return float(sizes @ (2 * overlap / (sizes[:, None] + overlap.sum(0))).max(1) / len(gold))


class WindowTest:
    """Each chat's labelled lines in whole windows, or as one short window if they fill none.

    Notices take up lines and are scored, each as a conversation of its own. K counts the other
    conversations.
    """

    def __init__(
        self, chats: Sequence[LabelledChat], vocabulary: Vocabulary, max_tokens: int
    ) -> None:
        windows = [
            LabelledChat(chat.name, chat.messages[at : at + WINDOW], chat.conversation)
            for chat in map(labelled_part, chats)
            for at in range(0, max(1, len(chat.messages) - WINDOW + 1), WINDOW)
        ]
        self.windows = [each for each in windows if each.spoken().messages]
        self.corpus = Corpus(self.windows, vocabulary, max_tokens)

    @torch.no_grad()
    def figures(
        self, model: BiCL, count_by: CountBy | Literal["gold"] | None = None
    ) -> dict[str, float]:
        """NMI, ARI, Shen-F, and K's accuracy and absolute error, as means over the windows."""
        labels, errors = [], []
        for at in range(0, len(self.windows), _BATCH):
            batch = self.corpus.batch(model, self.corpus.chats[at : at + _BATCH])
            gold_counts = batch.labels.amax(1) + 1
            found = model.cluster(batch.windows, gold_counts if count_by == "gold" else count_by)
            labels += found.labels.tolist()
            errors += (found.counts - gold_counts).abs().tolist()
        return self.agreement(labels) | {
            "k_accuracy": mean(each == 0 for each in errors),
            "k_error": mean(errors),
        }

    def agreement(self, labels: Sequence[Sequence[object]]) -> dict[str, float]:
        """NMI, ARI and Shen-F of a cluster label for each spoken message of each window."""
        sides = []
        for window, spoken in zip(self.windows, map(iter, labels), strict=True):
            found = [
                f"notice {each.id}" if each.system else f"cluster {next(spoken)}"
                for each in window.messages
            ]
            sides.append(([window.conversation[each.id] for each in window.messages], found))
        metrics = {
            "nmi": normalized_mutual_info_score,
            "ari": adjusted_rand_score,
            "shen_f": shen_f,
        }
        return {
            name: mean(float(metric(*each)) for each in sides) for name, metric in metrics.items()
        }
