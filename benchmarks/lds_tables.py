"""Table 1 and figure 3 of the LDS paper, on a folder of chats whose parents are labelled.

A chat is one dialogue.

    python -m benchmarks.lds_tables FOLDER parents      # top-1 to top-5
    python -m benchmarks.lds_tables FOLDER early        # the same, with the engine's rounds of EM
    python -m benchmarks.lds_tables FOLDER perplexity   # of unseen messages
    python -m benchmarks.lds_tables FOLDER topics       # each topic's keywords

The dialogues are dealt into two halves in turn, and a half is scored with the settings that did
best on the other.
"""

import argparse
import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, product
from pathlib import Path
from typing import get_args

import torch
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from torch import Tensor
from torch.nn import functional as F

from benchmarks.lds_scoring import (
    Reading,
    forecast,
    keywords,
    log_likelihood,
    mix,
    parent_scores,
    rank_parents,
)
from unbraid.core.engine.lds import LDSSettings
from unbraid.core.engine.lds.em import dialogue, fit
from unbraid.core.engine.lds.windows import WINDOW_ROUNDS, WINDOW_SETTINGS
from unbraid.core.words import words
from unbraid.trainer.corpus import LabelledChat, read_labelled

Text = list[list[str]]  # the words of each message of a dialogue
Terms = dict[str, int]
Scores = list[Tensor]  # [messages, messages] for each dialogue
Forecast = tuple[list[Tensor], Tensor]  # each dialogue's [1, topics] shares, and the topics

TOPICS = 15
TOP = 5
STOP_WORDS = 60
SHARES = (0.1, 0.2, 0.3, 0.5, 0.7)
SMOOTHINGS = (0.1, 0.2, 0.3)
LDA_PRIORS = (1 / TOPICS, 1.0)
LDS_PRIORS = ((0.03, 0.5), (0.1, 1.0), (0.02, 2.0))  # b and δ
RECALL_HEADER = (
    f"| Method | {' | '.join(f'Top {k + 1}' for k in range(TOP))} | Chosen |\n|{'---|' * (TOP + 2)}"
)


def choose_terms(texts: Sequence[Text]) -> Terms:
    """Words of two or more messages, less the commonest: a stop list for any language."""
    spread = Counter(word for text in texts for message in text for word in set(message))
    ordered = sorted(spread, key=lambda word: (-spread[word], word))[STOP_WORDS:]
    return {word: at for at, word in enumerate(word for word in ordered if spread[word] > 1)}


def cosines(vectors: Tensor) -> Tensor:
    return F.normalize(vectors) @ F.normalize(vectors).T


def tfidf(text: Text) -> Tensor:
    vectors = TfidfVectorizer(analyzer=list).fit_transform(text)
    return torch.tensor((vectors @ vectors.T).toarray()).float()


def lda(
    texts: Sequence[Text], terms: Terms, prior: float, smoothing: float
) -> tuple[Sequence[Tensor], Tensor]:
    """Each dialogue's `[messages, topics]` shares, and the topics."""
    counts = CountVectorizer(analyzer=list, vocabulary=terms).transform(chain(*texts))
    # A change of 0.5 in a perplexity of 1,000 to 3,000 over five rounds is about 1e-5 of the bound
    # a round.
    model = LatentDirichletAllocation(
        TOPICS,
        doc_topic_prior=prior,
        topic_word_prior=smoothing,
        max_iter=100,
        evaluate_every=5,
        perp_tol=0.5,
        random_state=0,
    )
    shares = torch.tensor(model.fit_transform(counts)).float().split([len(text) for text in texts])
    return shares, F.normalize(torch.tensor(model.components_).float(), p=1).T


def lds_weights(
    texts: Sequence[Text], terms: Terms, settings: LDSSettings, *, random_start: bool = False
) -> Scores:
    draws = torch.rand(len(terms), TOPICS, generator=torch.Generator().manual_seed(0))
    topics = F.normalize(draws + 0.1, p=1, dim=0) if random_start else None
    found = fit([dialogue(text, terms) for text in texts], len(terms), settings, topics=topics)
    return [each.weights[0] for each in found.posteriors]


