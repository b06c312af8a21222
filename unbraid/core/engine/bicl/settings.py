"""What a Bi-CL model is built from. Saved with its weights."""

from dataclasses import dataclass
from typing import Literal

CountBy = Literal["predictor", "elbow", "silhouette"]


@dataclass(frozen=True)
class BiCLSettings:
    """The sizes and parts of the network.

    Attributes:
        token_dim: How many leading dimensions of each token vector are read.
        max_tokens: How many tokens of each message are read.
        token_hidden: The state of each direction of the token BiLSTM.
        utterance_dim: The size of a message's vector before it meets its context.
        context_hidden: The state of each direction of the context BiLSTM.
        max_conversations: The largest K that the predictor or Silhouette gives: the paper's M.
        learned_mentions: Whether the mention vector's entries are learned, rather than the paper's
            ones and zeros. The K predictor then also sees how many groups the vectors form.
        count_by: How K is chosen when the caller does not say.
    """

    token_dim: int = 48
    max_tokens: int = 24
    token_hidden: int = 16
    utterance_dim: int = 32
    context_hidden: int = 24
    max_conversations: int = 20
    learned_mentions: bool = True
    count_by: CountBy = "predictor"
