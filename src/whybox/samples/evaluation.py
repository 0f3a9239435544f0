"""Scoring anyone's method against a planted world's truth."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.errors import WhyboxError
from whybox.samples.worlds import World


def evaluate(method: Any, world: World, *, labels: bool = False, scores: bool = False) -> dict[str, float]:
    """The errors of `method`, which needs `transform(X)` and `what_if(X, changes)`, on the world's test rows.

    `what_if` returns the scores after the change (rows × classes), or an object with `before` and `after`.
    With `labels`, both also get the rows' true `concepts=`, and with `scores` their `scores=`. A concept that
    `transform` does not give counts as one without effect.

    - what_if_error: Σ |predicted change − true change| / Σ |true change|. "Nothing changes" scores 1.
    - mean_effect_error: the mean error in the mean of do(value) − do(first value).
    - decoy_attribution: the mean of Σ |predicted change| over the decoy's values. The truth is 0.
    - concept_accuracy: over the concepts that `transform` gives.
    """
    if not (hasattr(method, "transform") and hasattr(method, "what_if")):
        raise WhyboxError(f"Expected an object with transform and what_if, got {type(method).__name__}.")
    if not isinstance(world, World):
        raise WhyboxError(f"Expected a world, as from wb.samples.planted(name), got {type(world).__name__}.")
    given = ({"concepts": world.concepts_test} if labels else {}) | (
        {"scores": world.scores_test} if scores else {}
    )
    read = method.transform(world.X_test, **given)
    read = read if isinstance(read, pd.DataFrame) else pd.DataFrame(read, columns=world.concepts_test.columns)
    known = [name for name in world.concept_values if name in read.columns]
    if not known:
        raise WhyboxError(
            f"Expected transform to give some of {list(world.concept_values)}, got {list(read)}."
        )
    missed = moved = decoy = 0.0
    effect_errors = []
    for name, values in world.concept_values.items():
        true = np.stack([world.true_what_if({name: value}) - world.scores_test for value in values])
        found = np.zeros_like(true)
        if name in known:
            found = np.stack(
                [_change(method.what_if(world.X_test, {name: v}, **given), world) for v in values]
            )
        missed, moved = missed + np.abs(found - true).sum(), moved + np.abs(true).sum()
        bias = (found - true).mean(axis=1)
        effect_errors += np.abs(bias[1:] - bias[0]).mean(axis=1).tolist()
        if name == world.decoy:
            decoy = float(np.abs(found).mean(axis=(1, 2)).sum())
    return {
        "what_if_error": float(missed / moved),
        "mean_effect_error": float(np.mean(effect_errors)),
        "decoy_attribution": decoy,
        "concept_accuracy": float(np.mean(read[known].to_numpy() == world.concepts_test[known].to_numpy())),
    }


def _change(answer: Any, world: World) -> np.ndarray:
    sides = []
    for side in (getattr(answer, "after", answer), getattr(answer, "before", world.scores_test)):
        side = np.asarray(side, dtype=float)
        sides.append(np.column_stack([1 - side, side]) if side.ndim == 1 else side)
        if sides[-1].shape != world.scores_test.shape:
            raise WhyboxError(
                f"Expected what_if to give scores of shape {world.scores_test.shape}, got {side.shape}."
            )
    return sides[0] - sides[1]
