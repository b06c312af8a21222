"""The last steps of reading, the same for every format: order, repeats, bridges and remarks."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC
from itertools import pairwise

from unbraid.adapters.content.bridges import is_named, sender_of
from unbraid.adapters.content.saved import attribute
from unbraid.adapters.files.chat import Chat, ReadContext, quoted
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message


def build_chat(messages: Sequence[Message], context: ReadContext) -> Chat:
    """Make a chat of what a format's reader found, and account for all that it did not."""
    skipped, unclear = context.skipped, context.unclear
    if skipped.counts and not messages:
        causes = [
            f"{count:,} {reason} ({skipped.where(reason)})"
            for reason, count in skipped.counts.items()
        ]
        raise UnbraidError(
            f"none of its records is a message: {', '.join(causes)}; "
            "export the chat again, with its times"
        )
    kept = _with_people(_distinct(oldest_first(messages), context), context)
    for reason in skipped.counts:
        context.note(f"Left out, {reason}: {skipped.where(reason)}.")
    for reason in unclear.counts:
        context.note(f"{reason}: {unclear.where(reason)}.")
    return Chat(
        name=context.name,
        messages=tuple(kept),
        skipped=dict(skipped.counts),
        notes=tuple(context.notes),
        dated=context.dated,
        audience=context.audiences.get(context.name, "public"),
        origin=context.origin,
    )


def oldest_first(messages: Sequence[Message]) -> list[Message]:
    """Sort by time. Equal times keep their order, reversed in a file that runs newest first."""
    steps = [b.time > a.time for a, b in pairwise(messages) if b.time != a.time]
    newest_first = len(steps) > 1 and not any(steps)
    in_order = reversed(messages) if newest_first else messages
    return sorted(in_order, key=lambda message: message.time)


def _distinct(messages: Sequence[Message], context: ReadContext) -> list[Message]:
    """Drop exact repeats. Two different messages with one id both stay, the later with a suffix."""
    kept: dict[str, Message] = {}
    seen: set[Message] = set()
    for message in messages:
        if message in seen:
            context.skipped.add("repeated", f"id {quoted(message.id)}")
            continue
        seen.add(message)
        key = message.id
        while key in kept:
            key = f"{key}~{len(kept)}"
        if key != message.id:
            reason = "Different messages share an id, so the later got a suffix after '~'"
            context.unclear.add(reason, quoted(key))
        kept[key] = replace(message, id=key, time=message.time.astimezone(UTC))
    return list(kept.values())


def _with_people(messages: list[Message], context: ReadContext) -> list[Message]:
    """Give what came through a bridge to the people who wrote it."""
    if context.suspects == "nobody" and not context.bridges:
        return messages
    attributed, counts = attribute(messages, context.bridges, context.suspects)
    for sender, count in counts.items():
        context.note(
            f"{quoted(sender)} was read as a bridge: "
            f"{count:,} of its messages went to the people who wrote them."
        )
    for name in context.bridges:
        senders = {sender_of(message) for message in messages if is_named(message, [name])}
        if senders.isdisjoint(counts):
            context.note(f"--bridge {quoted(name)} speaks for nobody in this channel.")
    return attributed
