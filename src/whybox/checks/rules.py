"""The short rule over a table's columns that would add most to the concepts' completeness."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from whybox.data.concepts import one_hot
from whybox.metrics.scores import r_squared
from whybox.results import Evidence, Proposal

MOST_ROWS = 10_000
FEWEST_ROWS = 100
MOST_CONDITIONS, MOST_TERMS = 3, 4
MUST_ADD = 1.05  # the factor by which a longer or less readable rule must raise the gain
SMALLEST_GAIN = 0.02
CUTS = np.r_[0.01, 0.025, np.linspace(0.05, 0.95, 19), 0.975, 0.99]


@dataclass(frozen=True)
class Rule:
    gain: float
    description: str
    holds: np.ndarray


class Remainder:
    """What `known` leaves of the score. Rules are sought on one half of the rows, and judged on the other."""

    def __init__(self, known: np.ndarray, linked: np.ndarray) -> None:
        rows = np.random.default_rng(0).permutation(len(linked))
        self.sought, self.judged = rows[::2][:MOST_ROWS], rows[1::2]
        self.known, self.linked = known, linked
        axes, sizes, _ = np.linalg.svd(known[self.sought], full_matrices=False)
        self.basis = axes[:, sizes > 1e-8 * sizes[0]]
        self.left = self.beyond(linked[self.sought])

    @classmethod
    def of(cls, evidence: Evidence) -> "Remainder":
        assert evidence.linked is not None
        return cls(concept_design(evidence.codes, evidence.sizes, evidence.context), evidence.linked)

    def beyond(self, columns: np.ndarray) -> np.ndarray:
        return columns - self.basis @ (self.basis.T @ columns)

    def gains(self, candidates: np.ndarray) -> np.ndarray:
        """The sum of squares that each column would explain."""
        new = self.beyond(candidates[self.sought].astype(float))
        return ((new.T @ self.left) ** 2).sum(axis=1) / ((new**2).sum(axis=0) + 1e-6)

    def completeness(self, *extra: np.ndarray) -> float:
        columns = np.column_stack([self.known, *extra])
        fitted = np.linalg.lstsq(columns[self.sought], self.linked[self.sought], rcond=1e-8)[0]
        return r_squared(columns[self.judged] @ fitted, self.linked[self.judged])

    def proposal(self, description: str, holds: np.ndarray, index: pd.Index) -> Proposal:
        values = pd.Series(holds.astype(int), index, name=description)
        return Proposal(description, self.completeness(), self.completeness(holds), values)

    def with_concept(self, holds: np.ndarray) -> "Remainder":
        return Remainder(np.column_stack([self.known, holds]), self.linked)


def concept_design(codes: np.ndarray, sizes: np.ndarray, context: np.ndarray) -> np.ndarray:
    """An intercept, the concepts, the context, and pairs of concepts where the rows can bear them."""
    hot = one_hot(codes, sizes)
    room = hot.shape[1] ** 2 * 25 < min(len(codes), MOST_ROWS)
    pairs = [one * other for one, other in combinations(hot.T, 2)] if room else []
    return np.column_stack([np.ones(len(codes)), hot, context, *pairs])


def rule_proposals(evidence: Evidence, most: int) -> list[Proposal]:
    """Each proposal adds to the concepts and to those before it."""
    if evidence.features is None or evidence.linked is None or len(evidence.linked) < FEWEST_ROWS:
        return []
    remainder, features, found = Remainder.of(evidence), evidence.features, list[Proposal]()
    while len(found) < most and features.shape[1]:
        rule = _conjunction(remainder, features, evidence.categories)
        weighed = _weighted_sum(remainder, features.drop(columns=list(evidence.categories)))
        rule = weighed if weighed.gain > MUST_ADD * rule.gain else rule
        proposal = remainder.proposal(rule.description, rule.holds, features.index)
        if proposal.gain < SMALLEST_GAIN:
            break
        found.append(proposal)
        remainder = remainder.with_concept(rule.holds)
    return found


def _conditions(name: str, values: np.ndarray, levels: list | None) -> tuple[list[str], np.ndarray]:
    if levels is not None:
        same = values[:, None] == np.arange(len(levels))
        return [f"{name} {sign} {level}" for sign in ("is", "is not") for level in levels], np.hstack(
            [same, ~same]
        )
    known = values[np.isfinite(values)]
    places = np.quantile(known, CUTS, method="lower") if len(known) else []
    digits = 2 - int(np.floor(np.log10(known.std() + 1e-12))) if len(known) else 0
    cuts = np.unique(np.round(places, digits - 1))
    texts = [f"{name} {sign} {cut + 0:.10g}" for sign in (">", "≤") for cut in cuts] + [f"{name} is missing"]
    return texts, np.column_stack([values[:, None] > cuts, values[:, None] <= cuts, np.isnan(values)])


def _best(remainder: Remainder, texts: list[str], holds: np.ndarray) -> Rule:
    gains = remainder.gains(holds)
    best = int(np.argmax(gains > gains.max() * (1 - 1e-6)))
    return Rule(float(gains[best]), texts[best], holds[:, best])


def _conjunction(remainder: Remainder, features: pd.DataFrame, categories: dict[str, list]) -> Rule:
    def extensions(within: np.ndarray, prefix: str) -> Iterator[Rule]:
        for name, column in features.items():
            texts, holds = _conditions(str(name), column.to_numpy(), categories.get(str(name)))
            yield _best(remainder, [prefix + text for text in texts], holds & within[:, None])

    def grown(rule: Rule) -> Rule:
        for _ in range(MOST_CONDITIONS - 1):
            longer = max(extensions(rule.holds, f"{rule.description} and "), key=lambda each: each.gain)
            if longer.gain < MUST_ADD * rule.gain:
                break
            rule = longer
        return rule

    first = max(extensions(np.ones(len(features), dtype=bool), ""), key=lambda each: each.gain)
    # A condition and its opposite explain the same, but only one of them may be worth narrowing.
    for one, other in ((" > ", " ≤ "), (" is not ", " is "), (" is ", " is not ")):
        if one in first.description:
            opposite = Rule(first.gain, other.join(first.description.rsplit(one, 1)), ~first.holds)
            return max(grown(first), grown(opposite), key=lambda each: each.gain)
    return grown(first)


def _weighted_sum(remainder: Remainder, numbers: pd.DataFrame) -> Rule:
    """A concept that shows a little in several columns is caught by their sum, and by no cut of one."""
    values, chosen, left = numbers.to_numpy(), list[int](), remainder
    usable = np.isfinite(values).all(axis=0)
    values = np.where(usable, values, 0)
    best = Rule(0.0, "", np.zeros(len(values), dtype=bool))
    for _ in range(min(MOST_TERMS, usable.sum())):
        chosen.append(int(np.argmax(np.where(usable, left.gains(values), -1))))
        left, usable[chosen[-1]] = left.with_concept(values[:, chosen[-1]]), False
        slopes = np.linalg.lstsq(remainder.beyond(values[remainder.sought][:, chosen]), remainder.left)[0]
        slopes = slopes[:, np.abs(slopes[0]).argmax()]
        if len(chosen) > 1 and slopes[0]:
            weights = [float(f"{each:.2g}") for each in slopes / slopes[0]]
            terms = [
                f"{'+' if w > 0 else '-'} {abs(w):g} × {numbers.columns[at]}"
                for w, at in zip(weights, chosen, strict=True)
            ]
            total = " ".join([numbers.columns[chosen[0]], *terms[1:]])
            rule = _best(remainder, *_conditions(total, values[:, chosen] @ weights, None))
            best = rule if rule.gain > 1.02 * best.gain else best
    return best
