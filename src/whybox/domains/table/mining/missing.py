"""Rules over a table's columns that would add to what some concepts explain of the score."""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.linear_model import orthogonal_mp

from whybox.core.features import moderate
from whybox.core.parsing import quoted
from whybox.domains.table.cells import Cells, labels_of
from whybox.domains.table.rules.binning import Binned, column_of
from whybox.domains.table.rules.language import Expression
from whybox.domains.table.rules.search import Search
from whybox.maths.remainder import Remainder

MOST_TERMS = 4
MUST_ADD = 1.05  # the factor by which a longer or less readable rule must raise the gain
EM_ROUNDS = 60
APART = 2.8  # standard deviations; EM splits a single bell curve into parts that are closer than this


def missing_rules(remainder: Remainder, frame: pd.DataFrame) -> list[str]:
    """The rule that explains most. It may blend several causes, so that of a cluster near it comes first."""
    cells = Cells.of(frame)
    numbers = pd.DataFrame(
        {n: moderate(cells[n]) for n in labels_of(frame) if cells.kind(n).name == "number"}
    )
    numbers = numbers.loc[:, numbers.notna().all() & (numbers.nunique() > 1)]

    def best(remainder: Remainder) -> list[str]:
        rules = [*_short_rule(remainder, frame, MUST_ADD), *_cut_of_sum(remainder, numbers)]
        gains = [remainder.gains(Expression(each).holds(cells)[:, None])[0] for each in rules]
        return rules[1:] if len(rules) > 1 and gains[1] > MUST_ADD * gains[0] else rules[:1]

    if not (found := best(remainder)):
        return []
    chance = _cluster(remainder, numbers, Expression(found[0]).holds(cells))
    return found if chance is None else best(Remainder(np.ones((len(frame), 1)), chance[:, None])) + found


def _short_rule(remainder: Remainder, frame: pd.DataFrame, longer: float) -> list[str]:
    cells = Cells.of(frame).take(remainder.sought)
    if not (columns := [column_of(cells, name, remainder.left) for name in cells.plain]):
        return []
    return [Search(Binned(columns), remainder.left, remainder.basis, longer).best().rule.text]


def _cut_of_sum(remainder: Remainder, numbers: pd.DataFrame) -> list[str]:
    """A concept that shows a little in several columns is caught by their sum, and by no cut of one."""
    if numbers.shape[1] < 2 or np.allclose(remainder.left, 0):
        return []
    values, left = remainder.beyond(numbers.to_numpy()[remainder.sought]), remainder.left
    norms = np.linalg.norm(values, axis=0).clip(1e-6)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # that fewer terms were enough
        slopes = orthogonal_mp(
            values / norms, left[:, left.var(axis=0).argmax()], n_nonzero_coefs=min(MOST_TERMS, len(norms))
        )
    terms, weights = np.argsort(-np.abs(slopes))[: np.count_nonzero(slopes)], slopes / norms
    if len(terms) < 2:
        return []
    rest = (f"{weights[at] / weights[terms[0]]:+.2g} * {quoted(numbers.columns[at])}" for at in terms[1:])
    total = quoted(numbers.columns[terms[0]]) + "".join(f" {each[0]} {each[1:]}" for each in rest)
    summed = pd.DataFrame({"total": Expression(total).numbers(Cells.of(numbers))})
    return [each.replace("total", total) for each in _short_rule(remainder, summed, np.inf)]


def _cluster(remainder: Remainder, numbers: pd.DataFrame, start: np.ndarray) -> np.ndarray | None:
    """Each row's chance of being in a cluster that stands apart, if EM from `start` finds one.

    It is a mixture of two Gaussians whose weights and means also depend on the known concepts.
    """
    values = numbers.loc[:, numbers.nunique() > 20].to_numpy()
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
