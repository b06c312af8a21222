from dataclasses import replace

import pytest
import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from unbraid.core.engine.bicl import BiCL, BiCLSettings, Windows
from unbraid.core.engine.bicl.layers import BiLSTM
from unbraid.core.engine.weights import write_weights
from unbraid.core.errors import UnbraidError
from unbraid.trainer.fit import seeded

SIZES = [50, 23, 2, 1]


@pytest.fixture(scope="module")
def shipped():
    return BiCL.load()


@pytest.fixture(scope="module")
def plain():
    with seeded(0):
        return BiCL(BiCLSettings(learned_mentions=False)).eval()


def random_windows(sizes):
    shape = len(sizes), 50
    with seeded(1):
        return Windows(
            torch.rand(*shape, BiCLSettings().utterance_dim).half(),
            torch.randint(9, shape),
            torch.rand(*shape, 50) < 0.02,
            1.7e9 + 90 * torch.rand(shape, dtype=torch.float64).cumsum(1),
            torch.arange(50) < torch.tensor(sizes)[:, None],
        )


def alone(windows, at, size):
    part = slice(at, at + 1), slice(size)
    mentions = windows.mentions[part][:, :, :size]
    return Windows(
        windows.utterances[part],
        windows.speakers[part],
        mentions,
        windows.seconds[part],
        windows.mask[part],
    )


def test_the_bilstm_equals_torchs_on_packed_sequences():
    with seeded(0):
        ours, theirs, inputs = (
            BiLSTM(3, 4),
            torch.nn.LSTM(3, 4, bidirectional=True),
            torch.randn(2, 6, 3),
        )
    backwards = {f"{name}_reverse": each for name, each in ours.backwards.state_dict().items()}
    theirs.load_state_dict(ours.forwards.state_dict() | backwards)
    expected, _ = pad_packed_sequence(theirs(pack_padded_sequence(inputs, [6, 2], True))[0], True)
    mask = torch.arange(6) < torch.tensor([[6], [2]])
    torch.testing.assert_close(ours(inputs, mask)[mask], expected[mask])


def test_a_message_is_encoded_the_same_alone_as_padded_among_others(shipped):
    with seeded(0):
        tokens, lengths = torch.randn(4, 40, 128), torch.tensor([40, 7, 1, 0])
    together = shipped.encode(tokens, lengths)
    for at, length in enumerate(lengths):
        torch.testing.assert_close(
            shipped.encode(tokens[at : at + 1, :length], length[None])[0], together[at]
        )
    assert together[:3].any(1).all()
    assert not together[3].any()


@pytest.mark.parametrize("count_by", ["predictor", "elbow", "silhouette"])
@pytest.mark.parametrize("which", ["shipped", "plain"])
def test_a_window_is_clustered_the_same_alone_as_padded_among_others(request, which, count_by):
    model, windows = request.getfixturevalue(which), random_windows(SIZES)
    windows.utterances[~windows.mask] = windows.seconds[~windows.mask] = torch.nan
    together = model.cluster(windows, count_by)
    for at, size in enumerate(SIZES):
        single = model.cluster(alone(windows, at, size), count_by)
        assert together.labels[at].tolist() == single.labels[0].tolist() + [-1] * (50 - size)
        assert 1 <= together.counts[at] == single.counts[0] <= size
        for name in ("similarity", "prototype_similarity", "same_cluster"):
            padded = torch.nn.functional.pad(getattr(single, name)[0], (0, 50 - size, 0, 50 - size))
            torch.testing.assert_close(getattr(together, name)[at], padded)


def test_the_papers_mention_vector_marks_the_speaker_and_whom_they_name(plain):
    mentions = torch.tensor([[[0, 0, 0], [1, 0, 1], [0, 0, 0]]]).bool()
    windows = replace(
        alone(random_windows([3]), 0, 3), speakers=torch.tensor([[5, 8, 5]]), mentions=mentions
    )
    marked = plain.embed(windows)[0, :, -50:] > 0
    assert marked.nonzero().tolist() == [[0, 0], [0, 2], [1, 0], [1, 1], [1, 2], [2, 0], [2, 2]]


@pytest.mark.parametrize("seed", range(4))
def test_the_learned_mention_vector_tells_speakers_apart_before_any_training(seed):
    windows = random_windows([50])
    windows.mentions.zero_()
    with seeded(seed):
        similarity = BiCL(BiCLSettings()).cluster(windows).similarity
    assert similarity[windows.same_speaker].mean() - similarity[~windows.same_speaker].mean() > 0.3


def test_the_shipped_model_parts_two_pairs_who_name_each_other(shipped):
    speakers = torch.arange(16)[None] % 4
    mentions = speakers[:, :, None] == (speakers[:, None, :] + 2) % 4
    windows = replace(alone(random_windows([16]), 0, 16), speakers=speakers, mentions=mentions)
    found = shipped.cluster(windows, torch.tensor([2]))
    together = speakers[:, :, None] % 2 == speakers[:, None, :] % 2
    assert found.same_cluster.equal(together)
    assert found.prototype_similarity[together].min() > found.prototype_similarity[~together].max()


def test_a_saved_model_loads_as_it_was(plain, tmp_path):
    plain.save(tmp_path)
    loaded, windows = BiCL.load(tmp_path), random_windows(SIZES)
    assert loaded.settings == plain.settings
    assert loaded.embed(windows).equal(plain.embed(windows))


@pytest.mark.parametrize("settings", [{}, {"unheard_of": 1}])
def test_another_models_file_is_refused(tmp_path, settings):
    write_weights(tmp_path / "bicl.safetensors", {"other": torch.ones(1)}, settings)
    with pytest.raises(UnbraidError, match="not a Bi-CL model"):
        BiCL.load(tmp_path)
