from pathlib import Path
from random import Random
from typing import get_args

import pytest

from unbraid.core.errors import UnbraidError
from unbraid.trainer.reader.recombining import Layout, in_a_quiet_channel, recombined
from unbraid.trainer.reader.scripts import read_script

SCRIPTS = sorted((Path(__file__).parents[3] / "training" / "made-up").glob("*.txt"))
SCRIPT = """\
1 oven 0s ida | The oven trips the fuse\\nabove 240 degrees
2 disk 1m watch bot | Disk full on till-2
3 oven 5m lev t1 r1 | @ida use the socket by the door
4 disk 1h watch bot | Disk on till-2 is fine again
= 1 | ask | answered | 3 | 2 | Oven trips the fuse | -
= 2 | ask | solved | 4 | 1 | Disk full on till-2 | -
"""


def test_a_script_gives_its_messages_and_items_but_no_alert_that_passed(tmp_path):
    (tmp_path / "shop.txt").write_text(SCRIPT)
    chat = read_script(tmp_path / "shop.txt")
    question, alert, answer, _ = chat.messages
    assert question.text == "The oven trips the fuse\nabove 240 degrees"
    assert (answer.thread, answer.reply_to, answer.mentions) == ("1", "1", ("ida",))
    assert (alert.bot, (answer.time - question.time).total_seconds()) == (True, 360)
    [label] = chat.labels
    assert (label.opening, label.status, label.outcome) == (("1",), "answered", ("3",))


@pytest.mark.parametrize(
    ("line", "advice"),
    [("5 oven soon ida | hi", "line 7"), ("= 9 | news | - | - | 2 | Gone | -", "names 9")],
)
def test_a_bad_line_is_named(tmp_path, line, advice):
    (tmp_path / "shop.txt").write_text(SCRIPT + line)
    with pytest.raises(UnbraidError, match=advice):
        read_script(tmp_path / "shop.txt")


@pytest.mark.parametrize("layout", get_args(Layout))
def test_a_recombined_channel_keeps_its_labels_true(layout):
    chance = Random(layout)
    for path in chance.sample(SCRIPTS, 12):
        chat = in_a_quiet_channel(recombined(read_script(path), layout, chance), chance)
        order = {message.id: at for at, message in enumerate(chat.messages)}
        assert len(order) == len(chat.messages) == len(chat.placements)
        for message in chat.messages:
            for target in filter(None, (message.thread, message.reply_to)):
                assert order[target] < order[message.id]
        for label in chat.labels:
            assert {*label.opening, *label.outcome} <= order.keys()
            assert label.kind != "ask" or bool(label.outcome) == label.settled
