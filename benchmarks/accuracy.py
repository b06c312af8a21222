"""The model card's figures on folders of labelled chats, for one model folder or several.

python -m benchmarks.accuracy SET... [--model FOLDER]... [--encoder static] [--method bicl]
"""

import argparse
from pathlib import Path

from benchmarks.calibration import calibration_error
from unbraid.core.engine.engine import Engine
from unbraid.trainer.corpus import read_labelled
from unbraid.trainer.figures import figures

SHOWN = ("link_f1", "one_to_one", "exact_f1", "top1")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--model", action="append", type=Path)
    parser.add_argument("--encoder", default="multilingual")
    parser.add_argument("--method", default="fused")
    parser.add_argument("--no-look", action="store_true", help="the linker alone")
    options = parser.parse_args()
    models = options.model or [None]
    engines = [
        Engine.load(model=each, encoder=options.encoder, method=options.method) for each in models
    ]
    for engine in engines if options.no_look else ():
        engine.look = None
    print(f"{'':<36}" + "".join(f"{each.name if each else 'shipped':>14}" for each in models))
    for folder in options.sets:
        chats, columns = read_labelled(folder), []
        for engine in engines:
            results = [(chat, engine.untangle(chat.messages)) for chat in chats]
            columns.append(
                {name: value for name, value in figures(results).items() if name in SHOWN}
            )
            if chats[0].conversation:
                columns[-1]["calibration_error"] = round(calibration_error(results), 3)
        for name in columns[0]:
            print(
                f"{folder.name:<18}{name:<18}" + "".join(f"{each[name]:>14}" for each in columns),
                flush=True,
            )


if __name__ == "__main__":
    main()
