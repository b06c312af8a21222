"""Where model files are. Free of torch."""

from pathlib import Path

SHIPPED = Path(__file__).parents[2] / "model"


def own_or_shipped(folder: Path | None, name: str) -> Path:
    """A model folder follows the package in the parts that it does not hold."""
    return folder / name if folder and (folder / name).exists() else SHIPPED / name
