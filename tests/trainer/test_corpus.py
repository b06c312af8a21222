import pytest

from tests.made_up import write_tangle
from unbraid.core.errors import UnbraidError
from unbraid.trainer.corpus import read_labelled


def test_the_corpus_layout_gives_links_and_the_conversations_they_form(tmp_path):
    (tmp_path / "2020-01-01.raw.txt").write_text(
        "".join(f"[10:0{at}] <nick{at}> text\n" for at in range(4))
    )
    (tmp_path / "2020-01-01.annotation.txt").write_text("0 1 -\n2 2 -\n1 3 -\n")
    (chat,) = read_labelled(tmp_path)
    assert chat.parents == {"1": ("0",), "2": ("2",), "3": ("1",)}
    assert chat.conversation["3"] == chat.conversation["0"] != chat.conversation["2"]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("{", "line 1: not a label"),
        ('{"id": "0"}', "not a label"),
        ('{"id": "9", "conversation": "1"}', "no message"),
    ],
)
def test_a_bad_label_is_named_by_its_line(tmp_path, line, complaint):
    path = write_tangle(tmp_path / "chat.jsonl", 3)
    path.with_suffix(".gold").write_text(line)
    with pytest.raises(UnbraidError, match=complaint):
        read_labelled(path)
