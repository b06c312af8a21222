"""Tables 1 to 3 of the Bi-CL paper, on 50-line windows of the Ubuntu IRC corpus.

    python benchmarks/bicl_tables.py UBUNTU_IRC                # holds train/, dev/ and test/
    python benchmarks/bicl_tables.py UBUNTU_IRC --split dev    # for choosing settings

Every row but the shipped model's is trained here, on train/ alone and for the same number of
epochs.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from unbraid.core.engine.bicl import BiCL
from unbraid.core.engine.encoding.vocabulary import Vocabulary
from unbraid.trainer.bicl import PRESETS, Recipe, read_glove, train_bicl
from unbraid.trainer.bicl.evaluate import WindowTest
from unbraid.trainer.corpus import read_labelled

COLUMNS = {
    "nmi": "NMI",
    "ari": "ARI",
    "shen_f": "Shen-F",
    "k_accuracy": "K accuracy",
    "k_error": "K error",
}


def show(name: str, figures: dict[str, float]) -> None:
    cells = [f"{figures[column]:.3f}" if column in figures else "" for column in COLUMNS]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def without(recipe: Recipe, loss: str) -> Recipe:
    return replace(recipe, objective=replace(recipe.objective, **{loss: 0.0}))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--preset", choices=list(PRESETS), default="small")
    parser.add_argument(
        "--glove", type=Path, help="a GloVe text file, in place of the shipped token vectors"
    )
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()

    chats = [chat.trimmed(0) for chat in read_labelled(options.corpus / "train")]
    dev, scored = (read_labelled(options.corpus / split) for split in ("dev", options.split))
    shipped, shipped_vocabulary = BiCL.load(), Vocabulary.load()
    vocabulary = read_glove(options.glove) if options.glove else shipped_vocabulary
    base = PRESETS[options.preset]
    base = replace(base, fit=replace(base.fit, epochs=options.epochs))
    test = WindowTest(scored, vocabulary, base.model.max_tokens)

    def train(recipe: Recipe, *, supervised: bool = True, seed: int = 0) -> BiCL:
        return train_bicl(
            chats, dev, vocabulary, recipe, supervised=supervised, seed=seed, device=options.device
        )

    print(
        f"| {len(test.windows)} windows | {' | '.join(COLUMNS.values())} |\n"
        f"|{'---|' * (1 + len(COLUMNS))}"
    )
    speakers = [[each.author for each in window.spoken().messages] for window in test.windows]
    show("One conversation for each speaker", test.agreement(speakers))
    show(
        "Shipped",
        WindowTest(scored, shipped_vocabulary, shipped.settings.max_tokens).figures(shipped),
    )

    model = train(base)
    show("Supervised", test.figures(model))
    show("Supervised, gold K", test.figures(model, "gold"))
    for seed in (1, 2):
        show(f"Supervised, seed {seed}", test.figures(train(base, seed=seed)))
    for name, loss in {
        "L_u": "utterance",
        "L_s": "prototype",
        "L_m": "matching",
        "L_k": "count",
    }.items():
        show(f"Supervised, no {name}", test.figures(train(without(base, loss))))
    if base.model.learned_mentions:
        plain = replace(base, model=replace(base.model, learned_mentions=False))
        show("Supervised, the paper's mention vector", test.figures(train(plain)))

    model = train(base, supervised=False)
    for count_by in ("elbow", "silhouette", "gold"):
        show(f"Unsupervised, {count_by} K", test.figures(model, count_by))
    for name, loss in {"L'_u": "utterance", "L'_s": "prototype"}.items():
        show(f"Unsupervised, no {name}", test.figures(train(without(base, loss), supervised=False)))
    untrained = replace(base, fit=replace(base.fit, epochs=0))
    show("Unsupervised, not trained at all", test.figures(train(untrained, supervised=False)))


if __name__ == "__main__":
    main()
