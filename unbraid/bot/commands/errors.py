"""The ways in which a request is turned down."""

from collections.abc import Sequence

from unbraid.bot.contract.view import Inline, Line, Section, View, line


class DeclinedError(Exception):
    """The request is not carried out, and the view says why."""

    def __init__(self, *reason: Inline | str, hints: Sequence[Line] = ()) -> None:
        super().__init__("declined")
        self.view = View("", (Section((line(*reason), *hints)),))


class BadArgumentError(Exception):
    """An argument cannot be read. The parser adds the command's right form to the reason."""

    def __init__(self, *reason: Inline | str) -> None:
        super().__init__("bad argument")
        self.reason = reason
