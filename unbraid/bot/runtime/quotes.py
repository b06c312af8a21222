"""Values in the environment that still have their quotes. This imports nothing, for the CLI."""


def unquote(text: str) -> str:
    """A value without the quotes that `docker run --env-file` leaves around it."""
    text = text.strip()
    is_quoted = len(text) > 1 and text[0] in "'\"" and text[-1] == text[0]
    return text[1:-1] if is_quoted else text
