"""How a run knows its encoder again: by the features of a few made-up inputs, which are nobody's data."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from whybox.errors import WhyboxError
from whybox.io.arrays import as_array
from whybox.io.frames import has_names, like, to_pandas
from whybox.lazy import is_tensor
from whybox.maths.magnitudes import FEWEST_NAMED
from whybox.tags import stored

TEXTS = [
    "The food was good, but we had to wait for 20 minutes and the service is not what I would call great.",
    "Please help me: my card does not work. Merci de votre aide, und vielen Dank. ¿Por qué no? 谢谢",
]
TOLERANCE = 0.03  # of the features' length: above what half precision or another processor makes of them
ANOTHER = (
    "This encoder gives other features than the one that the run was fitted with, so its concepts would be "
    "misread. Pass that one as encoder= (--encoder), or fit again."
)
Rows: TypeAlias = pd.DataFrame | np.ndarray | list[str]


@stored("encoder-probe")
@dataclass(eq=False)
class Probe:
    """The first use records the features. After a run is opened, the first use compares them."""

    features: np.ndarray | None = None
    spread: float = 0.0  # between two calls of an encoder that acts at random
    _checked = False

    def check(self, encode: Callable[[], np.ndarray]) -> None:
        if self._checked:
            return
        if self.features is None:
            with suppress(Exception):  # a user's function may know only the real inputs, as keys or paths
                first, second = (np.array(encode(), np.float32) for _ in range(2))
                self.features, self.spread = first, float(np.linalg.norm(first - second))
        else:
            now, allowed = encode(), TOLERANCE * np.linalg.norm(self.features) + 3 * self.spread
            if now.shape != self.features.shape or np.linalg.norm(now - self.features) > allowed:
                raise WhyboxError(ANOTHER)
        self._checked = True


def made_up(X: Any) -> Rows | None:
    """Two rows like those of a table, an array or texts. None for any other inputs."""
    if has_names(X) or issparse(X):
        return pd.DataFrame({name: _cells(column) for name, column in to_pandas(X).items()})
    if all(isinstance(each, str) for each in X):
        return TEXTS
    with suppress(WhyboxError):
        if (values := as_array(X)).dtype.kind in "biuf":
            return _halves(values)
    return None


def in_form(rows: Rows, X: Any) -> Any:
    """What `made_up` gave, in the type of `X`."""
    if isinstance(rows, pd.DataFrame):
        return like(rows.copy(), X)
    values = np.array(rows, object if isinstance(rows, list) else None)
    if is_tensor(X):
        return X.new_tensor(values)
    if isinstance(X, pd.Series):
        return pd.Series(values, name=X.name)
    return values if isinstance(X, np.ndarray) else list(values)


def _halves(values: np.ndarray) -> np.ndarray:
    """The means of the lower and of the upper half, at each position."""
    halves = np.array_split(np.sort(values, axis=0), 2)
    return np.array([each.mean(axis=0, dtype=float) for each in halves]).astype(values.dtype)


def _cells(column: pd.Series) -> Any:
    held = column.dropna()
    if len(held) > 1 and (values := held.to_numpy()).dtype.kind in "biuf":
        return _halves(values)
    if len(held) > 1 and column.dtype.kind in "Mm":
        return [held.mean()] * 2
    counts = held[[isinstance(each, str) for each in held]].value_counts()
    return np.resize(counts.index[counts >= FEWEST_NAMED].tolist() or TEXTS, 2).tolist()
