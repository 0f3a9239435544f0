"""Rules over a table's columns that would add to what some concepts explain of the score."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from whybox.core.features import moderate
from whybox.core.parsing import quoted
from whybox.domains.table.cells import Cells, labels_of
from whybox.domains.table.rules.binning import Binned, column_of
from whybox.domains.table.rules.language import Expression
from whybox.domains.table.rules.search import Search
from whybox.maths.remainder import Remainder

LONGER = 1.25  # the factor by which each further condition must raise a rule's gain
MOST_TERMS = 4
EM_ROUNDS = 60
APART = 2.8  # standard deviations; EM splits a single bell curve into parts that are closer than this


def missing_rules(remainder: Remainder, frame: pd.DataFrame) -> pd.DataFrame:
    """Where each holds. The best rule may blend causes, so that of a cluster near it comes first."""
    cells = Cells.of(frame)
    numeric = [name for name in labels_of(frame) if cells.kind(name).name == "number"]
    numbers = pd.DataFrame({name: moderate(cells[name]) for name in numeric}).dropna(axis=1)

    def ranked(remainder: Remainder) -> pd.DataFrame:
        rules = _short_rule(remainder, frame, LONGER) | _cut_of_sum(remainder, numbers)
        return remainder.ranked(pd.DataFrame(rules, frame.index, dtype=int), LONGER)  # a sum reads worse

    found = ranked(remainder)
    if found.empty or (chance := _cluster(remainder, numbers, remainder.ranked(found).values[:, 0])) is None:
        return found
    named = ranked(Remainder(np.ones((len(frame), 1)), chance[:, None]))
    return pd.concat([named.iloc[:, :1], found], axis=1)


def _short_rule(remainder: Remainder, frame: pd.DataFrame, longer: float) -> dict[str, np.ndarray]:
    cells = Cells.of(frame).take(remainder.sought)
    if not (columns := [column_of(cells, name, remainder.left) for name in cells.plain]):
        return {}
    text = Search(Binned(columns), remainder.left, remainder.basis, longer).best().rule.text
    return {text: Expression(text).holds(Cells.of(frame))}


def _cut_of_sum(remainder: Remainder, numbers: pd.DataFrame) -> dict[str, np.ndarray]:
    """A concept that shows a little in several columns is caught by their sum, and by no cut of one."""
    values, terms, left = numbers.to_numpy(), list[int](), remainder
    while len(terms) < MOST_TERMS and (gains := left.gains(values)).max(initial=0) > 1e-6:
        terms.append(int(gains.argmax()))
        left = left.with_concept(values[:, terms[-1]])
    if len(terms) < 2:
        return {}
    slopes = np.linalg.lstsq(remainder.beyond(values[remainder.sought][:, terms]), remainder.left)[0]
    weights, names = slopes[:, np.abs(slopes[0]).argmax()], [quoted(numbers.columns[at]) for at in terms]
    rest = (f" + {each / weights[0]:.2g} * {name}" for each, name in zip(weights[1:], names[1:], strict=True))
    total = names[0] + "".join(each.replace("+ -", "- ", 1) for each in rest)
    summed = pd.DataFrame({"total": Expression(total).numbers(Cells.of(numbers))})
    return {text.replace("total", total): e for text, e in _short_rule(remainder, summed, np.inf).items()}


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
