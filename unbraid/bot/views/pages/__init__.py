"""The kinds of page. Every `PageType` with a `kind`, in any module of this folder, is found."""

from importlib import import_module
from pkgutil import iter_modules

from unbraid.bot.contract.query import Query
from unbraid.bot.views.pages.base import PageType


def _gather() -> dict[str, type[PageType]]:
    found: dict[str, type[PageType]] = {}
    for module_info in iter_modules(__path__):
        module = import_module(f"{__name__}.{module_info.name}")
        for value in vars(module).values():
            is_declared = isinstance(value, type) and issubclass(value, PageType) and value.kind
            if is_declared and found.setdefault(value.kind, value) is not value:
                raise ValueError(f"two page types are declared as {value.kind!r}")
    return found


PAGE_TYPES = _gather()


def page_for(query: Query) -> PageType:
    """The page that a query is about. One of an unknown kind shows and posts nothing."""
    return PAGE_TYPES.get(query.kind, PageType)(query)
