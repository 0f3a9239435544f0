"""How a domain measures the pieces of its inputs that no concept covers."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import ndtri


class Coverage(NamedTuple):
    ask: Callable[[Any, np.ndarray], np.ndarray]  # from edits and their real inputs' positions, to scores
    has_model: bool  # if not, a surrogate answers, which reads only the concepts and the context
    places: Callable[[], list[Any]]  # of each concept, as `locate` gives them
    shown: np.ndarray  # the scores that a reader needs
    constraints: Any  # `FittedConstraints`
    context: list[str]


class UncoveredEffect(NamedTuple):
    """The mean change in one score when a column or a clause goes from `other` to `side`."""

    column: str
    side: str
    other: str
    score: int  # its position among the outputs
    effect: float
    margin: float  # half of the 90% interval
    clause: bool = False  # is `column` a quotation?

    @classmethod
    def of(cls, column: str, side: str, other: str, moves: np.ndarray, shown: np.ndarray) -> Self:
        """From each input's change in all scores. Of those `shown`, the one that moves most is taken."""
        top = int(shown[np.abs(moves.mean(axis=0))[shown].argmax()])
        margin = ndtri(0.95) * moves[:, top].std(ddof=1) / np.sqrt(len(moves))
        return cls(column, side, other, top, float(moves[:, top].mean()), float(margin))
