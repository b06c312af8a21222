import math
from dataclasses import replace
from itertools import pairwise

import pytest
import torch
from torch.distributions import Categorical, Dirichlet, Laplace, Multinomial, Normal

from benchmarks.lds_scoring import (
    forecast,
    keywords,
    log_likelihood,
    mix,
    parent_scores,
    rank_parents,
)
from unbraid.core.engine.lds import LDSSettings
from unbraid.core.engine.lds import bound as terms
from unbraid.core.engine.lds.em import dialogue, fit
from unbraid.core.engine.lds.model import Dialogues, Posterior
from unbraid.core.engine.lds.updates import (
    assign,
    start,
    update_logits,
    update_spreads,
    update_weights,
)
from unbraid.trainer.fit import seeded


def draw(sizes, settings, vocabulary, length, seed=0):
    """Dialogues from the model with a planted parent for each message, the parents, and topics."""
    count, size = len(sizes), max(sizes)
    with seeded(seed):
        topics = (
            Dirichlet(torch.full((settings.topics, vocabulary), 0.05, dtype=torch.float64))
            .sample()
            .T
            + 1e-9
        )
        logits, parents = (
            torch.zeros(count, size, settings.topics).double(),
            torch.full((count, size), -1),
        )
        for at in range(size):
            weights = Laplace(0.0, 0.01).sample((count, 1, at)).double()
            if at:
                parents[:, at] = torch.randint(at, (count,))
                weights[range(count), 0, parents[:, at]] = 0.8
            logits[:, at] = Normal((weights @ logits[:, :at])[:, 0], settings.noise).sample()
        mask = torch.arange(size) < torch.tensor(sizes)[:, None]
        counts = (
            Multinomial(length, logits.softmax(2) @ topics.T).sample() * mask[:, :, None]
        ).flatten(0, 1)
    message, term = counts.nonzero(as_tuple=True)
    return Dialogues(mask, message, term, counts[message, term]), parents, topics


def random_posterior(dialogues, settings):
    blank = start(dialogues, settings)
    with seeded(2):
        return Posterior(
            torch.randn_like(blank.weights) * dialogues.earlier / 2,
            torch.rand_like(blank.spreads) / 2 + 0.01,
            torch.randn_like(blank.means),
            torch.rand_like(blank.variances) + 0.01,
        )


def test_each_term_of_the_bound_matches_monte_carlo():
    settings = LDSSettings(topics=3, weight_scale=0.3, noise=0.8)
    dialogues, _, topics = draw([4], settings, vocabulary=6, length=3)
    posterior = random_posterior(dialogues, settings)
    q_t, q_eta = (
        Laplace(posterior.weights, posterior.spreads),
        Normal(posterior.means, posterior.variances.sqrt()),
    )
    q_z = Categorical(assign(dialogues, posterior, topics))
    with seeded(0):
        t, eta, z = (
            q_t.sample((100_000,)) * dialogues.earlier,
            q_eta.sample((100_000,)),
            q_z.sample((100_000,)),
        )

    def mean(values):
        return pytest.approx(float(values.sum()) / len(values), rel=0.01)

    expected = mean(Laplace(0.0, settings.weight_scale).log_prob(t) * dialogues.earlier)
    assert float(terms.weight_prior(dialogues, posterior, settings)) == expected
    assert float(terms.logit_prior(dialogues, posterior, settings)) == mean(
        Normal(t @ eta, 0.8).log_prob(eta)
    )
    surprise = -(q_t.log_prob(t) * dialogues.earlier).sum((1, 2, 3)) - q_eta.log_prob(eta).sum(
        (1, 2, 3)
    )
    assert float(terms.entropy(dialogues, posterior)) == mean(surprise)

    # The word term swaps E[log Σ exp η] for log E[Σ exp η], so it equals that version and lies
    # below the true one.
    logits = eta[:, 0, dialogues.message]
    rest = (
        logits.gather(2, z[:, :, None])[:, :, 0] + topics[dialogues.term, z].log() - q_z.log_prob(z)
    )
    found = float(terms.word_likelihood(dialogues, posterior, topics))
    assert found == mean(dialogues.count * (rest - logits.exp().sum(2).mean(0).log()))
    assert found < float((dialogues.count * (rest - logits.logsumexp(2))).sum(1).mean())


