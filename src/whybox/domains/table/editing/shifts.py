"""How a table's features move with the concepts: x′ = x + E[x | c′] − E[x | c], where x depends on c."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from whybox.core.features import Feature, Features
from whybox.domains.table.cells import Cells
from whybox.domains.table.rows import Rows
from whybox.maths.additive import Additive, Sample, design
from whybox.maths.gumbel import draw, same_rank, transition
from whybox.maths.hashing import uniform
from whybox.maths.logits import fit_logits
from whybox.maths.softmax import softmax
from whybox.supervised.labels import Labels
from whybox.tags import stored

SIGNIFICANCE = 3e-4  # a table of 50 features and 10 concepts then has a false link in one fit of seven
SMALLEST_SHIFT = 0.05  # standard deviations; with enough rows everything is significant


@stored("redraw")
@dataclass(frozen=True)
class Redraw:
    """A feature with few values, which changes as a concept does: by abduction."""

    feature: int
    logits: Additive


@stored("shifts")
@dataclass(frozen=True)
class Shifts:
    depends: np.ndarray  # concepts × features
    means: np.ndarray  # concepts × values × features, in each feature's own units or on its log scale
    redraws: list[Redraw]
    context: list[int]  # features

    def moved(
        self, labels: Labels, rows: Rows, cells: Cells, current: np.ndarray, wanted: np.ndarray
    ) -> dict[str, np.ndarray]:
        """The columns of `cells` that change: those that are shifted, and those that are concepts."""
        table, old, columns = labels.encoding.features, rows.values, {}
        context = table.covariates(self.context, table.design(old)) if self.context else old[:, :0]
        new = self.apply(table, old, current, wanted, context, rows.keys)
        for each in labels.columns:
            asked = wanted[:, each.concept] != current[:, each.concept]
            new[asked, each.feature] = each.cells[wanted[asked, each.concept]]
        changed = (new != old) & ~np.isnan(new)
        for at in np.flatnonzero(changed.any(axis=0)).tolist():
            name, feature, values = str(table.name(at)), table.features[at], new[changed[:, at], at]
            if feature.kind == "category":
                values = np.array(feature.levels, dtype=object)[values.astype(int)]
            columns[name] = cells.put({name: values}, changed[:, at])[name]
        return columns

    def apply(
        self,
        table: Features,
        values: np.ndarray,
        old: np.ndarray,
        new: np.ndarray,
        context: np.ndarray,
        keys: np.ndarray,
    ) -> np.ndarray:
        """Return `values` moved from the concepts `old` to `new`. `keys` hold each row's own noise."""
        changed, edited = old != new, values.copy()
        kind, logged = table.trait("kind"), table.trait("logged")
        moving = self.depends & changed.any(axis=0)[:, None] & np.isin(kind, ("number", "integer"))
        for at in np.flatnonzero(moving.any(axis=0)).tolist():
            own = np.flatnonzero(moving[:, at])
            step = (self.means[own, new[:, own], at] - self.means[own, old[:, own], at]).sum(axis=1)
            rows = np.flatnonzero(step)
            start, feature = values[rows, at], table.features[at]
            end = np.sinh(np.arcsinh(start) + step[rows]) if logged[at] else start + step[rows]
            if feature.kind == "integer":
                end = np.floor(end + uniform(keys[rows], at))  # rounding by chance keeps small shifts alive
            edited[rows, at] = end.clip(np.minimum(feature.low, start), np.maximum(feature.high, start))
        for redraw in self.redraws:
            at = redraw.feature
            seen = level_codes(table.features[at], values[:, at])
            rows = np.flatnonzero(changed[:, self.depends[:, at]].any(axis=1) & (seen >= 0))
            p, q = (softmax(redraw.logits(codes[rows], context[rows])) for codes in (old, new))
            noise = uniform(keys[rows], at)
            if kind[at] == "category":
                edited[rows, at] = draw(transition(p, q, seen[rows])[:, 0], noise)
            else:
                levels = np.array(table.features[at].levels)
                edited[rows, at] = levels[same_rank(p[:, 0], q[:, 0], seen[rows], noise)]
        return edited


