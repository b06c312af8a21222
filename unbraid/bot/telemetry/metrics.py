"""What Prometheus can scrape, and the logging of failures without the text that they may hold."""

import logging
import time
import traceback

from prometheus_client import Counter, Gauge, Histogram

from unbraid.bot.contract.platform import PlatformError
from unbraid.bot.store.connection import STORE_ERRORS, explain

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_REPEAT_SECONDS = 30

EVENTS = Counter("unbraid_events", "Events that Redis took.")
ENCODED = Counter("unbraid_messages_encoded", "Messages encoded: one for each post or edit.")
SET_ASIDE = Counter("unbraid_messages_set_aside", "Messages that the engine could not read.")
POSTS = Counter("unbraid_posts", "Public posts, by what became of them.", ["outcome"])
ERRORS = Counter("unbraid_errors", "Failures, by the part that met them.", ["part"])
INFERENCE = Histogram(
    "unbraid_inference_seconds", "Time in the engine for one batch.", buckets=_SECONDS
)
TURNAROUND = Histogram(
    "unbraid_job_seconds", "Time from a channel's being queued to its results.", buckets=_SECONDS
)
ANSWER = Histogram(
    "unbraid_answer_seconds", "Time from a command or click to its answer.", buckets=_SECONDS
)
QUEUE_LENGTH = Gauge("unbraid_queue_length", "Jobs that no worker has finished.")
QUEUE_LAG = Gauge("unbraid_queue_lag_seconds", "Age of the oldest job that no worker has finished.")

log = logging.getLogger("unbraid")
_last_logged: dict[str, float] = {}


def describe(error: BaseException) -> str:
    """An unforeseen error's words may quote a message, so only its type and place are given."""
    if isinstance(error, STORE_ERRORS):
        return explain(error)
    if isinstance(error, PlatformError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    places = " < ".join(f"{frame.filename}:{frame.lineno}" for frame in reversed(frames))
    return f"{type(error).__name__} at {places}"


def report(part: str, error: BaseException, consequence: str) -> None:
    """Count a failure and log it. While Redis is in trouble, each part says so twice a minute."""
    ERRORS.labels(part).inc()
    if isinstance(error, STORE_ERRORS):
        if time.monotonic() - _last_logged.get(part, -_REPEAT_SECONDS) < _REPEAT_SECONDS:
            return
        _last_logged[part] = time.monotonic()
    log.warning("%s: %s; %s", part, describe(error), consequence)
