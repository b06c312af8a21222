import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from math import exp, log

import pytest
import torch

from unbraid.core.engine.bicl import BiCL, BiCLSettings
from unbraid.core.engine.encoding.vocabulary import Vocabulary
from unbraid.core.errors import UnbraidError
from unbraid.core.message import Message
from unbraid.trainer.bicl import PRESETS, Recipe, read_glove, train_bicl
from unbraid.trainer.bicl.corpus import Corpus, labelled_part
from unbraid.trainer.bicl.evaluate import WindowTest, shen_f
from unbraid.trainer.bicl.recipes import Objective
from unbraid.trainer.bicl.train import supervised_loss, unsupervised_loss
from unbraid.trainer.corpus import LabelledChat
from unbraid.trainer.fit import FitSettings

SUBJECTS = [
    ["disk", "mount", "partition"],
    ["bread", "oven", "flour"],
    ["guitar", "song", "melody"],
]
TINY = Recipe(
    BiCLSettings(16, 4, 8, 8, 8, 6), FitSettings(epochs=2, learning_rate=0.03), batch_size=2
)


@pytest.fixture(scope="module")
def vocabulary():
    return Vocabulary.load()


def made_up(seed, size=100):
    """Three conversations that only their words tell apart: every message has a new author."""
    draw, start = random.Random(seed), datetime(2024, 1, 1, tzinfo=UTC)
    subjects = [draw.randrange(3) for _ in range(size)]
    messages = tuple(
        Message(
            str(at),
            start + timedelta(minutes=at),
            f"user{at}",
            " ".join(draw.sample(SUBJECTS[subject], 2)),
        )
        for at, subject in enumerate(subjects)
    )
    return LabelledChat(
        str(seed), messages, {str(at): str(subject) for at, subject in enumerate(subjects)}
    )


def few_speakers(chat):
    """Five speakers to a conversation."""
    messages = [
        replace(each, author=f"{chat.conversation[each.id]}/{int(each.id) % 5}")
        for each in chat.messages
    ]
    return replace(chat, messages=tuple(messages))


def weights(model):
    return torch.nn.utils.parameters_to_vector(model.parameters()).tolist()


def epochs(count, recipe=TINY):
    return replace(recipe, fit=replace(recipe.fit, epochs=count))


def test_supervised_training_learns_the_conversations_and_their_number(vocabulary):
    test = WindowTest([made_up(9)], vocabulary, 4)
    chats = [made_up(seed) for seed in range(4)]
    assert test.figures(train_bicl(chats, [], vocabulary, epochs(0)), "gold")["ari"] < 0.3
    figures = test.figures(train_bicl(chats, [made_up(8)], vocabulary, epochs(8)))
    assert figures["ari"] > 0.9
    assert figures["k_accuracy"] == 1


def test_unsupervised_training_lowers_its_loss_and_reads_no_label(vocabulary):
    chat = few_speakers(made_up(0, 200))
    model = train_bicl([chat], [chat], vocabulary, epochs(4), supervised=False)
    blind = train_bicl(
        [replace(chat, conversation={})], [], vocabulary, epochs(4), supervised=False
    )
    assert weights(model) == weights(blind)
    assert model.settings.count_by == "elbow"

    untrained = train_bicl([chat], [], vocabulary, epochs(0), supervised=False)
    corpus, windows = Corpus([chat], vocabulary, 4), [range(50), range(50, 100)]
    before, after = (
        unsupervised_loss(each, corpus.batch(each, windows), Objective())
        for each in (untrained, model)
    )
    assert after < before


def test_without_labels_a_speaker_is_contrasted_with_other_windows_only(vocabulary):
    chat = made_up(0, 4)
    chat = replace(
        chat,
        messages=tuple(
            map(lambda each, author: replace(each, author=author), chat.messages, "aaba")
        ),
    )
    model = BiCL(TINY.model)
    batch = Corpus([chat], vocabulary, 4).batch(model, [range(3), range(3, 4)])
    (first, second, _), (other, _, _) = model.embed(batch.windows).detach()
    expected = sum(
        log(1 + exp(float(anchor @ other - first @ second))) for anchor in (first, second)
    )
    assert unsupervised_loss(
        model, batch, Objective(prototype=0, temperature=1)
    ).item() == pytest.approx(expected)


