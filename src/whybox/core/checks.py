"""What a check of the audit gives: figures, each with the criterion by which it is judged."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from whybox.results.audit import Severity


@dataclass(frozen=True)
class Criterion:
    """A figure worse than `limit` gets a finding of `severity`, and one worse than `failure` fails.

    The texts may hold {noun} and any word that is given with the figure. `message` may hold {figure} too.
    """

    name: str  # the key in `Audit.figures`
    code: str
    good: Literal["higher", "lower"]
    limit: float
    failure: float | None
    question: str
    message: str
    advice: str
    share: bool = True  # is it written as a percentage?
    severity: Severity = "warning"
    baseline_is: str = ""

    def verdict(self, value: float) -> Literal["pass"] | Severity:
        sign = 1 if self.good == "higher" else -1
        if self.failure is not None and sign * value < sign * self.failure:
            return "failure"
        return self.severity if sign * value < sign * self.limit else "pass"

    def __call__(
        self,
        value: float,
        concept: str | None = None,
        of: object = None,
        baseline: float | None = None,
        **words: object,
    ) -> "Figure":
        """A figure to be judged by this. `of` is the class or concept in its key, as in "changed[c1]"."""
        return Figure(
            self.name if of is None else f"{self.name}[{of}]", value, self, concept, baseline, words
        )


@dataclass(frozen=True)
class Figure:
    """One without a criterion is only listed in `Audit.figures`. One that is NaN is left out."""

    name: str
    value: float
    criterion: Criterion | None = None
    concept: str | None = None
    baseline: float | None = None
    words: Mapping[str, object] = field(default_factory=dict)


def mean(values: np.ndarray) -> float:
    """NaN if there are none."""
    return float(values.mean()) if values.size else np.nan


# A domain may measure this in a way of its own.
ACHIEVED = Criterion(
    "achieved", "edits-missed", "higher", 0.6, 0.2,
    "How many edited {noun}s show the value that was set?",
    "Only {figure} of the edits show the value that was set, fewest for {about}.",
    "Effects rest on the edits that did. Look at some that missed, for what they leave behind.",
)  # fmt: skip
