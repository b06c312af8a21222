import pytest
import torch

from tests.made_up import tangle
from unbraid.core.engine.encoding.minilm import MiniLM
from unbraid.core.engine.engine import Engine
from unbraid.core.errors import UnbraidError
from unbraid.trainer.distil import refine


@pytest.fixture(scope="module")
def minilm_engine():
    try:
        return Engine.load(encoder="minilm", device="cpu")
    except UnbraidError as error:
        if "could not be loaded" not in str(error):
            raise
        pytest.skip("all-MiniLM-L6-v2 cannot be downloaded here")


def test_the_minilm_engine_finds_most_parents_of_a_made_up_chat(minilm_engine, engine):
    messages, parents = tangle(150, seed=4)
    right = [
        (each.parent or each.id) == parents[each.id] for each in minilm_engine.untangle(messages)
    ]
    assert sum(right) > 0.8 * len(right)
    assert minilm_engine.fingerprint != engine.fingerprint


def test_the_fingerprint_follows_the_transformers_weights_and_not_their_folder(engine, tmp_path):
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    config = BertConfig(
        vocab_size=8, hidden_size=4, num_hidden_layers=1, num_attention_heads=1, intermediate_size=4
    )
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=engine.encoder.vocabulary.tokenizer)
    first, second = BertModel(config), BertModel(config)
    fingerprints = {}
    for name, model in (("first", first), ("copy", first), ("second", second)):
        model.save_pretrained(tmp_path / name)
        tokenizer.save_pretrained(tmp_path / name)
        loaded = Engine.load(encoder="minilm", device="cpu", minilm=str(tmp_path / name))
        fingerprints[name] = loaded.fingerprint
    assert fingerprints["first"] == fingerprints["copy"] != fingerprints["second"]


def test_a_texts_vector_does_not_depend_on_its_batch(minilm_engine):
    encoder = minilm_engine.encoder
    tokens = encoder.vocabulary.tokenize(["", "the printer is jammed again " * 40, "why?"])
    alone = torch.cat([encoder.minilm.embed([each]) for each in tokens])
    torch.testing.assert_close(encoder.minilm.embed(tokens), alone, atol=1e-4, rtol=0)


def test_refined_token_vectors_compare_texts_more_as_the_teacher_does(minilm_engine):
    encoder = minilm_engine.encoder
    tokens = encoder.vocabulary.tokenize([each.text for each in tangle(150)[0]])
    targets = encoder.minilm.embed(tokens)

    def agreement(vocabulary):
        sums = torch.stack([vocabulary.vectors[each].sum(0) for each in tokens])
        return torch.corrcoef(
            torch.stack([torch.corrcoef(each - each.mean(0)).ravel() for each in (sums, targets)])
        )

    assert (
        agreement(refine(encoder.vocabulary, tokens, targets, seed=0))[0, 1]
        > agreement(encoder.vocabulary)[0, 1]
    )


def test_a_folder_without_the_model_names_the_way_out(tmp_path):
    with pytest.raises(UnbraidError, match="UNBRAID_MINILM"):
        MiniLM(str(tmp_path), torch.device("cpu"))
