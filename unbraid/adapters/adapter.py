"""What a platform's folder gives `unbraid setup`, `doctor` and `run`."""

import re
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from unbraid.adapters.findings import Finding
from unbraid.adapters.round_trip import Probe
from unbraid.bot.contract.platform import Platform
from unbraid.bot.runtime.settings import Settings

PlatformSettings = TypeVar("PlatformSettings", bound=Settings)


@dataclass(frozen=True)
class Adapter(Generic[PlatformSettings]):
    """One platform, as its folder's `ADAPTER` declares it.

    Attributes:
        name: The folder's name.
        settings: The general settings, with the platform's own added.
        tokens: The variables that `setup` asks for. In lower case, each is a field of `settings`.
        setup_steps: What `setup` tells the operator to do first.
        channel_id: What the id of one of the platform's channels looks like.
        create_platform: Makes the platform that the service talks to, not yet connected.
        check: Checks the set-up without changing anything. Raises `UnbraidError` on a bad token.
        probe: Connects for a round trip in one channel, without disturbing a running bot.
    """

    name: str
    settings: type[PlatformSettings]
    tokens: tuple[str, ...]
    setup_steps: str
    channel_id: re.Pattern[str]
    create_platform: Callable[[PlatformSettings], Platform]
    check: Callable[[PlatformSettings], Coroutine[Any, Any, list[Finding]]]
    probe: Callable[[PlatformSettings, str], AbstractAsyncContextManager[Probe]]

    def has_token(self, settings: PlatformSettings) -> bool:
        """Whether the operator means to use this platform."""
        return any(getattr(settings, name.lower()) for name in self.tokens)
