"""Numbers that nearly determine each other: near-copies, near-sums and, as logarithms, near-products.

When some of them are edited, the others move by their regression on those, and keep each row's own residual.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.stats import chi2

from whybox.core.features import moderate
from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints.pairs import FALSE_LINKS
from whybox.domains.table.constraints.ranges import ValueRange
from whybox.maths.magnitudes import FEWEST_ROWS, RELATIVE
from whybox.tags import stored

NEARLY = 0.1  # the share of a column's variance that others may leave unexplained; a correlation of 0.95
MOST_TERMS = 6  # the last of which must explain two thirds of what the earlier ones leave
MOST_RELATED = 500  # columns, the first; the search takes time and memory with their square
OUTLYING = 0.005  # of a column's cells, at each end; one huge row would make any two columns correlate

Codes = Mapping[str, list[float]]


@stored("near-relation")
@dataclass(frozen=True)
class NearRelation:
    columns: list[str]
    logged: bool
    means: np.ndarray
    covariance: np.ndarray
    rows: int

    def regression(self, moved: Collection[str], firm: Collection[str]) -> "Regression":
        """The `moved` columns lead, unless others that do nearly determine them. No `firm` one follows."""
        leading = [at for at, name in enumerate(self.columns) if name in moved and name in firm]
        for at in (at for at, name in enumerate(self.columns) if name in moved and name not in firm):
            leading += [at] * bool(self._left(leading)[at] > NEARLY * self.covariance[at, at])
        still = [at for at, name in enumerate(self.columns) if name in firm and at not in leading]
        evidence = self.rows * (1 - self._left(still + leading) / self._left(still))
        follows = evidence > chi2.isf(FALSE_LINKS / len(self.columns), len(leading))
        follows[leading + still] = False
        given, names = np.flatnonzero(~follows), np.array(self.columns, dtype=object)
        slopes, leaders = self._slopes(given.tolist())[:, follows], names[leading].tolist()
        intercepts = self.means[follows] - self.means[given] @ slopes
        columns = leaders, names[given].tolist(), names[follows].tolist()
        return Regression(*columns, self.logged, slopes, intercepts)

    def _slopes(self, given: list[int]) -> np.ndarray:
        return np.linalg.solve(self.covariance[np.ix_(given, given)], self.covariance[given])

    def _left(self, given: list[int]) -> np.ndarray:
        """Each column's variance that these leave."""
        variances = self.covariance.diagonal()
        explained = (self._slopes(given) * self.covariance[given]).sum(axis=0)
        return (variances - explained).clip(RELATIVE**2 * variances)


@dataclass(frozen=True)
class Regression:
    leaders: list[str]
    given: list[str]  # with the columns that owe nothing to the leaders, such as the other factor
    followers: list[str]
    logged: bool
    slopes: np.ndarray  # given × followers
    intercepts: np.ndarray

    def followed(self, old: Cells, new: Cells, ranges: Mapping[str, ValueRange], codes: Codes) -> Cells:
        """A row that had no amount to start from has no residual. Otherwise a gap or a code stays."""
        rows = np.flatnonzero(new.differs(old, self.leaders))
        start, end = old.take(rows), new.take(rows)
        before, after = (_scaled(each, self.given, codes, self.logged) for each in (start, end))
        moved, own = np.array([end.differs(start, [name]) for name in self.given]), {}
        with np.errstate(all="ignore"):
            steps = self.slopes.T @ np.where(moved, after - before, 0)
            values = _scaled(start, self.followers, codes, self.logged) + steps
            fresh = (moved & ~np.isfinite(before)).any(axis=0)
            values[:, fresh] = self.intercepts[:, None] + self.slopes.T @ after[:, fresh]
            for name, each in zip(self.followers, np.exp(values) if self.logged else values, strict=True):
                span = ranges[name]
                span = replace(span, low=np.fmin(span.low, start[name]), high=np.fmax(span.high, start[name]))
                own[name] = np.where(np.isnan(each), end[name], span.snap(each))
        return new.put(own, rows)