@pytest.mark.parametrize(
    ("scale", "noise", "length"), [(0.1, 2.0, 8), (0.01, 0.3, 100), (3.0, 1.0, 2), (0.3, 6.0, 30)]
)
def test_the_bound_never_falls(scale, noise, length):
    settings = LDSSettings(topics=5, weight_scale=scale, noise=noise)
    dialogues, _, topics = draw([12, 7, 1], settings, vocabulary=30, length=length)
    bounds = fit([dialogues], 30, settings, tolerance=0, max_rounds=60).bounds
    assert all(after >= before - 1e-8 for before, after in pairwise(bounds))
    assert bounds[-1] > bounds[0]

    steps = [random_posterior(dialogues, settings)]
    for _ in range(10):
        steps.append(
            update_logits(dialogues, steps[-1], assign(dialogues, steps[-1], topics), settings)
        )
        steps.append(update_spreads(dialogues, steps[-1], settings))
        steps.append(update_weights(dialogues, steps[-1], settings))
    each_dialogue = torch.stack([terms.bound(dialogues, each, topics, settings) for each in steps])
    assert each_dialogue.diff(dim=0).min() >= -1e-8


def test_em_ends_where_the_bound_is_flat_in_every_parameter():
    settings = LDSSettings(topics=3, weight_scale=0.5, noise=1.0)
    dialogues, _, topics = draw([5], settings, vocabulary=12, length=20)
    found = fit([dialogues], 12, settings, topics=topics, learn_topics=False, tolerance=1e-13)
    parameters = [each.clone().requires_grad_() for each in vars(found.posteriors[0]).values()]
    posterior = Posterior(*parameters)
    total = terms.bound(
        dialogues,
        replace(posterior, weights=posterior.weights * dialogues.earlier),
        topics,
        settings,
    )
    assert (
        max(float(each.abs().max()) for each in torch.autograd.grad(total.sum(), parameters)) < 1e-3
    )


def test_em_stops_at_the_first_relative_change_under_the_tolerance():
    settings = LDSSettings(topics=4)
    bounds = fit([draw([10, 6], settings, vocabulary=20, length=10)[0]], 20, settings).bounds
    changes = [abs(after / before - 1) for before, after in pairwise(bounds)]
    assert changes[-1] <= 1e-5 < min(changes[:-1])


@pytest.mark.parametrize(("known_topics", "least"), [(True, 0.85), (False, 0.5)])
def test_planted_parents_are_recovered(known_topics, least):
    settings = LDSSettings(topics=60, weight_scale=0.2, noise=1.0, smoothing=0.05)
    dialogues, parents, topics = draw([12] * 10, settings, vocabulary=300, length=1000)
    options = {"topics": topics, "learn_topics": False} if known_topics else {}
    weights = fit([dialogues], 300, settings, max_rounds=100, **options).posteriors[0].weights
    found = rank_parents(parent_scores(weights, "weight"), 1)[:, :, 0]
    assert (found == parents)[:, 2:].float().mean() >= least  # guessing gets 0.2


def test_topics_give_keywords_and_predict_a_dialogues_own_words():
    subjects = [["disk", "mount", "fsck"], ["oven", "bread", "flour"]]
    vocabulary = ["the", *subjects[0], *subjects[1]]
    numbers = {word: at for at, word in enumerate(vocabulary)}
    batches = [
        dialogue([["the", "the", *subject, "unnumbered"]] * 6, numbers) for subject in subjects
    ]
    uneven = torch.tensor([[0.25, 0.25], *[[0.15, 0.1]] * 3, *[[0.1, 0.15]] * 3])
    found = fit(batches, len(numbers), LDSSettings(topics=2), topics=uneven)
    assert list(map(set, keywords(found.topics, vocabulary, 3))) == list(map(set, subjects))
    shares = forecast(batches[0], found.posteriors[0])
    own, other = (log_likelihood(each, shares, found.topics) for each in batches)
    assert math.exp(-own / 30) < len(numbers) < math.exp(-other / 30)


def test_the_likelihood_of_unseen_words_mixes_the_topics():
    unseen = dialogue([["a", "a"], ["b"]], {"a": 0, "b": 1})
    found = log_likelihood(
        unseen, torch.tensor([[0.25, 0.75]]), torch.tensor([[0.8, 0.4], [0.2, 0.6]])
    )
    assert found == pytest.approx(3 * math.log(0.5))


def test_the_two_readings_and_the_mix_rank_earlier_messages_only():
    weights = torch.tensor([[0, 0, 0, 0], [0.5, 0, 0, 0], [0, 0.2, 0, 0], [0.4, 0.3, 0, 0]])
    assert rank_parents(parent_scores(weights, "weight"), 2).tolist() == [
        [-1, -1],
        [0, -1],
        [1, 0],
        [0, 1],
    ]
    assert parent_scores(weights, "row cosine")[3, :3].tolist() == pytest.approx([0, 0.8, 0.6])
    assert rank_parents(torch.zeros(4, 4), 3)[3].tolist() == [2, 1, 0]
    lexical = torch.tensor([0, 0.1, 0.2, 1]).expand(4, 4)
    assert mix(weights, lexical, 0.2)[3].tolist() == pytest.approx([0.2, 0.55, 0.8, 0])
