"""People's text made safe to print."""

import re
import unicodedata

# Controls other than line feed and tab, and the marks that reverse the text after them.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LEFT_TO_RIGHT_MARK = "\u200e"


def harmless(text: str) -> str:
    """People's text, with nothing left that a terminal would obey."""
    return _UNSAFE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """A name or a title, harmless and unbroken."""
    return harmless(" ".join(text.split()))


def display_name(name: str) -> str:
    """A name for a line of plain text. A right-to-left one leaves the rest of the line in order."""
    line = one_line(name)
    if any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in line):
        return f"{_LEFT_TO_RIGHT_MARK}{line}{_LEFT_TO_RIGHT_MARK}"
    return line
