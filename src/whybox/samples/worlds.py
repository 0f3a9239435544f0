"""A planted world, with the true answer to every what-if, and the errors of any method on it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from whybox.errors import WhyboxError, check_count, unknown
from whybox.samples.process import DECOY, NAMES, PLANS, Noise, Process

MODEL_ROWS = 10_000
MODEL_POSITIVES = 1500  # where positives are rare, the model gets as many rows as hold this many


class World:
    """Fit on `X`, with `concepts`, `scores`, `graph` and `context`. `whybox.evaluate` asks about `X_test`.

    `model` was trained on other rows again, and cannot see the concept `decoy`.
    """

    decoy = DECOY

    def __init__(self, name: str, noise: float, n_rows: int, n_test: int, random_state: int | None) -> None:
        plan, rng = PLANS[name], np.random.default_rng(random_state)
        self.name, self.graph, self.context = name, list(plan.edges), ["age"] if plan.covariate else []
        self._process, self._seed = Process(plan, noise, rng), int(rng.integers(2**31))
        self.concept_values = {concept: self._process.values(concept) for concept in NAMES}
        self.model = self._trained(max(MODEL_ROWS, int(MODEL_POSITIVES / plan.positives)), rng)
        self._noise = self._process.noise(n_test, rng)
        self.X_test, self.concepts_test, self.scores_test = self._rows(self._noise)
        self.X, self.concepts, self.scores = self._rows(self._process.noise(n_rows, rng))

    def _trained(self, rows: int, rng: np.random.Generator) -> HistGradientBoostingClassifier:
        noise = self._process.noise(rows, rng)
        codes = self._process.concepts(noise, {})
        model = HistGradientBoostingClassifier(
            max_depth=4, l2_regularization=5.0, early_stopping=False, random_state=self._seed
        )
        return model.fit(self._process.table(codes, noise), self._process.outcomes(codes, noise, rng))

    def _rows(self, noise: Noise) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
        codes = self._process.concepts(noise, {})
        X = self._process.table(codes, noise)
        return X, self._process.labels(codes), self.model.predict_proba(X)

    def true_what_if(self, changes: Mapping[str, Any]) -> np.ndarray:
        """The model's answers on the test rows, each redrawn from its own noise with these concepts set."""
        return self._answers(self._noise, changes)

    def _answers(self, noise: Noise, changes: Mapping[str, Any]) -> np.ndarray:
        do = {}
        for name, value in changes.items():
            if name not in NAMES:
                raise unknown("concept", name, NAMES)
            if value not in self.concept_values[name]:
                raise unknown(f"value of {name!r}:", value, self.concept_values[name])
            do[NAMES.index(name)] = self.concept_values[name].index(value)
        return self.model.predict_proba(self._process.table(self._process.concepts(noise, do), noise))


def planted(
    name: str = "confounded",
    *,
    noise: float = 0.5,
    n_rows: int = 10_000,
    n_test: int = 2000,
    random_state: int | None = None,
) -> World:
    """Make a world of rows, concepts and a model, in which the true answer to every what-if is known.

    Args:
        name: One of `WORLDS`.
        noise: The standard deviation on each of 30 features. A concept shifts four of them by about 1.
        n_rows: How many rows to fit on.
        n_test: How many rows `evaluate` asks about.
        random_state: The seed.

    Returns:
        The world, with `X`, `concepts`, `scores`, `graph`, `context` and `model`.

    Example:
        >>> planted(n_rows=5, n_test=5, random_state=0).concepts.shape
        (5, 6)
    """
    if name not in PLANS:
        raise unknown("world", name, PLANS)
    if not isinstance(noise, int | float) or not 0 <= noise < np.inf:
        raise WhyboxError(f"Expected noise to be a number of at least 0, got {noise!r}.")
    return World(
        name, noise, check_count("n_rows", n_rows, 1), check_count("n_test", n_test, 1), random_state
    )


def evaluate(method: Any, world: World, *, labels: bool = False, scores: bool = False) -> dict[str, float]:
    """Measure a method's errors on a planted world's test rows.

    Args:
        method: Anything with `transform(X)` and `what_if(X, changes)`. The latter returns the scores after
            the change (rows × classes), or an object with `before` and `after`. A concept that `transform`
            does not give counts as one without effect.
        world: From `planted`.
        labels: Give both calls the rows' true `concepts=`.
        scores: Give both calls the rows' `scores=`.

    Returns:
        - what_if_error: Σ |predicted change − true change| / Σ |true change|. "Nothing changes" scores 1.
        - mean_effect_error: the mean error in the mean of do(value) − do(first value).
        - decoy_attribution: the mean of Σ |predicted change| over the decoy's values. The truth is 0.
        - concept_accuracy: over the concepts that `transform` gives.

    Example:
        >>> world = planted(n_rows=5, n_test=5, random_state=0)
        >>> class Truth:
        ...     transform = lambda self, X: world.concepts_test
        ...     what_if = lambda self, X, changes: world.true_what_if(changes)
        >>> evaluate(Truth(), world)["what_if_error"]
        0.0
    """
    if not (hasattr(method, "transform") and hasattr(method, "what_if")):
        raise WhyboxError(f"Expected an object with transform and what_if, got {type(method).__name__}.")
    if not isinstance(world, World):
        raise WhyboxError(f"Expected a world, as from wb.samples.planted(name), got {type(world).__name__}.")
    given: dict[str, Any] = {"concepts": world.concepts_test} if labels else {}
    given |= {"scores": world.scores_test} if scores else {}
    read = method.transform(world.X_test, **given)
    read = read if isinstance(read, pd.DataFrame) else pd.DataFrame(read, columns=world.concepts_test.columns)
    known = [name for name in world.concept_values if name in read.columns]
    if not known:
        raise WhyboxError(f"Expected transform to give some of {NAMES}, got {list(read)}.")
    missed = moved = decoy = 0.0
    effect_errors = []
    for name, values in world.concept_values.items():
        true = np.stack([world.true_what_if({name: value}) - world.scores_test for value in values])
        answers = (method.what_if(world.X_test, {name: value}, **given) for value in values)
        found = np.stack([_change(each, world) for each in answers]) if name in known else 0 * true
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
            raise WhyboxError(f"Expected what_if's scores in shape {world.scores_test.shape}: {side.shape}.")
    return sides[0] - sides[1]
