"""all-MiniLM-L6-v2 itself, through transformers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from unbraid.core.engine.weights import fingerprint_of
from unbraid.core.errors import UnbraidError

HUB_NAME = "sentence-transformers/all-MiniLM-L6-v2"
_BATCH_TOKENS = 1024


class MiniLM:
    """Sentence vectors from token ids. The static vocabulary has the same tokenizer."""

    def __init__(self, source: str, device: torch.device) -> None:
        try:
            import transformers
        except ImportError as error:
            raise UnbraidError(
                "The minilm encoder needs transformers. Install the `minilm` extra, "
                "or use the static encoder."
            ) from error
        transformers.logging.disable_progress_bar()
        try:
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(source)
            self._model: Any = transformers.AutoModel.from_pretrained(source).to(device).eval()
        except (OSError, ValueError) as error:
            raise UnbraidError(
                f"{source}: the model could not be loaded. Check the network, "
                "or use the static encoder. "
                "The `unbraid` command also takes a folder that holds all-MiniLM-L6-v2, "
                "in UNBRAID_MINILM."
            ) from error
        self.dimensions: int = self._model.config.hidden_size
        self._device = device

    @cached_property
    def fingerprint(self) -> str:
        """Follows the weights, not their place: a name may come to mean other weights."""
        weights = (tensor.float() for tensor in self._model.state_dict().values())
        return fingerprint_of("", weights)

    @torch.no_grad()
    def embed(self, texts: Sequence[Sequence[int]]) -> Tensor:
        """The mean of each text's last hidden states, `[texts, 384]`, in batches of like length."""
        vectors = torch.zeros(len(texts), self.dimensions)
        longest_first = sorted(range(len(texts)), key=lambda at: -len(texts[at]))
        opening, closing = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        budget = _BATCH_TOKENS * (16 if self._device.type == "cuda" else 1)
        done = 0
        while done < len(texts):
            width = len(texts[longest_first[done]]) + 2
            batch = longest_first[done : done + max(1, budget // width)]
            rows = [
                [opening, *texts[at], closing] + [0] * (width - 2 - len(texts[at])) for at in batch
            ]
            ids = torch.tensor(rows, device=self._device)
            mask = ids > 0
            states = self._model(
                input_ids=ids, attention_mask=mask
            ).last_hidden_state  # [batch, tokens, 384]
            vectors[batch] = (
                ((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)).float().cpu()
            )
            done += len(batch)
        return vectors
