"""The short rule over a table's columns that would add most to the concepts' completeness."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from whybox.checks.remainder import Remainder
from whybox.core.features import moderate
from whybox.domains.table.cells import FEWEST_NAMED, Cells
from whybox.domains.table.mining.columns import column_of
from whybox.domains.table.mining.search import Binned, Search
from whybox.domains.table.mining.wording import WORDS
from whybox.domains.table.rules.language import Expression
from whybox.results import Evidence, Proposal

FEWEST_ROWS = 100
MOST_TERMS = 4
MUST_ADD = 1.05  # the factor by which a longer or less readable rule must raise the gain
SMALLEST_GAIN = 0.02
EM_ROUNDS = 60
APART = 2.8  # standard deviations; EM splits a single bell curve into parts that are closer than this
GROUP_KEEPS = 0.3  # the share of the best rule's gain that a group's rule must have
SIGNS = WORDS | {">": ">", ">=": "≥", "<": "<", "<=": "≤", "isna": "is missing"}


@dataclass(frozen=True)
class Rule:
    gain: float
    description: str
    holds: np.ndarray


def rule_proposals(evidence: Evidence, most: int) -> list[Proposal]:
    """Each proposal adds to the concepts and to those before it."""
    if evidence.features is None or evidence.linked is None or len(evidence.linked) < FEWEST_ROWS:
        return []
    remainder, features, found = Remainder.of(evidence), evidence.features, list[Proposal]()
    while len(found) < most and features.shape[1]:
        rule = _rule(remainder, features, evidence.categories)
        group = _group(remainder, features.drop(columns=list(evidence.categories)), rule.holds)
        if group is not None:
            named = _rule(Remainder(np.ones((len(group), 1)), group[:, None]), features, evidence.categories)
            rule = named if remainder.gains(named.holds[:, None])[0] > GROUP_KEEPS * rule.gain else rule
        proposal = remainder.proposal(rule.description, rule.holds, features.index)
        if proposal.gain < SMALLEST_GAIN:
            break
        found.append(proposal)
        remainder = remainder.with_concept(rule.holds)
    return found


def _rule(remainder: Remainder, features: pd.DataFrame, categories: dict[str, list]) -> Rule:
    plain = _short(remainder, _labelled(features, categories))
    weighed = _weighted_sum(remainder, features.drop(columns=list(categories)))
    return weighed if weighed.gain > MUST_ADD * plain.gain else plain


def _group(remainder: Remainder, numbers: pd.DataFrame, start: np.ndarray) -> np.ndarray | None:
    """Each row's chance of being in a group that stands apart in the features, if EM from `start` finds one.

    The rule that explains most tends to blend several causes. A group near it is likelier to be one concept.
    """
    values = numbers.loc[:, np.isfinite(numbers).all() & (numbers.nunique() > 20)].to_numpy()
    if not 1 < values.shape[1] < len(remainder.sought) / 10:
        return None
    values, rows, chance = (values - values.mean(axis=0)) / values.std(axis=0), remainder.sought, start * 1.0
    known, inverse = remainder.known, np.linalg.pinv(remainder.known[rows])
    for _ in range(EM_ROUNDS):
        prior, left = known @ (inverse @ chance[rows]), remainder.beyond(values[rows])
        unknown = np.sum(chance[rows] * (1 - chance[rows])) + np.sum((chance - prior)[rows] ** 2) + 1e-9
        shift = left.T @ chance[rows] / unknown
        spread = (left.T @ left - unknown * np.outer(shift, shift)) / len(rows) + 1e-3 * np.eye(len(shift))
        axis = np.linalg.solve(spread, shift)
        along = values @ axis
        along += (prior - 0.5) * (shift @ axis) - known @ (inverse @ along[rows])
        chance = expit(logit(prior.clip(0.02, 0.98)) + along)
    return chance if shift @ axis > APART**2 and 0.02 < chance.mean() < 0.98 else None


def _short(remainder: Remainder, table: pd.DataFrame, longer: float = MUST_ADD) -> Rule:
    """Of a rule and its opposite, the conjunction; or of one condition, the side that raises the score."""
    cells = Cells.of(table)
    sought = cells.take(remainder.sought)
    columns = [column for name in table if (column := column_of(sought, name))]
    if not columns:
        return Rule(0.0, "", np.zeros(len(table), dtype=bool))
    found = Search(Binned(columns, sought), remainder.left, remainder.basis, longer).best()
    conditions, join = [part.condition for part in found.parts], found.rule.join
    holds, lacks = (Expression(each.text).holds(cells) for each in (found.rule, found.rule.opposite))
    lowers = len(conditions) == 1 and remainder.left[:, -1] @ holds[remainder.sought] < 0
    if (lowers or join == "or") and (holds != lacks).all():
        conditions, join, holds = [each.opposite for each in conditions], "and", lacks
    words = (" ".join([c.column, SIGNS.get(c.test, c.test), c.listed]).strip() for c in conditions)
    return Rule(float(remainder.gains(holds[:, None])[0]), f" {join} ".join(words), holds)


def _labelled(features: pd.DataFrame, categories: dict[str, list]) -> pd.DataFrame:
    """With each category in place of its code, but for those that are too rare to be named."""
    names = {
        n: features[n].map({-1: "rare", **dict(enumerate(map(str, each)))}) for n, each in categories.items()
    }
    rare = {name: each.map(each.value_counts()) < FEWEST_NAMED for name, each in names.items()}
    return features.assign(**{name: each.mask(rare[name], "rare") for name, each in names.items()})


def _weighted_sum(remainder: Remainder, numbers: pd.DataFrame) -> Rule:
    """A concept that shows a little in several columns is caught by their sum, and by no cut of one."""
    values, chosen, left = numbers.to_numpy(), list[int](), remainder
    usable = np.isfinite(moderate(values)).all(axis=0)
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
            rule = _short(remainder, pd.DataFrame({total: values[:, chosen] @ weights}), np.inf)
            best = rule if rule.gain > 1.02 * best.gain else best
    return best
