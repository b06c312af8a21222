"""The parts of this process that are unwell. `/healthz` fails while there is one."""

_causes: dict[str, str] = {}


def report_unwell(part: str, cause: str) -> None:
    """Fail `/healthz` until the part is well. The cause is shown: keep people's words out."""
    _causes[part] = cause


def report_well(part: str) -> None:
    """Take back the part's report, if it made one."""
    _causes.pop(part, None)


def unwell_parts() -> dict[str, str]:
    """The cause for each part that is unwell."""
    return dict(_causes)
