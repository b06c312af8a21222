"""Learning whose words went into an answer, whichever handler made it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from unbraid.bot.contract.view import View
from unbraid.bot.views.builder import Page, PageBuilder
from unbraid.bot.views.presenter import Presenter

_pages: ContextVar[list[Page] | None] = ContextVar("pages", default=None)


@contextmanager
def pages_built() -> Iterator[list[Page]]:
    """The pages that a `WitnessedPresenter` builds in a block, and in the tasks that it starts."""
    pages: list[Page] = []
    token = _pages.set(pages)
    try:
        yield pages
    finally:
        _pages.reset(token)


class WitnessedPresenter(Presenter):
    """Its pages can be listed by `pages_built`."""

    def builder(self) -> PageBuilder:
        return _WitnessedBuilder(self.platform.permalink)


class _WitnessedBuilder(PageBuilder):
    def page(self, view: View, thread_name: str = "") -> Page:
        page = super().page(view, thread_name)
        if (pages := _pages.get()) is not None:
            pages.append(page)
        return page