def test_the_supervised_objective_adds_its_four_losses(vocabulary):
    model = BiCL(TINY.model)
    batch = Corpus([made_up(0), made_up(1)], vocabulary, 4).batch(
        model, [range(30), range(100, 120)]
    )
    units = torch.eye(4).tolist()
    parts = torch.stack([supervised_loss(model, batch, Objective(*each)) for each in units])
    assert parts.min() > 0
    torch.testing.assert_close(
        supervised_loss(model, batch, Objective()), parts @ torch.tensor([1, 0.4, 0.4, 0.2])
    )
    assert (
        supervised_loss(model, batch, Objective(*units[0], negatives_across_windows=True))
        > parts[0]
    )


@pytest.mark.parametrize("supervised", [True, False])
def test_a_resumed_run_equals_an_unbroken_one(vocabulary, tmp_path, monkeypatch, supervised):
    arguments = [few_speakers(made_up(0))], [made_up(1)], vocabulary, epochs(3)
    unbroken = train_bicl(*arguments, supervised=supervised)
    cut = Corpus.cut

    def interrupted(*arguments, **options):
        if any(tmp_path.iterdir()):
            raise KeyboardInterrupt
        return cut(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Corpus, "cut", interrupted)
        with pytest.raises(KeyboardInterrupt):
            train_bicl(*arguments, supervised=supervised, checkpoints=tmp_path)
    assert weights(train_bicl(*arguments, supervised=supervised, checkpoints=tmp_path)) == weights(
        unbroken
    )
    other = ([made_up(2)], *arguments[1:])
    again = train_bicl(*other, supervised=supervised, checkpoints=tmp_path)
    assert weights(again) == weights(train_bicl(*other, supervised=supervised))


@pytest.mark.parametrize("supervised", [True, False])
def test_adapting_changes_a_copy_of_the_model(vocabulary, supervised):
    shipped = BiCL.load()
    adapted = train_bicl(
        [few_speakers(made_up(0))], [], vocabulary, TINY, start=shipped, supervised=supervised
    )
    assert weights(adapted) != weights(shipped) == weights(BiCL.load())
    assert adapted.settings == shipped.settings


@pytest.mark.parametrize("chats", [[], [made_up(0, 1)], [replace(made_up(0), conversation={})]])
def test_too_little_to_learn_from_is_reported(vocabulary, chats):
    with pytest.raises(UnbraidError, match="nothing to learn from"):
        train_bicl(chats, [], vocabulary, TINY)


def test_links_alone_label_a_chat():
    chat = labelled_part(
        replace(made_up(0, 5), conversation={}, parents={"2": ("2",), "3": ("2",), "4": ("4",)})
    )
    assert [each.id for each in chat.messages] == ["2", "3", "4"]
    assert chat.conversation["2"] == chat.conversation["3"] != chat.conversation["4"]


def test_shen_f_weighs_each_conversations_best_match():
    assert shen_f(list("aaab"), list("xxyy")) == pytest.approx(3 / 4 * 4 / 5 + 1 / 4 * 2 / 3)


def test_the_paper_preset_trains_from_a_glove_file(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text("disk 1 0 0\n. . . 0 0 3\nBread 2 3 0\n", encoding="utf-8")
    read_glove(path).save(tmp_path)
    glove = Vocabulary.load(tmp_path)
    vectors = glove.vectors[glove.tokenize(["bread DISK unheard"])[0]]
    torch.testing.assert_close(
        vectors, torch.tensor([[2.0, 3, 0], [1, 0, 0], [1, 1, 1]]), atol=0.02, rtol=0
    )
    model = train_bicl([made_up(0, 6)], [], glove, epochs(1, PRESETS["paper"]))
    assert (model.settings.token_dim, model.settings.context_hidden) == (3, 300)
    with pytest.raises(UnbraidError, match="48 dimensions"):
        train_bicl([made_up(0)], [], glove, start=BiCL.load())


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "cannot be read"),
        ("", "no words"),
        ("a 1 2\nb 1\n", "line 2"),
        ("a x\n", "line 1"),
        ("a nan", "line 1"),
    ],
)
def test_a_bad_glove_file_is_reported(tmp_path, content, complaint):
    if content is not None:
        (tmp_path / "glove.txt").write_text(content, encoding="utf-8")
    with pytest.raises(UnbraidError, match=complaint):
        read_glove(tmp_path / "glove.txt")
