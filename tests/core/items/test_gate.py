"""The shipped readers are scored on `plain_cases.txt`. Lower these bars; never raise them."""

from tests.core.items.cases import faults
from unbraid.core.items import Reader


def test_the_default_reader_gets_nearly_all_plain_cases_right(tuned_engine):
    wrong = faults(Reader.load(encoder=tuned_engine.multilingual))
    # One of these allows for a processor on which the encoder rounds otherwise.
    assert len(wrong) <= 7, wrong


def test_the_trees_alone_get_most_of_them_right():
    wrong = faults(Reader.load())
    assert len(wrong) <= 11, wrong