def find_near_relations(cells: Cells, names: list[str], codes: Codes) -> list[NearRelation]:
    """Among the amounts of these columns. Only a sum and a product may share one."""
    names = [name for name in names if cells.is_amount(name)][:MOST_RELATED]
    if len(names) < 2:
        return []
    scales = np.array([_scaled(cells, names, codes, logged) for logged in (False, True)])
    for plain, logs in scales.swapaxes(0, 1):
        known = np.sort(plain[np.isfinite(plain)])
        cut = int(np.ceil(OUTLYING * len(known)))
        low, high = known[[cut, -1 - cut]] if len(known) > FEWEST_ROWS else (np.inf, np.inf)
        plain[(plain < low) | (plain > high)] = np.nan
        logs[np.isnan(plain) | np.isinf(logs) | (low < 0)] = np.nan
    left, joined = map(np.array, zip(*map(_explained, scales), strict=True))
    found = []
    for members, logged in _related(left, joined):
        logged *= np.isfinite(scales[1, members]).any(axis=1).all()
        values = scales[logged, members]
        values = values[:, np.isfinite(values).all(axis=0)]
        if values.shape[1] >= FEWEST_ROWS + len(members) and np.ptp(values, axis=1).all():
            covariance = np.cov(values) * (1 + RELATIVE**2 * np.eye(len(members)))  # for exact copies
            own = [names[at] for at in members]
            found.append(NearRelation(own, bool(logged), values.mean(axis=1), covariance, values.shape[1]))
    return found


def _related(left: np.ndarray, joined: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
    """Columns that are joined, and their better scale. They are parted if each scale is needed by some."""

    def components(links: np.ndarray) -> list[np.ndarray]:
        count, groups = connected_components(links)
        return [own for group in range(count) if len(own := np.flatnonzero(groups == group)) > 1]

    each, needs = np.arange(left.shape[1]), 3 * left < left[::-1]
    for members in components(joined[left.argmin(axis=0), each]):
        if not needs[:, members].any(axis=1).all():
            yield members, int(np.log(left[:, members]).sum(axis=1).argmin())
            continue
        for logged in (0, 1):
            own = np.isin(each, members) & (needs[1] == logged)
            yield from ((found, logged) for found in components(joined[logged] & own[:, None]))


def _explained(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By forward selection, the share of each column's variance that a few others leave; and those others."""
    known, each = np.isfinite(values) * 1.0, np.arange(len(values))
    means = np.nansum(values, axis=1, keepdims=True) / known.sum(axis=1, keepdims=True).clip(1)
    z = np.nan_to_num(values - means)
    squares = z**2 @ known.T
    with np.errstate(all="ignore"):
        r = np.nan_to_num(z @ z.T / np.sqrt(squares * squares.T)) * (known @ known.T >= FEWEST_ROWS)
    # Gram and Schmidt's method, for all columns at once: a row of each matrix is one column's selection.
    cross, left, basis = r.copy(), np.ones_like(r), np.zeros((0, *r.shape))
    chosen, joined, least = np.eye(len(r), dtype=bool), r**2 > 1 - NEARLY, np.ones(len(r))
    for _ in range(min(MOST_TERMS, len(r) - 1)):
        best = np.where(chosen, -1, cross**2 / left).argmax(axis=1)
        earlier = np.einsum("kt,ktj->tj", basis[:, each, best], basis)
        step = ((r[best] - earlier) / np.sqrt(left[each, best, None])).clip(-1, 1)
        before, basis, chosen[each, best] = left.diagonal(), np.concatenate([basis, step[None]]), True
        cross, left = cross - step.diagonal()[:, None] * step, (left - step**2).clip(RELATIVE)
        # Each correlation is of its own rows, so together they may promise what no rows keep.
        for at in np.flatnonzero(left.diagonal() < np.minimum(NEARLY, before / 3)).tolist():
            terms = np.flatnonzero(chosen[at])
            share, explains = _partial(values[terms], int(terms.searchsorted(at)))
            if share < NEARLY and explains[terms.searchsorted(best[at])] > 2 / 3:
                joined[at, terms[explains > NEARLY]], least[at] = True, share
    return least, joined


def _partial(values: np.ndarray, target: int) -> tuple[float, np.ndarray]:
    """In the rows without a gap: the share of its variance left, and its squared partial correlations."""
    values = values[:, np.isfinite(values).all(axis=0)]
    if values.shape[1] < FEWEST_ROWS + len(values) or not np.ptp(values, axis=1).all():
        return 1.0, np.zeros(len(values))
    precision = np.linalg.inv(np.corrcoef(values) + RELATIVE**2 * np.eye(len(values)))
    own = precision[target, target]
    return 1 / own, precision[target] ** 2 / (own * precision.diagonal())


def _scaled(cells: Cells, names: list[str], codes: Codes, logged: bool) -> np.ndarray:
    """Columns × rows, with NaN for what is no amount."""
    values = moderate(np.array([cells[name] for name in names]))
    for at in (at for at, name in enumerate(names) if name in codes):
        values[at, np.isin(values[at], codes[names[at]])] = np.nan
    with np.errstate(all="ignore"):
        return np.log(values) if logged else values
