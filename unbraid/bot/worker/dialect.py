"""Which fields of a request an endpoint takes. Nothing says so but its refusals."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from unbraid.core.items.llm.prompt import INSTRUCTIONS, Answer

_SCHEMA = {
    "type": "json_schema",
    "json_schema": {"name": "items", "strict": True, "schema": Answer.model_json_schema()},
}
# How a refusal names each feature. One that names none costs them in this order.
_FEATURES = {
    "schema": re.compile("response_format|schema|grammar|structured output"),
    "system_role": re.compile("system.{0,3}(?:role|message|prompt)|'system'|developer|roles must"),
    "temperature": re.compile("temperature"),
    "max_tokens": re.compile("max_tokens"),
}
_NUMBER = re.compile(r"\b\d{4,6}\b")


@dataclass(frozen=True, slots=True)
class Dialect:
    """At first, what local servers need. Hosted reasoning models refuse the last two.

    Attributes:
        schema: Whether it takes `response_format`.
        system_role: Whether the instructions may be a message of their own.
        temperature: Whether it takes one. Ollama would else sample, and statuses would flicker.
        max_tokens: If not, `max_completion_tokens` is sent, which Ollama ignores.
        most_output: The highest output limit that it takes, if it has said.
    """

    schema: bool = True
    system_role: bool = True
    temperature: bool = True
    max_tokens: bool = True
    most_output: int | None = None

    def request(self, model: str, question: str, output_tokens: int) -> dict[str, Any]:
        """The fields of a chat completion."""
        messages = [{"role": "user", "content": f"{INSTRUCTIONS}\n\n{question}"}]
        if self.system_role:
            messages = [
                {"role": "system", "content": INSTRUCTIONS},
                {"role": "user", "content": question},
            ]
        request: dict[str, Any] = {"model": model, "messages": messages}
        limit = "max_tokens" if self.max_tokens else "max_completion_tokens"
        request[limit] = min(output_tokens, self.most_output or output_tokens)
        if self.schema:
            request["response_format"] = _SCHEMA
        if self.temperature:
            request["temperature"] = 0
        return request

    def after_refusal(self, said: str, output_tokens: int, *, may_guess: bool) -> Self | None:
        """The next to try, if any is left."""
        said = said.lower()
        sent = self.most_output or output_tokens
        lower = [int(number) for number in _NUMBER.findall(said) if 1000 <= int(number) < sent]
        if lower and re.search("max_(?:completion_)?tokens", said):
            return replace(self, most_output=max(lower))
        in_use = [feature for feature in _FEATURES if getattr(self, feature)]
        named = [feature for feature in in_use if _FEATURES[feature].search(said)]
        suspects = named or (in_use if may_guess else [])
        dropped: dict[str, Any] = dict.fromkeys(suspects[:1], False)
        return replace(self, **dropped) if dropped else None
