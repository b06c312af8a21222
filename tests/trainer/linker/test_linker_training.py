import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.made_up import say, tangle
from unbraid.trainer.corpus import LabelledChat, with_linked_conversations
from unbraid.trainer.linker.examples import Truth
from unbraid.trainer.linker.items import with_item_conversations
from unbraid.trainer.linker.self_supervision import with_mentions_as_labels
from unbraid.trainer.linker.train import linker_loss
from unbraid.trainer.linker.variations import answer_late, hide_names, variations
from unbraid.trainer.reader.labels import ItemChat, ItemLabel


def test_the_loss_equals_one_worked_out_by_hand():
    logits = torch.tensor([[0.1, 0.2, 0.7], [0.5, 0.25, 0.25]]).log()
    parent, conversation = (
        torch.tensor([[0, 1, 0], [0, 0, 0]]),
        torch.tensor([[0, 1, 1], [0, 1, 0]]),
    )
    ruled_out = torch.tensor([[0, 0, 0], [1, 0, 0]])
    truth = Truth(parent.bool(), conversation.bool(), ruled_out.bool())
    expected = (-math.log(0.2) - 0.5 * math.log(0.9) - math.log(0.25 / 0.5)) / 2
    assert linker_loss(logits, truth).item() == pytest.approx(expected)


def labelled(stretch):
    messages, parents = tangle(200)
    start = messages[0].time
    slowed = tuple(replace(each, time=start + (each.time - start) * stretch) for each in messages)
    return with_linked_conversations(
        LabelledChat("chat", slowed, parents={k: (v,) for k, v in parents.items()})
    )


@pytest.mark.parametrize("stretch", [1, 100])
def test_every_variation_keeps_each_parent_before_its_reply(stretch):
    chat = labelled(stretch)
    made = list(variations(chat, np.random.default_rng(0)))
    assert made
    for varied in made:
        assert varied.messages != chat.messages
        position = {each.id: at for at, each in enumerate(varied.messages)}
        assert all(position[chat.parents[key][0]] <= at for key, at in position.items())
        assert sorted(each.time for each in varied.messages) == [
            each.time for each in varied.messages
        ]


def test_hidden_names_are_gone_from_the_text():
    hidden = hide_names(labelled(1), 1, np.random.default_rng(0))
    assert not any(
        other.author in each.text for each in hidden.messages for other in hidden.messages
    )


def test_a_late_answer_lands_far_below_its_parent_and_may_name_its_author():
    chat, random = labelled(1), np.random.default_rng(0)
    named = []
    for varied in (answer_late(chat, random) for _ in range(10)):
        position = {each.id: at for at, each in enumerate(varied.messages)}
        assert position.keys() == chat.parents.keys()
        named += [
            (each, position[each.id], position[chat.parents[each.id][0]])
            for each in varied.messages
            if each.mentions
        ]
    assert named
    assert all(here > there and each.mentions != (each.author,) for each, here, there in named)
    assert np.median([here - there for _, here, there in named]) > 20


def test_a_mention_becomes_a_label_and_is_hidden():
    messages = (
        say(0, 0, "ann", "is the build red?"),
        say(1, 9, "cat", "lunch?"),
        say(2, 20, "bob", "@ann it is green", mentions=("ann",)),
        say(3, 30, "bob", "@dan are you there?", mentions=("dan",)),
    )
    chat = with_mentions_as_labels(LabelledChat("chat", messages))
    assert chat.parents == {"2": ("0",)}
    assert (chat.messages[2].text, chat.messages[2].mentions) == ("it is green", ())


def test_a_new_question_in_the_same_exchange_opens_a_conversation():
    authors = ["ann", "cat", "bob", "ann", "ann", "bob"]
    messages = tuple(say(at, at, author, "words") for at, author in enumerate(authors))
    labels = (
        ItemLabel(opening=["0"], kind="ask", status="solved", outcome=["2"]),
        ItemLabel(opening=["4"], kind="ask", status="answered", outcome=["5"]),
    )
    chat = with_item_conversations(ItemChat("chat", messages, labels))
    assert chat.conversation == {"0": "0", "2": "0", "3": "0", "4": "4", "5": "4"}
