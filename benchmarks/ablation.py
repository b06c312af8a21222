"""Train the linker without Bi-CL, without LDS and without either, for `benchmarks.accuracy`.

python -m benchmarks.ablation DATA... --output FOLDER
"""

import argparse
from pathlib import Path

from unbraid.core.engine.engine import Engine
from unbraid.core.engine.prototypes import PROTOTYPE_FEATURES, TOPIC_FEATURES
from unbraid.trainer.reader.labels import find_item_files, read_item_chat
from unbraid.trainer.recipe import TrainingData, fit_linker
from unbraid.trainer.run import Run

WITHOUT = {
    "no-bicl": PROTOTYPE_FEATURES,
    "no-lds": TOPIC_FEATURES,
    "neither": PROTOTYPE_FEATURES + TOPIC_FEATURES,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--only", choices=WITHOUT, action="append")
    options = parser.parse_args()
    items = [read_item_chat(path) for path in find_item_files(options.data)]
    data, encoder = TrainingData.read(options.data).with_items(items), Engine.load().encoder
    for name in options.only or WITHOUT:
        run = Run(device=encoder.device, checkpoints=options.output / name / "checkpoints")
        Engine(encoder, fit_linker(data, encoder, run, without=WITHOUT[name])).save(
            options.output / name
        )


if __name__ == "__main__":
    main()
