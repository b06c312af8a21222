import random
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import unbraid
from unbraid import Message, Stream, UnbraidError, api
from unbraid.core.engine.ranking import CONTEXT_AFTER, CONTEXT_BEFORE

START = datetime(2024, 3, 25, 9, tzinfo=UTC)
PEOPLE = ("ana", "bo", "cy", "dee", "eli", "fay")
WORDS = "deploy key invoice export timeout printer driver how why thanks try restart it works ?"


def made_up(size, seed=0):
    """A busy channel with notices, and native replies and threads both near and far."""
    chance, words = random.Random(seed), WORDS.split()
    return [
        Message(
            str(at),
            START + timedelta(seconds=20 * (at - at % 2)),
            chance.choice(PEOPLE),
            " ".join(
                [f"@{chance.choice(PEOPLE)}"] * chance.randint(0, 1) + chance.sample(words, 4)
            ),
            reply_to=str(chance.randrange(at)) if at and chance.random() < 0.05 else None,
            thread=str(chance.randrange(at)) if at and chance.random() < 0.03 else None,
            system=chance.random() < 0.08,
        )
        for at in range(size)
    ]


def grouping(placements):
    return {each.id: (each.conversation, each.parent) for each in placements}


def untangled(messages):
    return grouping(
        each for conversation in unbraid.untangle(messages) for each in conversation.placements
    )


def test_importing_the_api_does_not_import_torch():
    code = "from unbraid import *; import sys; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_untangle_takes_any_order_but_no_id_twice():
    messages = made_up(20)[::2]
    assert untangled(reversed(messages)) == untangled(messages)
    assert unbraid.untangle([]) == []
    with pytest.raises(UnbraidError, match="2 messages have the id '0'"):
        unbraid.untangle([*messages, messages[0]])


def test_a_stream_agrees_with_the_list_however_it_is_fed():
    messages, stream, placed = made_up(760), Stream(), {}
    fed = 0
    for size in [1] * 6 + [45, 1, 1, 300, 290] + [1] * 8 + [7, 41, 1, 60]:
        batch = messages[fed : (fed := fed + size)]
        changed = stream.add(batch[0]) if size == 1 else stream.extend(batch)
        assert [each.id for each in changed[-size:]] == [each.id for each in batch]
        placed |= grouping(changed)
        if fed in (6, 53):
            assert placed == untangled(messages[:fed])
    assert placed == untangled(messages)


def test_a_stream_gives_just_the_recent_placements_that_a_message_changes():
    messages, stream, placed, moves = made_up(150, seed=3), Stream(), {}, 0
    for at, message in enumerate(messages):
        *changed, own = stream.add(message)
        for each in changed:
            assert each != placed[each.id]
            assert (
                sum(not later.system for later in messages[int(each.id) + 1 : at]) < CONTEXT_AFTER
            )
            moves += each.conversation != placed[each.id].conversation
        placed |= {each.id: each for each in (*changed, own)}
        if at % 30 == 29:
            assert grouping(placed.values()) == untangled(messages[: at + 1])
    assert moves


def test_a_stream_ignores_a_repeat_and_survives_a_late_message():
    first, _, second, _, third = made_up(5)
    stream = Stream()
    stream.add(second)
    assert stream.add(second) == []
    with pytest.raises(UnbraidError, match="oldest first"):
        stream.extend([third, first])
    assert stream.add(third)[-1].id == third.id


def test_a_stream_holds_a_bounded_past_and_keeps_what_is_still_replied_to(monkeypatch):
    monkeypatch.setattr(api, "_REMEMBERED_IDS", 200)
    stream = Stream()
    stream.extend(
        [Message("root", START, "ana", "how?"), Message("old", START, "bo", "so", reply_to="root")]
    )
    for turn in range(8):
        filler = [Message(f"{turn}-{at}", START, "cy", "more", system=at > 70) for at in range(100)]
        reply = Message(f"reply-{turn}", START, "dee", "still this", reply_to="old")
        assert stream.extend([reply, *filler])[-101].conversation == "root"
    assert len(stream._conversation_of) == 200
    assert len(stream._follower._open) == CONTEXT_AFTER
    assert len(stream._follower._cache.encodings) <= CONTEXT_BEFORE + 2 * CONTEXT_AFTER


def test_the_examples_in_the_docs_run_and_print_what_they_show(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in blocks:
        if language == "csv":
            Path("help.csv").write_text(block, encoding="utf-8")
        elif language == "python":
            exec(block, names)
        else:
            assert capsys.readouterr().out == block
    assert capsys.readouterr().out == ""
    assert [name for name in unbraid.__all__ if not re.search(rf"`{name}\b", page)] == []
