"""The linker's two passes.

Each gives logits `[rows, 1 + candidates]`, the first being "opens a conversation".
"""

import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from unbraid.core.engine.linker.upgrades import upgraded
from unbraid.core.engine.weights import read_weights, write_weights
from unbraid.core.errors import UnbraidError

FINALISTS = 20
IMPOSSIBLE = -1e4
_TEXT_DROPOUT = 0.3


@dataclass(frozen=True)
class FeatureBatch:
    """The features of some rows, and tables of the messages that they point into."""

    message: Tensor  # [messages, message features]
    head: Tensor  # [messages, tokens]
    meaning: Tensor  # [messages, dim]
    row: Tensor  # [rows], into the messages
    channel: Tensor  # [rows, channel features]
    candidate: Tensor  # [rows, candidates], into the messages
    allowed: Tensor  # [rows, candidates]
    pair: Tensor  # [rows, candidates, pair features]

    def compact(self) -> Self:
        """The batch with tables of just its rows and then their candidates."""
        used = torch.cat([self.row, self.candidate.flatten()])
        numbers = torch.arange(len(used), device=used.device)
        return replace(
            self,
            message=self.message.index_select(0, used),
            head=self.head.index_select(0, used),
            meaning=self.meaning.index_select(0, used),
            row=numbers[: len(self.row)],
            candidate=numbers[len(self.row) :].view_as(self.candidate),
        )


@dataclass(frozen=True)
class Shortlist:
    """The features of each row's finalists, nearest first, with the first pass's results."""

    batch: FeatureBatch
    log_probability: Tensor  # [rows, 1 + finalists]
    together: Tensor  # [rows, finalists, finalists], that two share a conversation


@dataclass(frozen=True)
class LinkerSettings:
    """Features are stored by name, so that a model keeps working when the engine gains more."""

    message_features: tuple[str, ...]
    channel_features: tuple[str, ...]
    pair_features: tuple[str, ...]
    conversation_features: tuple[str, ...]
    tokens: int
    meaning_dim: int
    known_tokens: int = 300
    text_dim: int = 24
    first_width: int = 48
    second_width: int = 128
    members: int = 1
    opening_odds: float = 1.0  # multiplies the trained odds of opening a conversation


class PairScorer(nn.Module):
    """The first pass: a small network that sees each candidate alone."""

    def __init__(self, settings: LinkerSettings) -> None:
        super().__init__()
        width, message = settings.first_width, len(settings.message_features)
        self.own = nn.Linear(message + len(settings.channel_features), 2 * width)
        self.theirs = nn.Linear(message, width, bias=False)
        self.pair = nn.Linear(len(settings.pair_features), width, bias=False)
        self.hidden = nn.Linear(width, 32)
        self.link = nn.Linear(32, 1)
        self.opens = nn.Linear(width, 1)

    def forward(self, batch: FeatureBatch) -> Tensor:
        asking, opening = self.own(torch.cat([batch.message[batch.row], batch.channel], 1)).chunk(
            2, 1
        )
        hidden = (
            self.pair(batch.pair)
            + _of_candidates(self.theirs, batch.message, batch.candidate)
            + asking[:, None]
        )
        links = self.link(self.hidden(hidden.relu_()).relu_())[..., 0]
        return torch.cat(
            [self.opens(opening.relu()), links.masked_fill(~batch.allowed, IMPOSSIBLE)], 1
        ).float()


