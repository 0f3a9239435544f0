"""Finding the columns that are sums, products or ratios of others, or one column on another scale.

A regression, on the values or on their logarithms, proposes a formula. It is kept if every row meets it.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from whybox.core.features import moderate
from whybox.core.parsing import FUNCTIONS, quoted
from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints.formulas import Formula
from whybox.maths.magnitudes import FEWEST_NAMED, TRIALS

UNEXPLAINED = 0.05  # the share of a column's variance that its rounding may account for
CURVES = ("log", "log1p", "log10", "sqrt")


def find_formulas(cells: Cells, names: list[str], known: list[Formula]) -> list[Formula]:
    """Formulas for numeric columns among `names`, other than the `known` ones and their sources."""
    probe = cells.sample()
    derived, sources = {each.column for each in known}, {name for each in known for name in each.columns}
    names = [name for name in names if name not in derived and len(np.unique(probe[name])) > 1]
    values = moderate(np.array([probe[name] for name in names]))
    with np.errstate(all="ignore"):
        scales = np.array([values, np.log(np.abs(values))])
    free, found = np.ones(len(names), dtype=bool), []

    def formula(target: int, among: np.ndarray) -> Formula | None:
        if names[target] in sources or len(np.unique(values[target])) < 4:
            return None
        others = np.flatnonzero(among & (np.arange(len(names)) != target))
        for text in _proposals(target, others, scales, names):
            if all(_fits(fitted := Formula.of(names[target], text, rows), rows) for rows in (probe, cells)):
                return fitted
        return None

    for target in reversed(range(len(names))):
        if free[target] and (first := formula(target, free)):
            members = np.isin(names, first.columns)
            turned = [formula(at, members) for at in np.flatnonzero(members).tolist() if at != target]
            found.append(max(filter(None, [first, *turned]), key=lambda each: _directness(each, probe)))
            free[names.index(found[-1].column)] = False
    return found[::-1]


def _fits(formula: Formula, cells: Cells) -> bool:
    held = cells[formula.column]
    coarse = formula.decimals is not None and np.nanstd(moderate(held)) < 2 * formula.tolerance
    return not coarse and bool(formula.holds(cells).all())


def _directness(formula: Formula, cells: Cells) -> tuple[float, bool, bool]:
    """Any column of a relation follows from the rest, but the computed one does so to the last bit."""
    held = cells[formula.column]
    same = (formula.compute(cells).astype(held.dtype) == held)[np.isfinite(held)].mean()
    return round(float(same), 2), formula.decimals is None, bool(re.search(r"(?i)total|sum", formula.column))


def _proposals(target: int, others: np.ndarray, scales: np.ndarray, names: list[str]) -> Iterator[str]:
    values, logs = scales
    if fit := _regression(logs, target, others):
        yield from _products([quoted(names[at]) for at in fit[0]], fit[1], values[fit[0]], values[target])
    if fit := _regression(values, target, others):
        yield from _sums([quoted(names[at]) for at in fit[0]], *fit[1:])
    rows = np.flatnonzero(np.isfinite(values[target]))[:TRIALS]
    held, given = values[target, rows], values[np.ix_(others, rows)]
    for curve in CURVES:
        with np.errstate(all="ignore"):
            near = (np.abs(FUNCTIONS[curve](given) - held) < 0.3 * held.std()).mean(axis=1) > 0.95
        yield from (f"{curve}({quoted(names[at])})" for at in others[near])


def _regression(values: np.ndarray, target: int, others: np.ndarray) -> tuple[Any, Any, float] | None:
    """The few columns that all but determine the target, with their weights and the intercept."""
    # Where a computed column has a value its sources have one too, which leaves few candidates with gaps.
    rows = np.flatnonzero(np.isfinite(values[target]))[: TRIALS + len(others)]
    known = np.isfinite(values[np.ix_(others, rows)])
    usable = known.sum(axis=1) >= 0.9 * len(rows)
    others, rows = others[usable], rows[known[usable].all(axis=0)]
    if len(rows) < len(others) + FEWEST_NAMED:  # with fewer, a formula may fit by chance
        return None
    x, y = values[np.ix_(others, rows)], values[target, rows]
    varied = np.ptp(x, axis=1) > 0
    if not varied.any() or not np.ptp(y):
        return None
    others, x = others[varied], x[varied]
    centred = (each - each.mean(axis=-1, keepdims=True) for each in (x, y))
    kept, weights = _eliminate(*(each / np.linalg.norm(each, axis=-1, keepdims=True) for each in centred))
    weights = weights * y.std() / x[kept].std(axis=1)
    return (others[kept], weights, float(y.mean() - weights @ x[kept].mean(axis=1))) if len(kept) else None


def _eliminate(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Backward elimination, latest column first, of all that the fit does not miss: the rest, and weights."""
    gram, sums, kept = x @ x.T + 1e-11 * np.eye(len(x)), x @ y, np.arange(len(x))

    def fitted(among: np.ndarray) -> tuple[np.ndarray, float]:
        weights = np.linalg.solve(gram[np.ix_(among, among)], sums[among])
        return weights, np.sum((y - weights @ x[among]) ** 2)

    while len(kept):
        weights, residual = fitted(kept)
        if residual > UNEXPLAINED:
            break
        missed = weights**2 / np.linalg.inv(gram[np.ix_(kept, kept)]).diagonal()
        if not len(spare := np.flatnonzero(missed < 0.5 * residual + 1e-9)):
            return kept, np.linalg.lstsq(x[kept].T, y)[0]
        spare = spare[len(spare) // 2 :]  # many go at once, unless they stood in for each other
        while len(spare) > 1 and fitted(np.delete(kept, spare))[1] > 2 * residual + 1e-9:
            spare = spare[len(spare) // 2 :]
        kept = np.delete(kept, spare)
    return kept[:0], sums[:0]


def _sums(terms: list[str], weights: np.ndarray, intercept: float) -> Iterator[str]:
    order = np.argsort(weights < 0, kind="stable")
    for digits in (1, 2, 3, 4, 6, 10):
        text = " + ".join(f"{weights[at]:.{digits}g} * {terms[at]}" for at in order)
        for constant in ("", f" + {intercept:.{digits}g}", f" + {intercept:.{digits + 3}g}"):
            yield re.sub(r"(^-?| [+-] )1 \* ", r"\1", (text + constant).replace(" + -", " - "))


def _products(terms: list[str], powers: np.ndarray, sources: np.ndarray, held: np.ndarray) -> Iterator[str]:
    whole = powers.round().astype(int)
    if np.abs(powers - whole).max() > 0.2 or not whole.any():
        return
    factors = np.array([f"{e} ** {abs(n)}".removesuffix(" ** 1") for e, n in zip(terms, whole, strict=True)])
    yield (text := " / ".join([" * ".join(factors[whole > 0]) or "1", *factors[whole < 0]]))
    with np.errstate(all="ignore"):
        ratios = held / np.prod(sources ** whole[:, None], axis=0)
    scale = np.median(ratios[np.isfinite(ratios) & (ratios != 0)])
    for digits in (1, 2, 3, 4, 6, 10):
        yield f"{float(f'{scale:.{digits}g}'):.10g} * {text}"
        yield f"{text} / {float(f'{1 / scale:.{digits}g}'):.10g}"
