import logging

import numpy as np
import pytest
import torch
from huggingface_hub import constants
from torch.nn import functional as F

from tests.made_up import tangle
from unbraid.core.engine.base_model import HUB_NAME, REVISION, find_base
from unbraid.core.engine.encoding import multilingual
from unbraid.core.engine.encoding.multilingual import FILE_NAME, Multilingual, save_top
from unbraid.core.engine.engine import Engine
from unbraid.core.errors import UnbraidError

TEXTS = [
    "The invoice export times out on large accounts",
    "Der Rechnungsexport bricht bei großen Konten ab",
    "大客户的发票导出总是超时",
    "Who is bringing cake on Friday?",
    "",
    "half a pair \ud83d, and ```an open block " + "of code " * 900,
]


def test_the_untuned_layers_give_what_the_base_model_does(tuned_engine):
    from transformers import AutoModel

    base = tuned_engine.multilingual.base
    texts = base.tokenize(TEXTS[:4])
    with torch.no_grad():
        top = base.untuned_top().to(base.precision)
        means, _ = top.pooled(*base.states(texts))
        model = AutoModel.from_pretrained(HUB_NAME, revision=REVISION)
        wanted = [model(torch.tensor([text])).last_hidden_state[0].mean(0) for text in texts]
    assert F.cosine_similarity(means, torch.stack(wanted)).min() > 0.995


def test_a_texts_vectors_do_not_depend_on_its_batch(tuned_engine):
    encoder = tuned_engine.multilingual
    together = encoder.embed(TEXTS).view(np.int8).astype(int)
    alone = np.concatenate([encoder.embed([text]) for text in TEXTS]).view(np.int8)
    assert np.abs(together - alone).max() <= 2


def test_tuning_kept_what_a_message_is_about_across_languages(tuned_engine):
    base = tuned_engine.multilingual.base
    with torch.no_grad():
        top = base.untuned_top().to(base.precision)
        untuned, _ = top.pooled(*base.states(base.tokenize(TEXTS[:4])))
    tuned = torch.from_numpy(tuned_engine.encoder.vectors_of(TEXTS[:4]))
    before, after = (F.cosine_similarity(each[:1], each[1:]) for each in (untuned, tuned))
    assert (after - before).abs().max() < 0.06
    german, chinese, cake = after.tolist()
    assert min(german, chinese) > cake + 0.3


def test_an_encoding_gains_under_300_bytes(tuned_engine, engine):
    messages, _ = tangle(5)
    for larger, smaller in zip(tuned_engine.encode(messages), engine.encode(messages), strict=True):
        assert 0 < len(larger) - len(smaller) < 300


def test_a_saved_top_opens_as_it_was_trained(tuned_engine, tmp_path, monkeypatch):
    base = tuned_engine.multilingual.base
    top = base.untuned_top()
    with torch.no_grad():
        top.layers[1].expand.weight += 0.02 * torch.randn(top.layers[1].expand.weight.shape)
    save_top(top, base, tmp_path / FILE_NAME)
    # In 8 bits, the rounding of the arithmetic would hide that of the file.
    monkeypatch.setattr(multilingual, "speed_up", lambda layer, device: None)
    opened = Multilingual.load(base, tmp_path / FILE_NAME).embed(TEXTS)["role"].astype(int)
    assert np.abs(opened - Multilingual(base, top).embed(TEXTS)["role"]).mean() < 0.5
    assert (tmp_path / FILE_NAME).stat().st_size < 1_500_000


def test_a_base_that_cannot_be_fetched_leaves_static_and_one_line(
    engine, monkeypatch, tmp_path, caplog
):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with caplog.at_level(logging.WARNING):
        loaded = Engine.load(encoder="multilingual", device="cpu")
    assert (loaded.encoder.name, loaded.fingerprint) == ("static", engine.fingerprint)
    assert caplog.messages == [loaded.fallback]
    assert "UNBRAID_MULTILINGUAL" in loaded.fallback
    assert "\n" not in loaded.fallback


def test_a_folder_that_is_not_the_base_is_refused_by_name(tmp_path):
    with pytest.raises(UnbraidError, match=r"holds no tokenizer\.json"):
        find_base(tmp_path)
    for name in ("tokenizer.json", "model.safetensors"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(UnbraidError, match="damaged, or not"):
        Engine.load(encoder="multilingual", base=tmp_path)
