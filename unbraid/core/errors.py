"""The one error that people are meant to read."""


class UnbraidError(Exception):
    """Bad input or set-up. The message is one line that names the cause and the way out."""
