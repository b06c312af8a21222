"""Every command, button and message menu, gathered from `handlers/`."""

from importlib import import_module
from pkgutil import iter_modules
from typing import TypeVar

from unbraid.bot.commands import handlers
from unbraid.bot.commands.declarations import ButtonVerb, Catalogue, Command, MessageMenu

_Declaration = TypeVar("_Declaration", Command, ButtonVerb, MessageMenu)


def _gather(kind: type[_Declaration]) -> dict[str, _Declaration]:
    found: dict[str, _Declaration] = {}
    for module_info in iter_modules(handlers.__path__):
        module = import_module(f"{handlers.__name__}.{module_info.name}")
        for value in vars(module).values():
            if isinstance(value, kind) and found.setdefault(value.name, value) is not value:
                raise ValueError(f"two handlers are declared as {value.name!r}")
    return found


CATALOGUE = Catalogue(_gather(Command), _gather(ButtonVerb), _gather(MessageMenu))