def recall(chat: LabelledChat, scores: Tensor) -> Tensor:
    """`[TOP]`: the share of replies with a true parent among the first k earlier messages."""
    hits = [
        [at >= 0 and chat.messages[at].id in chat.parents[message.id] for at in ranked]
        for message, ranked in zip(chat.messages, rank_parents(scores, TOP).tolist(), strict=True)
        if set(chat.parents.get(message.id, ())) - {message.id}
    ]
    return torch.tensor(hits).cummax(1).values.float().mean(0)


def show_recall(name: str, chats: Sequence[LabelledChat], candidates: dict[str, Scores]) -> None:
    """Print the mean over dialogues, each under the candidate that did best on the other half."""
    recalls = {
        key: torch.stack(list(map(recall, chats, scores))) for key, scores in candidates.items()
    }
    chosen = [
        max(recalls, key=lambda key: float(recalls[key][1 - half :: 2].mean())) for half in (0, 1)
    ]
    means = torch.cat([recalls[key][half::2] for half, key in enumerate(chosen)]).mean(0)
    cells = " | ".join(f"{100 * each:.1f}" for each in means)
    print(f"| {name} | {cells} | {'; '.join(dict.fromkeys(chosen))} |", flush=True)


def own_terms(text: Text, terms: Terms) -> Terms:
    return {word: at for at, word in enumerate(sorted(terms.keys() & set(chain(*text))))}


def mixed(candidates: dict[str, Scores], lexical: Scores) -> dict[str, Scores]:
    return {
        f"{key}, mix {share}": [mix(*pair, share) for pair in zip(scores, lexical, strict=True)]
        for (key, scores), share in product(candidates.items(), SHARES)
    }


def read(
    weights: dict[str, Scores], readings: Sequence[Reading] = get_args(Reading)
) -> dict[str, Scores]:
    return {
        f"{key}, {reading}": [parent_scores(each, reading) for each in scores]
        for (key, scores), reading in product(weights.items(), readings)
    }


def parents_table(chats: Sequence[LabelledChat], texts: Sequence[Text]) -> None:
    terms, lexical = choose_terms(texts), [tfidf(text) for text in texts]
    # Topics are either shared by all the dialogues, as in the paper, or fitted to each, as in the
    # engine.
    groups = {
        "shared": [(texts, terms)],
        "own": [([text], own_terms(text, terms)) for text in texts],
    }

    def lds_grid(*, random_start: bool) -> dict[str, Scores]:
        return {
            f"{name} topics, b {b}, δ {noise}": [
                each
                for part in group
                for each in lds_weights(
                    *part, LDSSettings(TOPICS, b, noise, SMOOTHINGS[0]), random_start=random_start
                )
            ]
            for (name, group), (b, noise) in product(groups.items(), LDS_PRIORS)
        }

    print(RECALL_HEADER)
    show_recall("Previous message", chats, {"": [torch.zeros_like(each) for each in lexical]})
    show_recall("TF-IDF", chats, {"": lexical})
    by_lda = {
        f"{name} topics, prior {prior:.2f}": [
            cosines(each) for part in group for each in lda(*part, prior, SMOOTHINGS[0])[0]
        ]
        for (name, group), prior in product(groups.items(), LDA_PRIORS)
    }
    show_recall("LDA", chats, by_lda)
    show_recall("LDA + TF-IDF", chats, mixed(by_lda, lexical))
    weights = lds_grid(random_start=False)
    for reading in get_args(Reading):
        show_recall(f"LDS, by {reading}", chats, read(weights, [reading]))
    show_recall("LDS + TF-IDF", chats, mixed(read(weights), lexical))
    show_recall("LDS, random start", chats, read(lds_grid(random_start=True)))


