"""The chat platforms. To add one, write its folder and add its name here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unbraid.adapters.adapter import Adapter

PLATFORMS = ("slack", "discord")


def load_adapter(platform: str) -> "Adapter[Any]":
    """The `ADAPTER` of a platform's folder. This imports its SDK."""
    adapter: Adapter[Any] = import_module(f"unbraid.adapters.{platform}").ADAPTER
    return adapter


def configured_adapters() -> list[tuple["Adapter[Any]", Any]]:
    """Each platform that has a token, with its settings."""
    configured = []
    for platform in PLATFORMS:
        adapter = load_adapter(platform)
        settings = adapter.settings.load()
        if adapter.has_token(settings):
            configured.append((adapter, settings))
    return configured


def setup_advice() -> str:
    """How to get tokens."""
    return "run " + " or ".join(f"`unbraid setup {platform}`" for platform in PLATFORMS)
