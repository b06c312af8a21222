"""Static token vectors, distilled from all-MiniLM-L6-v2."""

from collections.abc import Sequence

import torch
from rich.console import Console
from rich.progress import track
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional as F

from unbraid.core.engine.encoding.minilm import MiniLM
from unbraid.core.engine.encoding.vocabulary import Vocabulary

DIMENSIONS = 128
_FIRST_WORD = 1996  # from here on, the tokenizer's ids run from frequent to rare
_RARE_RANK = 5000


def distil(teacher: MiniLM) -> Vocabulary:
    """Embed each token alone, keep the principal components, and weigh by Zipf's law."""
    tokenizer = Tokenizer.from_str(teacher.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    ids = torch.arange(tokenizer.get_vocab_size())
    vectors = F.normalize(teacher.embed(ids[:, None].tolist()), dim=1)
    vectors -= vectors.mean(0)
    _, axes = torch.linalg.eigh(vectors.T @ vectors)
    vectors = vectors @ axes.flip(1)[:, :DIMENSIONS]

    rank = (ids - _FIRST_WORD + 1).float()
    for token, at in tokenizer.get_vocab().items():
        if at < _FIRST_WORD:
            rank[at] = _RARE_RANK if token.isalpha() and not token.isascii() else 20
    vectors *= (rank / (rank + 200))[:, None]
    vectors[0] = 0
    return Vocabulary(tokenizer, vectors)


def refine(
    vocabulary: Vocabulary,
    texts: Sequence[list[int]],
    targets: Tensor,
    *,
    seed: int,
    epochs: int = 6,
) -> Vocabulary:
    """Move the token vectors so that each text's sum points along its `[texts, 384]` target."""
    spoken = [at for at, tokens in enumerate(texts) if tokens]
    texts, targets = [texts[at] for at in spoken], F.normalize(targets[spoken], dim=1)
    targets = targets - targets.mean(0)
    start = vocabulary.vectors

    # The teacher's space is turned onto the vocabulary's by orthogonal Procrustes.
    left, _, right = torch.linalg.svd(
        targets.T @ F.normalize(_sums(start, texts), dim=1), full_matrices=False
    )
    targets = F.normalize(targets @ left @ right, dim=1)

    vectors = start.clone().requires_grad_()
    optimiser = torch.optim.Adagrad([vectors], lr=0.12, initial_accumulator_value=0.1)
    generator = torch.Generator().manual_seed(seed)
    for _ in track(range(epochs), "Refining token vectors", console=Console(stderr=True)):
        for batch in torch.split(torch.randperm(len(texts), generator=generator), 1024):
            sums = _sums(vectors, [texts[at] for at in batch.tolist()])
            optimiser.zero_grad()
            torch.autograd.backward(-F.cosine_similarity(sums, targets[batch]).sum())
            optimiser.step()
    return Vocabulary(vocabulary.tokenizer, vectors.detach())


def _sums(vectors: Tensor, texts: Sequence[list[int]]) -> Tensor:
    offsets = torch.tensor([0, *map(len, texts[:-1])]).cumsum(0)
    return F.embedding_bag(
        torch.tensor([token for text in texts for token in text]), vectors, offsets, mode="sum"
    )
