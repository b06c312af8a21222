from dataclasses import replace

import torch
from torch.nn import functional as F

from tests.trainer.reader.test_reader_training import labelled_chat
from unbraid.core.engine.encoding.multilingual import MEANING_DIM, ROLE_DIM, Multilingual
from unbraid.core.items.attention import OUTPUTS, Network, Rows, message_table
from unbraid.core.items.features.surroundings import describe
from unbraid.trainer.fit import FitSettings, seeded
from unbraid.trainer.reader.encoder import TUNING, tune_encoder
from unbraid.trainer.reader.lessons import UNKNOWN, Lesson
from unbraid.trainer.reader.network import fit_network
from unbraid.trainer.run import Run


def test_a_new_network_learns_the_openings_and_statuses_of_a_chat_it_has_not_seen():
    def no_vectors(lesson):
        return torch.zeros(len(lesson.slots), MEANING_DIM), torch.zeros(len(lesson.slots), ROLE_DIM)

    taught, unseen = Lesson(labelled_chat("a")), Lesson(labelled_chat("b", 12))
    with seeded(0):
        network = Network(replace(taught.settings(), width=32, layers=1))
    fit_network(network, [taught], no_vectors, FitSettings(40, 5e-3), Run(quiet=True))

    rows = Rows.of(describe(unseen.timeline, unseen.addressees, unseen.slots), network.settings)
    outputs, _ = network(rows, *no_vectors(unseen), message_table(unseen.own, network.settings))
    for name in ("opens", "is_ask", "is_settled", "is_solved"):
        truths = torch.from_numpy(unseen.truths[:, OUTPUTS.index(name)])
        known = truths != UNKNOWN
        assert torch.equal(outputs[known, OUTPUTS.index(name)] > 0, truths[known] > 0), name


def test_tuning_changes_the_top_layers_and_leaves_the_meanings(tuned_engine):
    base, lesson = tuned_engine.multilingual.base, Lesson(labelled_chat("a", 12))
    top, _ = tune_encoder(base, [lesson], Run(quiet=True), replace(TUNING, epochs=1))
    untuned = base.untuned_top()
    assert not torch.equal(top.layers[0].expand.weight, untuned.layers[0].expand.weight)

    untuned.meaning = top.meaning
    texts = [message.text for message in lesson.chat.messages]
    before, after = (Multilingual(base, each).embed(texts)["meaning"] for each in (untuned, top))
    cosines = F.cosine_similarity(torch.tensor(before).float(), torch.tensor(after).float())
    assert cosines.min() > 0.95
