from dataclasses import replace

import numpy as np
import torch

from tests.made_up import tangle
from unbraid.core.engine.look.model import apply_head, unit
from unbraid.core.engine.ranking import Span
from unbraid.trainer.corpus import LabelledChat, with_linked_conversations
from unbraid.trainer.data import TrainingData
from unbraid.trainer.fit import FitSettings
from unbraid.trainer.look.examples import Examples, Lesson, RankedChat, rehearse
from unbraid.trainer.look.heads import Utterances, train_head
from unbraid.trainer.run import Run


def labelled(count, source=""):
    messages, parents = tangle(count)
    links = {key: (parent,) for key, parent in parents.items()}
    return with_linked_conversations(
        LabelledChat("chat", tuple(messages), {}, links, source=source)
    )


def test_a_head_learns_to_ignore_what_says_nothing_of_the_conversation():
    generator = torch.Generator().manual_seed(0)

    def utterances():
        conversation = torch.arange(120) % 6
        subject = torch.randn(6, 8, generator=generator)[conversation]
        meanings = torch.cat([subject, 2 * torch.randn(120, 8, generator=generator)], 1)
        return Utterances(meanings, conversation, torch.arange(120), torch.zeros(120, 2))

    def likeness_within(vectors, chat):
        return (vectors @ vectors.T)[chat.conversation[:, None] == chat.conversation].mean()

    chats, unseen = [utterances() for _ in range(20)], utterances()
    head = train_head(chats, Run(quiet=True), 0, FitSettings(epochs=3, learning_rate=0.02))
    vectors = torch.from_numpy(apply_head(head, unseen.vectors.numpy())[0])
    assert likeness_within(vectors, unseen) > likeness_within(unit(unseen.vectors), unseen) + 0.2


def test_a_rehearsal_calls_right_what_the_labels_say(engine):
    chat = labelled(150)
    span = Span([each.id for each in chat.messages], engine.encode(chat.messages), 0, 150)
    ranked = RankedChat(chat, 0, engine.encoder.gists(span.encodings), engine.rank([span])[0])
    alone = replace(chat, conversation={key: key for key in chat.conversation})

    def right_choices(labels):
        lesson = Lesson()
        rehearse(replace(ranked, chat=labels), engine.look, lesson, 1, np.random.default_rng(0))
        return Examples.of(lesson).right

    assert right_choices(chat).any(1).all()
    assert right_choices(chat)[:, 1:].any()
    assert not right_choices(alone)[:, 1:].any()


def test_a_community_stays_in_one_fold_unless_it_is_the_only_one():
    def folds(*sources):
        data = TrainingData(tuple(labelled(20, source) for source in sources), ())
        return [family.fold for family in data.shown(0)]

    assert folds("a", "b", "a") == [0, 1, 0]
    assert folds("a", "a", "a") == [0, 1, 0]


def test_any_folder_of_scripts_is_read_as_made_up_channels(tmp_path):
    script = "1 a 0s ida | Is the oven free?\n= 1 | ask | open | - | 1 | Oven | -\n"
    (tmp_path / "bakery.txt").write_text(script)
    (tmp_path / "LICENSE.txt").write_text("Free to use")
    data = TrainingData.read([tmp_path])
    assert [len(each.messages) for each in data.scripts] == [1]
    assert not data.train