class Reranker(nn.Module):
    """The second pass: it reads the words, and lets a conversation's finalists share evidence."""

    def __init__(self, settings: LinkerSettings) -> None:
        super().__init__()
        width, dim = settings.second_width, settings.text_dim
        message = len(settings.message_features) + dim
        self.tokens = nn.Embedding(2 * settings.known_tokens, dim, padding_idx=0)
        nn.init.normal_(self.tokens.weight[1:], std=0.05)
        self.meaning = nn.Linear(settings.meaning_dim, dim, bias=False)
        self.dropout = nn.Dropout(_TEXT_DROPOUT)
        self.own = nn.Linear(message + len(settings.channel_features) + 2, width)
        self.gate = nn.Linear(width, 2 * width)
        self.pair = nn.Linear(
            len(settings.pair_features) + len(settings.conversation_features) + message + 2, width
        )
        self.hidden = nn.Linear(width, width)
        self.tell = nn.Linear(width, width // 2)
        self.context = nn.Linear(2 * width, width)
        self.mix = nn.Linear(2 * width, width, bias=False)
        self.mix_context = nn.Linear(width, width)
        self.link = nn.Linear(width, 1)
        self.opens = nn.Linear(width, 1)
        self._known = settings.known_tokens

    def forward(self, shortlist: Shortlist, tokens: Tensor) -> Tensor:
        """`tokens` is the batch's `head` in this model's own numbers."""
        batch, first = shortlist.batch, shortlist.log_probability
        opening_token = tokens[:, :1] + self._known * (tokens[:, :1] > 0)
        words = F.embedding_bag(
            torch.cat([tokens, opening_token], 1), self.tokens.weight, mode="sum", padding_idx=0
        )
        message = torch.cat([batch.message, self.dropout(words + self.meaning(batch.meaning))], 1)
        belief = torch.stack(
            [first.exp(), first.clamp_min(-12) / 4 + 1], 2
        )  # [rows, 1 + finalists, 2]

        own = self.own(torch.cat([message[batch.row], batch.channel, belief[:, 0]], 1)).relu_()
        gain, shift = self.gate(own)[:, None].chunk(2, 2)
        hidden = self.pair(
            torch.cat([batch.pair, F.embedding(batch.candidate, message), belief[:, 1:]], 2)
        )
        hidden = torch.addcmul(shift, hidden, 1 + gain).relu_()
        hidden = hidden + self.hidden(hidden).relu_()  # [rows, finalists, width]

        # Each finalist hears apart from the later and from the earlier finalists of its
        # conversation.
        weight = (first[:, 1:] / 2).softmax(1) * batch.allowed
        fellows, told = shortlist.together * weight[:, None], self.tell(hidden)
        heard = [
            (side / (side.sum(2, keepdim=True) + 0.03)) @ told
            for side in (fellows.tril(-1), fellows.triu())
        ]
        context = self.context(torch.cat([(weight[:, None] @ hidden)[:, 0], own], 1)).relu_()
        mixed = self.mix(torch.cat([hidden, *heard], 2)).add_(self.mix_context(context)[:, None])
        change = torch.cat([self.opens(context), self.link(mixed.relu_())[..., 0]], 1)
        return first + change.float()


class Linker(nn.Module):
    """Both passes. The second is an ensemble, whose members' logits are averaged."""

    token_numbers: Tensor  # [tokens]: 0 for a token too rare to learn

    def __init__(self, settings: LinkerSettings) -> None:
        super().__init__()
        self.settings = settings
        self.pair_scorer = PairScorer(settings)
        self.rerankers = nn.ModuleList(Reranker(settings) for _ in range(settings.members))
        self.register_buffer("token_numbers", torch.zeros(settings.tokens, dtype=torch.int16))

    def rerank(self, shortlist: Shortlist) -> Tensor:
        """Probabilities, `[rows, 1 + finalists]`."""
        if shortlist.batch.candidate.numel() < len(shortlist.batch.message):
            shortlist = replace(shortlist, batch=shortlist.batch.compact())
        tokens = self.token_numbers[shortlist.batch.head].long()
        logits = torch.stack([each(shortlist, tokens) for each in self.rerankers]).mean(0)
        logits[:, 0] += math.log(self.settings.opening_odds)
        return logits.softmax(1)

    def save(self, path: Path) -> None:
        write_weights(path, self.state_dict(), asdict(self.settings))

    @classmethod
    def load(cls, path: Path) -> Self:
        tensors, stored = read_weights(path)
        try:
            tensors, stored = upgraded(tensors, stored)
            settings = {
                name: tuple(each) if isinstance(each, list) else each
                for name, each in stored.items()
            }
            linker = cls(LinkerSettings(**settings))  # type: ignore[arg-type]
            linker.load_state_dict(tensors)
        except (LookupError, TypeError, RuntimeError) as error:
            raise UnbraidError(
                f"{path}: not a linker's weights. Copy or train it again."
            ) from error
        return linker.eval()


def _of_candidates(layer: nn.Module, table: Tensor, candidate: Tensor) -> Tensor:
    """`layer(table[candidate])`, applied to whichever is smaller."""
    found: Tensor = (
        F.embedding(candidate, layer(table))
        if len(table) < candidate.numel()
        else layer(table[candidate])
    )
    return found
