"""Learning-rate schedules, as a share of the recipe's rate."""

import math

from fogline_training.recipes import NetworkRecipe

_WARM_UP = 0.04
_AVERAGING_RATE = 0.08


def rate_share(recipe: NetworkRecipe, step: int) -> float:
    if recipe.schedule == "step":  # The dual-branch paper's.
        return 0.9 ** (step // recipe.steps_per_epoch // 5)
    done = (step + 1) / (recipe.epochs * recipe.steps_per_epoch)
    # Averaging needs weights that still move, so the rate levels off instead of reaching zero.
    floor = _AVERAGING_RATE if recipe.averaged_epochs else 0.01
    return min(done / _WARM_UP, 1) * (floor + (1 - floor) * (1 + math.cos(math.pi * done)) / 2)
