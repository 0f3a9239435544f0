"""Find the short rule that reproduces a yes-or-no label on every labelled row."""

import ast
from heapq import nlargest

import numpy as np
import pandas as pd
from scipy.stats import entropy

from whybox.core.features import moderate
from whybox.core.parsing import parse, quoted
from whybox.domains.table.cells import Cells, scattered
from whybox.domains.table.rules.binning import Binned, Column, column_of, cut_column, round_cuts
from whybox.domains.table.rules.conditions import MOST_CONDITIONS, MOST_SEARCHED
from whybox.domains.table.rules.language import Expression
from whybox.domains.table.rules.search import Search
from whybox.maths.magnitudes import SAMPLE, TRIALS

NATS = 20  # of information that the labels must hold, and as many again for each column that a rule names
# A cut through a column with one mode explains at most 3/4 of its variance. A label that explains more has
# split the column in two clusters.
CLUSTERED = 0.76
PAIRINGS = {"/": np.divide, "-": np.subtract, "+": np.add, "*": np.multiply}


def short_rule(frame: pd.DataFrame, labels: np.ndarray) -> str | None:
    """The rule's text, or None. `labels` has 1, 0, or -1 where a row has no label."""
    rows = np.flatnonzero(labels >= 0)
    cells, has = Cells.of(frame).take(rows), labels[rows] == 1
    affordable = len(has) * entropy(np.bincount(has)) / NATS - 1
    amounts = [name for name in cells.plain if cells.kind(name).name == "number" and cells.is_amount(name)]
    # A label that shifts several columns is no rule, whose edit would move only enough to cross its cut.
    if not affordable >= 1 or sum(_clustered(cells[name], has) for name in amounts) > 1:
        return None
    texts = filter(None, (_exact_rule(cells, amounts, has == value, value) for value in (True, False)))
    named = {text: sum(isinstance(node, ast.Name) for node in ast.walk(parse(text))) for text in texts}
    return min((text for text in named if named[text] <= affordable), key=named.__getitem__, default=None)


def _clustered(values: np.ndarray, has: np.ndarray) -> bool:
    """Whether a continuous column has a cluster for each value of the label."""
    known = np.isfinite(moderate(values))
    values, has = values[known], has[known]
    continuous = min(len(np.unique(values[side])) - side.sum() / 2 for side in (has, ~has)) > 1
    return bool(continuous and np.corrcoef(values, has)[0, 1] ** 2 > CLUSTERED)


def _exact_rule(cells: Cells, amounts: list[str], inside: np.ndarray, value: bool) -> str | None:
    """The rule that just the rows `inside` meet; or unless `value`, its negation.

    It is sought on a sample, which grows by the rows that the rule gets wrong.
    """
    order = scattered(cells.size, cells.size)
    at = np.r_[order[inside[order]][:TRIALS], order[~inside[order]][:TRIALS]]
    while terms := _telling_terms(cells.take(at), amounts, inside[at]):
        rows = Binned([_bounded(cells.take(at), term, inside[at]) for term in terms])
        # Among exact rules only, a column wins over a formula, and a round figure over another.
        rows.costs = 1e-7 * (rows.costs + ~np.isin(terms, cells.plain)[rows.column])
        found = Search(rows, inside[at, None] * 1.0, np.full((len(at), 1), len(at) ** -0.5), 1.0, 1e-6).best()
        rule = found.rule if found.holds(rows)[inside[at]].all() else found.rule.opposite
        texts = [rule.text] if value else [rule.opposite.text, f"not ({rule.text})"]
        for formula in set(terms).difference(cells.labels):
            name = quoted(formula)
            texts = [text.replace(f"{name}.", f"({formula}).").replace(name, formula) for text in texts]
        for text in texts:
            if not (wrong := Expression(text).holds(cells) != (inside == value)).any():
                return text
        if wrong[at].any():
            break
        at = np.r_[at, order[wrong[order]][:SAMPLE]]
    return None


def _telling_terms(cells: Cells, amounts: list[str], inside: np.ndarray) -> list[str]:
    """The columns, and formulas of two, whose range among the rows `inside` leaves out most other rows.

    There are none if no few of them could leave out all, which is how most labels are ruled out.
    """

    def left_out(values: np.ndarray) -> np.ndarray:
        own, others = values[:, inside], values[:, ~inside]
        return (others < own.min(axis=1)[:, None]) | (others > own.max(axis=1)[:, None]) | np.isnan(others)

    values = np.array([cells[name] for name in amounts]).reshape(-1, cells.size)
    alone, pairs = left_out(values), dict[str, float]()
    shares = dict(zip(amounts, alone.mean(axis=1), strict=True))
    for name in (each for each in cells.plain if each not in amounts and cells.kind(each).name != "date"):
        shares[name] = np.isin(cells.codes([name])[~inside], cells.codes([name])[inside], invert=True).mean()
    for sign, pairing in PAIRINGS.items() if len(amounts) <= MOST_SEARCHED else ():
        a, b = np.nonzero(np.triu(apart := ~np.eye(len(amounts), dtype=bool)) | (apart & (sign == "/")))
        with np.errstate(all="ignore"):
            added = (left_out(pairing(values[a], values[b])) & ~alone[a] & ~alone[b]).mean(axis=1)
        for at in np.flatnonzero(added):
            pairs[f"{quoted(amounts[a[at]])} {sign} {quoted(amounts[b[at]])}"] = added[at]
    if sum(nlargest(MOST_CONDITIONS, shares.values())) + sum(nlargest(MOST_CONDITIONS, pairs.values())) < 1:
        return []
    return [term for each in (shares, pairs) for term in nlargest(MOST_SEARCHED, each, each.__getitem__)]


def _bounded(cells: Cells, term: str, inside: np.ndarray) -> Column:
    """A term with cuts just beyond its range among the rows `inside`, at several distances."""
    if term in cells.labels and not cells.is_amount(term):
        return column_of(cells, term, inside[:, None] * 1.0)
    values = cells[term] if term in cells.labels else Expression(term).numbers(cells)
    low, high, steps = values[inside].min(), values[inside].max(), 2 ** np.arange(cells.size.bit_length()) - 1
    below, above = np.sort(values[values < low])[::-1], np.sort(values[values > high])
    ranges = [(each, low) for each in (low, *below[steps[steps < len(below)]])]
    ranges += [(high, each) for each in (high, *above[steps[steps < len(above)]])]
    # A cut's own number is left out, unless a row inside has it.
    cuts = [e for e in round_cuts(ranges) if e[1] in (low, high) or (e[2] == ">") == (e[1] < low)]
    return cut_column(term, values, cuts)
