"""Training Bi-CL, with labels or without."""

from unbraid.trainer.bicl.glove import read_glove
from unbraid.trainer.bicl.recipes import PRESETS, Recipe
from unbraid.trainer.bicl.train import train_bicl

__all__ = ["PRESETS", "Recipe", "read_glove", "train_bicl"]
