"""Model folders for `benchmarks.accuracy`, with Bi-CL's prototypes and without.

python -m benchmarks.ablation DATA... --output FOLDER [--encoder multilingual]

The second look of `no-prototypes` is trained with every utterance vector at zero.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from unbraid.core.engine.engine import Engine
from unbraid.core.engine.look.model import Weights
from unbraid.trainer.data import TrainingData
from unbraid.trainer.look.train import gather_material, train_judges
from unbraid.trainer.reader.labels import find_item_files, read_item_chat
from unbraid.trainer.recipe import fit_linker
from unbraid.trainer.run import Run


def blinded(heads: dict[str, Weights]) -> dict[str, Weights]:
    return {name: {**head, "projection": 0 * head["projection"]} for name, head in heads.items()}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--encoder", default="multilingual")
    options = parser.parse_args()
    items = [read_item_chat(path) for path in find_item_files(options.data)]
    data = TrainingData.read(options.data).with_items(items)
    shipped = Engine.load(encoder=options.encoder)
    encoder, bicl = shipped.encoder, shipped.bicl
    run = Run(device=encoder.device, checkpoints=options.output / "checkpoints")

    linker, scouts = fit_linker(data, encoder, run)
    engines = [Engine(encoder.for_linker(), bicl, scout, None) for scout in scouts]
    material = gather_material(data.shown(run.seed), encoder, engines, run)
    for name, heads in {
        "whole": material.heads,
        "no-prototypes": list(map(blinded, material.heads)),
    }.items():
        judges = train_judges(replace(material, heads=heads), run)
        look = replace(shipped.look, judges=judges)
        Engine(encoder, bicl, linker, look).save(options.output / name)


if __name__ == "__main__":
    main()
