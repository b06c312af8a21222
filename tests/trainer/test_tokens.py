from torch.nn import functional as F

from tests.made_up import say
from unbraid.trainer.corpus import LabelledChat
from unbraid.trainer.run import Run
from unbraid.trainer.tokens import tune_tokens

PAIRS = [("tomato", "kernel"), ("violin", "passport"), ("glacier", "printer")]


def test_words_that_answer_each_other_move_closer_and_others_stay(engine):
    messages = [say(at, at, f"p{at % 2}", PAIRS[at // 2 % 3][at % 2]) for at in range(600)]
    labels = {each.id: str(at // 2 % 3) for at, each in enumerate(messages)}
    before = engine.encoder.vocabulary
    after = tune_tokens(before, [LabelledChat("chat", tuple(messages), labels)], Run(quiet=True))

    def cosine(vocabulary, words):
        one, other = (vocabulary.vectors[ids].sum(0) for ids in vocabulary.tokenize(words))
        return F.cosine_similarity(one, other, dim=0)

    assert all(cosine(after, pair) > cosine(before, pair) for pair in PAIRS)
    assert cosine(after, ("apple", "train")) == cosine(before, ("apple", "train"))
