"""How much a model's context holds. It is learned from the requests that did not fit."""

import re
from dataclasses import dataclass

from unbraid.core.items.llm.prompt import Prompt

# As vLLM, llama.cpp, LM Studio, OpenAI and Text Generation Inference name it in a refusal.
_NAMED_CONTEXT = re.compile(
    r"(?:context (?:length|size|window)|model length|max_model_len|n_ctx|\+ `max_new_tokens`)"
    r"\D{0,30}(\d{1,3},\d{3}|\d{3,7})",
    re.IGNORECASE,
)
# A smaller count is no context's size, but that of a prompt which was mostly cached.
_SMALLEST_CONTEXT = 1000
_USUAL_CONTEXTS = [1 << power for power in range(10, 18)]
# Each request that overflows a known context shows that the estimates are too low.
_FIRST_MARGIN, _MARGIN_STEP = 1.15, 1.3


@dataclass(slots=True)
class Room:
    """A model's context.

    Attributes:
        context: Its size in tokens, once a request has not fitted.
        margin: What an estimate of a prompt's tokens is multiplied by.
        holds_output_limit: Whether the endpoint wants all of the output limit to fit too.
    """

    context: int | None = None
    margin: float = _FIRST_MARGIN
    holds_output_limit: bool = False

    def fits(self, prompt: Prompt) -> bool:
        """Whether a prompt and its answer do, as far as is known."""
        needed = self.margin * prompt.tokens + prompt.answer_tokens
        return self.context is None or needed <= self.context

    def output_limit(self, prompt: Prompt, wanted: int) -> int:
        """As much of the wanted limit as the endpoint will take."""
        if self.context is None or not self.holds_output_limit:
            return wanted
        return min(wanted, self.context - int(self.margin * prompt.tokens))

    def learn_from_refusal(self, said: str) -> bool:
        """Whether it names the context's size."""
        named = _NAMED_CONTEXT.search(said)
        if named:
            self.holds_output_limit = True
            self._overflowed(int(named[1].replace(",", "")))
        return named is not None

    def learn_from_usage(self, prompt: Prompt, prompt_tokens: int) -> bool:
        """Whether the endpoint dropped a part of the prompt, as Ollama does without a word."""
        context = _context_that_cut(prompt, prompt_tokens)
        if context:
            self._overflowed(context)
            self.margin = max(self.margin, context / prompt.tokens)
        return context is not None

    def _overflowed(self, context: int) -> None:
        if self.context is not None and context >= self.context:
            self.margin *= _MARGIN_STEP
        else:
            self.context = context


def _context_that_cut(prompt: Prompt, prompt_tokens: int) -> int | None:
    """Ollama cuts a prompt to its context, or lately to two tokens more than half of it."""
    if prompt_tokens < _SMALLEST_CONTEXT:
        return None
    is_short = prompt_tokens < prompt.fewest_tokens
    if is_short and prompt_tokens - 2 in _USUAL_CONTEXTS:
        return 2 * (prompt_tokens - 2)
    is_full = prompt_tokens in _USUAL_CONTEXTS or prompt_tokens + 1 in _USUAL_CONTEXTS
    return prompt_tokens if is_short or is_full else None
