"""What `unbraid setup` and `unbraid doctor` learn, and the first check of any token."""

import re
from dataclasses import dataclass
from typing import Literal

from pydantic import SecretStr

from unbraid.core.errors import UnbraidError

_TOKEN = re.compile(r"[A-Za-z0-9._~+/=:-]+")


@dataclass(frozen=True, slots=True)
class Finding:
    """The result of one check. Unless it is `ok`, the text says how to mend it."""

    level: Literal["ok", "warn", "fail"]
    subject: str
    text: str


def read_token(token: SecretStr | None, name: str, platform: str) -> str:
    """The token, if it is set and could be sent in an HTTP header."""
    text = token.get_secret_value().strip() if token else ""
    if not text:
        raise UnbraidError(f"{name} is not set: run `unbraid setup {platform}`")
    if not _TOKEN.fullmatch(text):
        raise UnbraidError(
            f"{name} holds characters that no token has, such as a space or a quote: "
            f"copy it again, with `unbraid setup {platform}`"
        )
    return text


def some(names: list[str], limit: int = 5) -> str:
    """The first few names, and a count of the rest."""
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest
