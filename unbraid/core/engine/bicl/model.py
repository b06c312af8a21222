"""The Bi-CL network, and the clustering of windows with it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unbraid.core.engine.bicl.kmeans import centroids, elbow, kmeans, silhouette
from unbraid.core.engine.bicl.layers import BiLSTM, CountPredictor, LearnedMentions, SelfAttention
from unbraid.core.engine.bicl.settings import BiCLSettings, CountBy
from unbraid.core.engine.bicl.windows import Windows
from unbraid.core.engine.folders import SHIPPED
from unbraid.core.engine.weights import read_weights, write_weights
from unbraid.core.engine.windows import WINDOW
from unbraid.core.errors import UnbraidError

FILE_NAME = "bicl.safetensors"


@dataclass(frozen=True)
class Clustering:
    """What Bi-CL makes of each window.

    The pair tensors are `[windows, messages, messages]`, and zero at padding.

    Attributes:
        similarity: The cosine of messages i and j.
        prototype_similarity: The cosine of message i and the prototype of message j's cluster.
        same_cluster: Whether K-means put them together.
        labels: `[windows, messages]`, each message's cluster, or -1 for padding.
        counts: `[windows]`, the K that was asked of K-means.
    """

    similarity: Tensor
    prototype_similarity: Tensor
    same_cluster: Tensor
    labels: Tensor
    counts: Tensor


class BiCL(nn.Module):
    """`encode` each message once, then `cluster` any windows that hold it."""

    def __init__(self, settings: BiCLSettings) -> None:
        super().__init__()
        self.settings = settings
        context_dim = 2 * settings.context_hidden
        self.token_lstm = BiLSTM(settings.token_dim, settings.token_hidden)
        self.merge = nn.Linear(2 * settings.token_hidden, settings.utterance_dim)
        self.attention = SelfAttention(settings.utterance_dim, settings.utterance_dim // 2)
        self.context_lstm = BiLSTM(settings.utterance_dim, settings.context_hidden)
        self.learned_mentions = LearnedMentions(context_dim) if settings.learned_mentions else None
        self.predictor = CountPredictor(
            context_dim + WINDOW, settings.max_conversations, sees_groups=settings.learned_mentions
        )

    @classmethod
    def load(cls, folder: Path = SHIPPED) -> Self:
        tensors, settings = read_weights(folder / FILE_NAME)
        try:
            model = cls(BiCLSettings(**settings))
            model.load_state_dict(tensors)
        except (TypeError, RuntimeError) as error:
            raise UnbraidError(
                f"{folder / FILE_NAME}: not a Bi-CL model of this release. Train it again."
            ) from error
        return model.eval()

    def save(self, folder: Path) -> None:
        write_weights(folder / FILE_NAME, self.state_dict(), asdict(self.settings))

    def encode(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        """Section 3.2, utterance level: `[messages, utterance_dim]`.

        The inputs are `[messages, tokens, dim]` and `[messages]`.

        Tokens past `max_tokens` and dimensions past `token_dim` are not read. A message with no
        tokens gives zeros.
        """
        tokens = tokens[:, : self.settings.max_tokens, : self.settings.token_dim]
        if not tokens.numel():
            return tokens.new_zeros(len(tokens), self.settings.utterance_dim)
        mask = torch.arange(tokens.shape[1], device=tokens.device) < lengths[:, None]
        states = self.token_lstm(F.rms_norm(tokens, tokens.shape[2:], eps=1e-8), mask)
        utterances: Tensor = self.attention(self.merge(states).relu(), mask)
        return utterances

    def embed(self, windows: Windows) -> Tensor:
        """Section 3.2, context level.

        Gives the unit vectors v, `[windows, messages, 2 * context_hidden + 50]`.
        """
        mask = windows.mask[:, :, None]
        context = self.context_lstm(torch.where(mask, windows.utterances.float(), 0), windows.mask)
        if self.learned_mentions is None:
            mentions = (windows.same_speaker | (windows.mentions & windows.pairs)).float()
        else:
            mentions = self.learned_mentions(context, windows)
        mentions = F.pad(mentions, (0, WINDOW - mentions.shape[2]))
        return F.normalize(torch.cat([context, mentions], 2), dim=2) * mask

    def count(self, vectors: Tensor, windows: Windows, by: CountBy) -> Tensor:
        """`[windows]`: how many conversations each holds (sections 3.4 and 3.5)."""
        if by == "predictor":
            return torch.argmax(self.predictor(vectors, windows), 1) + 1
        if by == "elbow":
            return elbow(vectors, windows.mask)
        return silhouette(vectors, windows.mask, self.settings.max_conversations)

    @torch.no_grad()
    def cluster(self, windows: Windows, counts: CountBy | Tensor | None = None) -> Clustering:
        """Embed each window and run K-means on it.

        `counts` is each window's K, or the way to choose it.
        """
        vectors = self.embed(windows)
        if not isinstance(counts, Tensor):
            counts = self.count(vectors, windows, counts or self.settings.count_by)
        labels = kmeans(vectors, windows.mask, counts)
        prototypes = F.normalize(centroids(vectors, labels, int(counts.max().clamp_min(1))), dim=2)
        to_prototypes = (vectors @ prototypes.mT).gather(
            2, labels.clamp_min(0)[:, None, :].expand_as(windows.mentions)
        )
        pairs = windows.pairs
        same_cluster = (labels[:, :, None] == labels[:, None, :]) & pairs
        return Clustering(vectors @ vectors.mT, to_prototypes * pairs, same_cluster, labels, counts)
