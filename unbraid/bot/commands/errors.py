"""The ways in which a request is turned down."""

from collections.abc import Sequence

from unbraid.bot.contract.view import Code, Inline, Line, Section, View, line


class DeclinedError(Exception):
    """The request is not carried out, and the view says why."""

    def __init__(self, *reason: Inline | str, hints: Sequence[Line] = ()) -> None:
        super().__init__("declined")
        self.view = View("", (Section((line(*reason), *hints)),))


def no_longer_works(control: str = "button") -> DeclinedError:
    """For a control that this version does not know."""
    advice = (Code("/untangle list"), ".")
    return DeclinedError(f"That {control} no longer works. Start again with ", *advice)


class BadArgumentError(Exception):
    """An argument cannot be read. The parser adds the command's right form to the reason."""

    def __init__(self, *reason: Inline | str) -> None:
        super().__init__("bad argument")
        self.reason = reason
