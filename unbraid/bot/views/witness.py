"""Learning whose words went into an answer, whichever handler made it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from unbraid.bot.views.builder import PageBuilder
from unbraid.bot.views.presenter import Presenter

_builders: ContextVar[list[PageBuilder] | None] = ContextVar("builders", default=None)


@contextmanager
def builders_used() -> Iterator[list[PageBuilder]]:
    """Those that a `WitnessedPresenter` gives out in a block, and in the tasks that it starts."""
    builders: list[PageBuilder] = []
    token = _builders.set(builders)
    try:
        yield builders
    finally:
        _builders.reset(token)


class WitnessedPresenter(Presenter):
    """Its builders can be listed by `builders_used`."""

    def builder(self) -> PageBuilder:
        builder = super().builder()
        if (builders := _builders.get()) is not None:
            builders.append(builder)
        return builder