def early_table(chats: Sequence[LabelledChat], texts: Sequence[Text]) -> None:
    terms, lexical = choose_terms(texts), [tfidf(text) for text in texts]
    weights = []
    for text in texts:
        own = own_terms(text, terms)
        found = fit([dialogue(text, own)], len(own), WINDOW_SETTINGS, max_rounds=WINDOW_ROUNDS)
        weights.append(found.posteriors[0].weights[0])
    early = read({f"{WINDOW_ROUNDS} rounds": weights})
    # EM starts from the messages' order, so this row shows what order gives with no model at all.
    apart = [(torch.arange(len(text))[:, None] - torch.arange(len(text))).abs() for text in texts]
    nearness = {
        f"reach {reach}": [torch.exp(-each / reach) for each in apart] for reach in (3, 10, 30)
    }

    print(RECALL_HEADER)
    show_recall("LDS, stopped early", chats, early)
    show_recall("LDS, stopped early, + TF-IDF", chats, mixed(early, lexical))
    show_recall("Nearness + TF-IDF", chats, mixed(nearness, lexical))


def lda_forecast(seen: Sequence[Text], terms: Terms, prior: float, smoothing: float) -> Forecast:
    shares, topics = lda(seen, terms, prior, smoothing)
    return [each.mean(0, keepdim=True) for each in shares], topics


def lds_forecast(
    seen: Sequence[Text], terms: Terms, priors: tuple[float, float], smoothing: float
) -> Forecast:
    batches = [dialogue(text, terms) for text in seen]
    found = fit(batches, len(terms), LDSSettings(TOPICS, *priors, smoothing))
    return list(map(forecast, batches, found.posteriors)), found.topics


def perplexity(
    texts: Sequence[Text], tenths: int, model: Callable[..., Forecast], settings: Sequence[object]
) -> float:
    """Of each dialogue's next tenth, by a model fitted to the first `tenths` of all of them."""
    terms = choose_terms(texts)
    cuts = [
        (math.ceil(len(text) * tenths / 10), math.ceil(len(text) * (tenths + 1) / 10))
        for text in texts
    ]
    shares, topics = model(
        [text[:seen] for text, (seen, _) in zip(texts, cuts, strict=True)], terms, *settings
    )
    unseen = [
        dialogue(text[seen:stop], terms) for text, (seen, stop) in zip(texts, cuts, strict=True)
    ]
    total = sum(log_likelihood(*pair, topics) for pair in zip(unseen, shares, strict=True))
    return math.exp(-total / sum(float(each.count.sum()) for each in unseen))


def perplexity_table(texts: Sequence[Text]) -> None:
    print(
        f"| Seen | {' | '.join(f'{tenths}0%' for tenths in range(1, 10))} | Chosen |\n"
        f"|{'---|' * 11}"
    )
    for name, model, priors in (
        ("LDA", lda_forecast, LDA_PRIORS),
        ("LDS", lds_forecast, LDS_PRIORS),
    ):
        tried = {
            settings: perplexity(texts[1::2], 5, model, settings)
            for settings in product(priors, SMOOTHINGS)
        }
        best = min(tried, key=tried.__getitem__)
        cells = " | ".join(
            f"{perplexity(texts[::2], tenths, model, best):.0f}" for tenths in range(1, 10)
        )
        print(f"| {name} | {cells} | {best} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("table", choices=["parents", "early", "perplexity", "topics"])
    options = parser.parse_args()
    chats = [chat.spoken() for chat in read_labelled(options.folder)]
    texts = [[words(message.text) for message in chat.messages] for chat in chats]
    if options.table == "parents":
        parents_table(chats, texts)
    elif options.table == "early":
        early_table(chats, texts)
    elif options.table == "perplexity":
        perplexity_table(texts)
    else:
        terms = choose_terms(texts)
        found = fit([dialogue(text, terms) for text in texts], len(terms), LDSSettings(TOPICS))
        print("\n".join(" ".join(topic) for topic in keywords(found.topics, list(terms))))


if __name__ == "__main__":
    main()