def level_codes(feature: Feature, values: np.ndarray) -> np.ndarray:
    """Return positions among the feature's levels, and -1 for a missing or unseen value."""
    levels = np.arange(len(feature.levels)) if feature.kind == "category" else feature.levels
    return pd.Index(levels, dtype=float).get_indexer(values)


def fit_shifts(
    table: Features,
    values: np.ndarray,
    sample: Sample,
    sizes: np.ndarray,
    free: np.ndarray,
    evidence: np.ndarray,
    context: list[int],
) -> Shifts:
    """Regress each `free` feature on the concepts that it depends on.

    `evidence` is, for each concept, the share of the information that real labels give. Filled-in labels
    repeat their classifier's chance findings, so they must not count toward significance.
    """
    columns, scaled = design([[], *([k] for k in range(len(sizes)))], sizes, sample), table.scaled(values)
    owner = np.r_[-1, np.repeat(np.arange(len(sizes)), sizes - 1), np.full(sample.context.shape[1], -1)]
    weights = sample.weights * sample.weights.sum() / np.sum(sample.weights**2)  # sum to the effective rows
    weighted = columns * weights[:, None]
    whole = weighted.T @ columns + 1e-6 * np.eye(len(owner))
    depends = np.zeros((len(sizes), len(free)), dtype=bool)
    means, redraws = np.zeros((len(sizes), sizes.max(), len(free))), []
    for at in np.flatnonzero(free).tolist():
        feature = table.features[at]
        seen = level_codes(feature, values[sample.rows, at]) if feature.levels else None
        target = scaled[sample.rows, at][:, None]
        known = ~np.isnan(target[:, 0]) if seen is None else seen >= 0
        if feature.kind == "category":
            target = np.eye(len(feature.levels))[seen] * 2
        target = np.where(known[:, None], target, 0)
        gram, sums = whole - weighted[~known].T @ columns[~known], weighted.T @ target
        depends[:, at] = _dependence(gram, sums, weights @ target**2, owner, evidence)
        parents = np.flatnonzero(depends[:, at]).tolist()
        if parents and seen is not None:
            logits = fit_logits(parents, sizes, [sample[known]], [seen[known]], len(feature.levels))
            redraws.append(Redraw(at, logits))
        elif parents:
            used = np.isin(owner, [-1, *parents])
            fitted = np.linalg.solve(gram[np.ix_(used, used)], sums[used, 0]) * feature.spread
            for k in parents:
                means[k, 1 : sizes[k], at] = fitted[owner[used] == k]
    return Shifts(depends, means, redraws, context)


def _dependence(
    gram: np.ndarray, sums: np.ndarray, squares: np.ndarray, owner: np.ndarray, evidence: np.ndarray
) -> np.ndarray:
    """Select concepts by backward elimination with Wald's test, which keeps one of two that go together."""
    kept = evidence > 0
    count = gram[0, 0]
    while kept.any() and count > 2 * len(owner):
        used = np.isin(owner, [-1, *np.flatnonzero(kept)]) | np.isin(owner, np.flatnonzero(evidence == 0))
        inverse = np.linalg.inv(gram[np.ix_(used, used)])
        fitted = inverse @ sums[used]
        variance = np.maximum(squares - (fitted * sums[used]).sum(axis=0), 1e-9) / (count - used.sum())
        chances = np.zeros(len(kept))
        for k in np.flatnonzero(kept):
            own = owner[used] == k
            wald = (fitted[own] * np.linalg.solve(inverse[np.ix_(own, own)], fitted[own])).sum(axis=0)
            large = own.any() and np.abs(fitted[own]).max() > SMALLEST_SHIFT
            chances[k] = chdtrc(own.sum(), np.max(wald / variance) * evidence[k]) * len(wald) if large else 2
        if chances.max() < SIGNIFICANCE:
            return kept
        kept &= chances < chances.max()
    return np.zeros_like(kept)
