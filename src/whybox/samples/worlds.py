"""A planted world: rows, their concepts, a boosted model, and the true answer to every what-if."""

from collections.abc import Mapping
from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from whybox.errors import WhyboxError, check_count, unknown
from whybox.samples.plans import DECOY, PLANS
from whybox.samples.process import NAMES, Noise, Process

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

    def retested(self, n_test: int, random_state: int | None = None) -> "World":
        """The same world with other test rows, for instance to tune a method on."""
        other = copy(self)
        other._noise = self._process.noise(n_test, np.random.default_rng(random_state))
        other.X_test, other.concepts_test, other.scores_test = self._rows(other._noise)
        return other

    def true_what_if(self, changes: Mapping[str, Any]) -> np.ndarray:
        """The model's answers on the test rows, each redrawn from its own noise with these concepts set."""
        return self._answers(self._noise, changes)

    def expected_what_if(self, changes: Mapping[str, Any], draws: int = 32) -> np.ndarray:
        """The floor for any method: the same from the true mechanisms, but not the concepts' true noise."""
        rng = np.random.default_rng(self._seed)
        return np.mean(
            [self._answers(self._process.redrawn(self._noise, rng), changes) for _ in range(draws)], 0
        )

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
    """One of `WORLDS`. Each concept shifts four of 30 features by about 1, under Gaussian `noise`."""
    if name not in PLANS:
        raise unknown("world", name, PLANS)
    if not isinstance(noise, int | float) or not 0 <= noise < np.inf:
        raise WhyboxError(f"Expected noise to be a number of at least 0, got {noise!r}.")
    return World(
        name, noise, check_count("n_rows", n_rows, 1), check_count("n_test", n_test, 1), random_state
    )
