"""slackdump's `dump`: a JSON file for each channel or thread, with replies inside their parent."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from unbraid.adapters.content.fields import record, string
from unbraid.adapters.files import jsontext
from unbraid.adapters.files.archive import InputFile
from unbraid.adapters.files.jsontext import JsonRecord

_REPLIES = "slackdump_thread_replies"


def channel_files(files: Iterable[InputFile]) -> dict[str, list[InputFile]]:
    """The dumps by channel name. A direct conversation has no name, and goes by its id."""
    by_id: defaultdict[str, list[InputFile]] = defaultdict(list)
    names: dict[str, str] = {}
    for file in files:
        envelope = jsontext.envelope_of(file) if file.path.suffix.lower() == ".json" else {}
        if channel := string(envelope.get("channel_id")):
            by_id[channel].append(file)
            names[channel] = string(envelope.get("name")) or names.get(channel, channel)
    channels: dict[str, list[InputFile]] = {}
    for channel, dumps in by_id.items():
        name = names[channel]
        channels[f"{name}-{channel}" if name in channels else name] = dumps
    return channels


def with_replies(found: Iterable[JsonRecord]) -> Iterator[JsonRecord]:
    """Each record, followed by the replies that lie inside it."""
    for parent in found:
        yield parent
        replies = record(parent.value).get(_REPLIES)
        if not isinstance(replies, list):
            continue
        thread = parent.value.get("thread_ts") or parent.value.get("ts")
        for number, reply in enumerate(replies, 1):
            if record(reply).get("ts") != parent.value.get("ts"):
                value = {"thread_ts": thread, **record(reply)}
                yield JsonRecord(f"{parent.place}, reply {number}", value, parent.envelope)
