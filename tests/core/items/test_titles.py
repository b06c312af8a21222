import pytest

from tests.core.items.chats import chat
from unbraid.core.items import Reader
from unbraid.core.items.candidates import Candidate
from unbraid.core.items.records import subject_of
from unbraid.core.items.timeline import Timeline
from unbraid.core.items.title_text import title_at
from unbraid.core.items.titles import choose_titles
from unbraid.core.items.wording import encode

TRACE = (
    '```\nTraceback (most recent call last):\n  File "a.py", line 3\nKeyError: billing_region\n```'
)


@pytest.mark.parametrize(
    ("lines", "opening", "title"),
    [
        ([f"ana: {TRACE}\nanyone seen this?"], 0, "KeyError: billing_region"),
        (
            ["ana: /srv/kiln/dist/kiln.mjs:552\nError: kiln is locked\nanyone seen this?"],
            0,
            "Error: kiln is locked",
        ),
        (["ana: - https://example.org/blog/kiln-shelf-warping"], 0, "kiln shelf warping"),
        ([f"ana: {TRACE}", "ana: anyone seen this?"], 1, "KeyError: billing_region"),
        (
            ["ana: https://example.org/blog/kiln-shelf-warping", "ana: anyone seen this?"],
            1,
            "kiln shelf warping",
        ),
        (
            ["bo: Invoices now go out on the first Monday", "ana: does anyone know why?"],
            1,
            "Invoices now go out on the first Monday",
        ),
        (
            ["ana: any ideas? https://example.org/x/9", "bo: the glaze is crazing"],
            0,
            "the glaze is crazing",
        ),
    ],
)
def test_a_title_takes_the_words_that_name_the_subject(lines, opening, title):
    conversation = chat(*lines)
    messages = conversation.messages
    timeline = Timeline.build(messages, conversation.placements, encode(messages).vectors)
    subject = subject_of(timeline, Candidate(opening, (opening,)))
    [ranges] = choose_titles([subject], Reader.load().model.forests["in_title"])
    assert title_at(messages[int(ranges[0].message)], ranges) == title
