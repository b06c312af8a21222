"""Everything that decides a Bi-CL training run, and the presets."""

from dataclasses import dataclass, field

from unbraid.core.engine.bicl import BiCLSettings
from unbraid.trainer.fit import FitSettings


@dataclass(frozen=True)
class Objective:
    """The losses of equations 1 and 2. A weight of zero drops its loss.

    Attributes:
        utterance: The weight of L_u and L'_u, which the paper fixes at 1.
        prototype: α on L_s, and η on L'_s.
        count: β on L_k.
        matching: γ on L_m.
        temperature: Every τ.
        prototype_counts: The several K at which unsupervised training clusters each window.
        negatives_across_windows: Whether L_u also contrasts with the batch's other windows. L'_u
            always does.
    """

    utterance: float = 1.0
    prototype: float = 0.4
    count: float = 0.4
    matching: float = 0.2
    temperature: float = 0.1
    prototype_counts: tuple[int, ...] = (4, 7, 10)
    negatives_across_windows: bool = False


@dataclass(frozen=True)
class Recipe:
    """A model and how to train it.

    Attributes:
        model: The network, unless training continues from another.
        fit: The loop's settings.
        objective: The losses.
        batch_size: Windows in a step.
        varied: Whether windows vary in length, pace and how many of their mentions are hidden, as
            other chats do.
        adaptation_rate: The learning rate when training continues from a trained model.
    """

    model: BiCLSettings
    fit: FitSettings
    objective: Objective = field(default_factory=Objective)
    batch_size: int = 16
    varied: bool = True
    adaptation_rate: float = 5e-4


PRESETS = {
    "small": Recipe(
        BiCLSettings(),
        FitSettings(
            epochs=10, learning_rate=1e-2, schedule="cosine", weight_decay=0.05, patience=5
        ),
    ),
    # Section 4.2.
    "paper": Recipe(
        BiCLSettings(
            token_dim=300,
            max_tokens=50,
            token_hidden=300,
            utterance_dim=300,
            context_hidden=300,
            max_conversations=14,
            learned_mentions=False,
        ),
        FitSettings(epochs=10, learning_rate=5e-5),
        Objective(negatives_across_windows=True),
        varied=False,
        adaptation_rate=5e-5,
    ),
}
