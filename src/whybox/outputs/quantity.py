"""A quantity, such as a price, in its own units."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit

from whybox.errors import WhyboxError
from whybox.maths.scores import or_none, unanswered
from whybox.outputs.numbers import beside
from whybox.outputs.protocol import Output, Scale, position_in, unscaled
from whybox.tags import stored

SIDES = ["low", "high"]
SOFTNESS = 0.2  # of the step between the two groups, in standard deviations


@stored("quantity")
@dataclass(frozen=True, kw_only=True)
class Quantity(Output):
    """The link only standardises. Without a threshold nothing is decided, and the decision is the value."""

    centre: float  # the fit's median, which parts the groups "low" and "high" where there is no threshold
    spread: float
    low: float
    high: float
    answers_with, noun, logged_as, bounds = "quantity", "", "quantity", (-np.inf, np.inf)

    @classmethod
    def of(cls, names: list[Any], scores: np.ndarray) -> Self:
        levels, spread = np.unique(scores), float(scores.std()) or 1.0
        levels = levels if len(levels) > 1 else levels[0] + np.array([0.0, 1.0])
        # Between two values that occur, so that both groups have inputs even where most answers are the same.
        above = max(int(np.searchsorted(levels, np.median(scores))), 1)
        centre = float(levels[above - 1 : above + 1].mean())
        return cls(names=names, centre=centre, spread=spread, low=float(levels[0]), high=float(levels[-1]))

    @property
    def span(self) -> tuple[float, float]:
        return self.low, self.high

    def decide(self, scores: np.ndarray) -> np.ndarray:
        return self.group(scores) * (self.threshold is not None)

    def decision(self, scores: np.ndarray) -> np.ndarray:
        return (
            scores[..., 0][()] if self.threshold is None else or_none(self.groups[self.group(scores)], scores)
        )

    def lead(self, before: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return (2 * self.group(before) - 1) * (scores[..., 0] - self._cut) / self.spread

    def firmness(self, before: np.ndarray, scores: np.ndarray, keeping: bool = False) -> np.ndarray:
        """Where nothing is decided, it falls with a move either way."""
        return -np.abs(scores - before)[..., 0] if self.threshold is None else self.lead(before, scores)

    def position(self, decision: object) -> int:
        return position_in(f"side of {self.subject(0)}:", decision, SIDES)

    def holds(self, scores: np.ndarray, position: int) -> np.ndarray:
        return (self.group(scores) == position) & ~unanswered(scores)

    def support(self, scores: np.ndarray, position: int) -> np.ndarray:
        return scores[..., 0] * (2 * position - 1)

    def margin(self, scores: np.ndarray, position: int) -> np.ndarray:
        return self.support(scores - self._cut, position)

    @property
    def groups(self) -> np.ndarray:
        return np.array(SIDES)

    def chances(self, scores: np.ndarray) -> np.ndarray:
        return expit((scores - self._cut) / (SOFTNESS * self.spread) * np.array([-1, 1]))

    def group(self, scores: np.ndarray) -> np.ndarray:
        return (scores[..., 0] >= self._cut).astype(np.intp)

    def link(self, scores: np.ndarray) -> np.ndarray:
        return (scores - self.centre) / self.spread

    def unlink(self, linked: np.ndarray) -> np.ndarray:
        return self.centre + linked * self.spread

    def scale(self, name: str) -> tuple[Scale, float]:
        if name in ("probability", "quantity"):  # the first is the default
            return unscaled, np.inf
        if name != "threshold" or self.threshold is None:
            raise WhyboxError(
                f"A quantity has no scale {name!r}. Leave scale out for its own units, "
                "or give the explainer a threshold for scale='threshold'."
            )
        return (lambda scores: 1.0 * (scores >= self._cut)), 1.0

    def flow(self, shares: np.ndarray, answers: np.ndarray) -> float:
        """The variance between the patterns' means, over that of the answer."""
        means = answers[:, :, 0].mean(axis=1)
        return float(shares @ (means - shares @ means) ** 2 / self.spread**2)

    @property
    def decimals(self) -> int:
        return max(0, 2 - math.floor(math.log10(self.spread)))

    def subject(self, column: int) -> str:
        return f"the {self.names[0]}"

    def opening(self, before: np.ndarray) -> str:
        number = beside(float(before[0]), self.threshold, self.decimals)
        return f"The {self.names[0]} is {', '.join(filter(None, [number, self.verdict(before)]))}."

    def verdict(self, scores: np.ndarray) -> str:
        if self.threshold is None:
            return ""
        cut = beside(self.threshold, round(self.threshold, self.decimals), self.decimals)
        return f"{'at or above' if self.group(scores) else 'under'} {cut}"

    def caption(self, scores: np.ndarray) -> str:
        return self.number(scores[0])

    @property
    def _cut(self) -> float:
        return self.centre if self.threshold is None else self.threshold
