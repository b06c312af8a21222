"""The shipped readers are scored on `plain_cases.txt`. A new reader may get fewer wrong, not more."""

from tests.core.items.cases import faults, read_cases
from unbraid.core.items import Reader


def test_the_default_reader_gets_the_plain_cases_right(tuned_engine):
    wrong = faults(Reader.load(encoder=tuned_engine.multilingual))
    assert len(wrong) <= 0, f"of {len(read_cases())}: {wrong}"


def test_the_trees_alone_get_most_of_them_right():
    wrong = faults(Reader.load())
    assert len(wrong) <= 0, f"of {len(read_cases())}: {wrong}"
