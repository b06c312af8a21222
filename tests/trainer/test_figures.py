import pytest

from benchmarks.calibration import calibration_error
from tests.made_up import say
from unbraid.core.message import Placement
from unbraid.trainer.corpus import LabelledChat, with_linked_conversations
from unbraid.trainer.figures import figures

MESSAGES = tuple(say(at, at, author, "") for at, author in enumerate("abcab"))
PARENTS = {"0": ("0",), "1": ("0",), "2": ("2",), "3": ("2",), "4": ("2", "3")}
FOUND = [
    Placement("0", "0", None, 1.0),
    Placement("1", "0", "0", 1.0, ("0",)),
    Placement("2", "2", None, 1.0, ("1", "0")),
    Placement("3", "2", "2", 0.55, ("0", "2", "1")),
    Placement("4", "4", None, 0.55, ("1", "0", "3")),
]
LINKED = with_linked_conversations(LabelledChat("chat", MESSAGES, parents=PARENTS))


def test_figures_equal_those_worked_out_by_hand():
    found = figures([(LINKED, FOUND)])
    # 4 right of 5 found and 6 true links; 4 of 5 messages matched; 1 whole of 2 true and 2 found
    # conversations.
    assert (found["link_f1"], found["one_to_one"], found["exact_f1"]) == (72.7, 80.0, 50.0)


def test_a_chat_with_links_alone_is_scored_on_other_peoples_candidates():
    assert figures([(LabelledChat("chat", MESSAGES, parents=PARENTS), FOUND)]) == {
        "top1": 66.7,
        "top5": 100.0,
    }


def test_calibration_error_weighs_each_bin_by_its_size():
    assert calibration_error([(LINKED, FOUND)]) == pytest.approx(2 / 5 * 0.05)
