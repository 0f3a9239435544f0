"""Grade a family: a small tree on its terms that explains the model's response. Each leaf is a level."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from whybox.domains.table.families.probes import Response
from whybox.domains.table.families.terms import Ratio, Term
from whybox.domains.table.rules.binning import MOST_LISTED, READING_COST
from whybox.domains.table.rules.conditions import MOST_CONDITIONS
from whybox.maths.magnitudes import FEWEST_NAMED

MOST_LEVELS = 5
CHANCE = 20  # over the number of rows: what the best of many splits explains of noise
NAMING_COST = 0.04  # the share by which each column that the levels name must raise what they explain
ANOTHER_COLUMN, LONG_RULE = 0.1, 1.0  # the shares by which they must raise a split's gain


class Split(NamedTuple):
    """The rows of a `leaf` that lie in the `moved` bins go to a new one, which has the next number."""

    leaf: int
    term: Term
    moved: np.ndarray


class Grading(NamedTuple):
    levels: dict[str, str]  # each rule, under its description
    terms: list[Term]  # that they test
    explained: float  # the variance between them


def graded(terms: list[Term], response: Response, least: float) -> Grading:
    """The levels that explain most for the columns that they name: of all terms, of no ratio, or of one."""
    found = [Tree(terms, response, least).graded()]
    if any(isinstance(each, Ratio) for each in found[0].terms):
        found.append(Tree([e for e in terms if not isinstance(e, Ratio)], response, least).graded())
    found += [Tree([term], response, least).graded() for term in found[0].terms[:2] if found[0].terms[1:]]
    return max(found, key=lambda each: each.explained / (1 + NAMING_COST * sum(map(_columns, each.terms))))


@dataclass(frozen=True)
class Tree:
    terms: list[Term]
    response: Response
    least: float  # the variance that any level must explain

    def graded(self) -> Grading:
        """Grow it to the full size, since a first split may gain only with a second; then keep the best."""
        trees: list[list[Split]] = [[]]
        while len(trees) < MOST_LEVELS and (splits := self._grown(trees[-1])):
            for at in [*range(len(splits))] * 2 * (len(splits) > 1):
                splits[at] = self._best(splits, at)[1]
            trees.append(splits)
        variance = self.response.weights @ (self.response.values**2).sum(axis=1)
        explained = np.array([_between(self._sums(self._leaves(each), len(trees))) for each in trees])
        chance = CHANCE * (variance - explained[-1]) / max(len(self.response.weights), 1)
        best = int(np.argmax(explained - max(self.least, chance) * np.arange(len(trees))))
        best = max(best, min(len(trees) - 1, 1))  # whether even one split is worth it is for others to tell
        terms = list(dict.fromkeys(each.term for each in trees[best]))
        return Grading(self._levels(trees[best], terms) if terms else {}, terms, float(explained[best]))

    def _grown(self, splits: list[Split]) -> list[Split]:
        """With the best further split; empty if there is none."""
        found = [(0.0, list[Split]())]
        for leaf, box in enumerate(_boxes(splits)):
            for term in (each for each in self.terms if len({*box, each}) <= MOST_CONDITIONS):
                longer = [*splits, Split(leaf, term, np.zeros(term.size, bool))]
                merit, longer[-1] = self._best(longer, len(splits))
                columns = _columns(term) * all(each.term is not term for each in splits)
                cost = ANOTHER_COLUMN * columns + LONG_RULE * (len({*box, term}) == MOST_CONDITIONS)
                found.append((round(merit / (1 + cost), 12), longer))
        return max(found, key=lambda each: each[0])[1]

    def _best(self, splits: list[Split], at: int) -> tuple[float, Split]:
        """Choose one split's bins anew, with the others held. Its merit is its gain, less for each digit."""
        split, term, count = splits[at], splits[at].term, len(splits) + 1
        ways = (split._replace(moved=np.full(term.size, each)) for each in (False, True))
        leaves = [self._leaves([*splits[:at], way, *splits[at + 1 :]]) for way in ways]
        rows, below, best = leaves[0] != leaves[1], [split.leaf, at + 1], (0.0, split)
        for new, later in enumerate(splits[at + 1 :], at + 2):
            below += [new] * (later.leaf in below)
        # Bins × leaves × sums, if each bin stays and if it goes.
        sums = [self._sums((term.bins * count + each)[rows], term.size * count, rows) for each in leaves]
        stay, go = (each.reshape(term.size, count, -1)[:, below] for each in sums)
        sizes = _sizes(term, totals := stay.sum(axis=1))
        for order, costs in _orders(term, totals):
            parted = stay[order].cumsum(axis=0)[:-1] + go[order][::-1].cumsum(axis=0)[::-1][1:]
            merits = (_between(parted) - _between(totals[order].sum(axis=0)[None])) / (1 + costs)
            merits[parted[..., 0].min(axis=1) < FEWEST_NAMED] = 0
            if merits.max(initial=0) > best[0]:
                staying, going = np.split(order, [merits.argmax() + 1])
                moved = np.full(term.size, sizes[going].sum() > sizes[staying].sum())
                moved[staying], moved[going] = False, True
                best = float(merits.max()), split._replace(moved=moved)
        return best

    def _leaves(self, splits: list[Split]) -> np.ndarray:
        leaves = np.zeros(len(self.response.weights), int)
        for new, (leaf, term, moved) in enumerate(splits, 1):
            leaves[(leaves == leaf) & moved[term.bins]] = new
        return leaves

    def _sums(self, groups: np.ndarray, count: int, rows: np.ndarray | slice = np.s_[:]) -> np.ndarray:
        """Groups × (the rows, their weight, and their weighted response in each direction)."""
        return np.column_stack([np.bincount(groups, each[rows], count) for each in self._summed])

    @cached_property
    def _summed(self) -> np.ndarray:
        _, weights, values = self.response
        return np.vstack([np.ones(len(weights)), weights, weights * values.T])

    def _levels(self, splits: list[Split], terms: list[Term]) -> dict[str, str]:
        """Along the one quantity that they test, with codes and gaps last; or else by rising response."""
        boxes, sums, levels = _boxes(splits), self._sums(self._leaves(splits), len(splits) + 1), {}
        along = len(terms) == 1 and terms[0].cuts
        for at in np.argsort([box[terms[0]].argmax() for box in boxes] if along else sums[:, 2] / sums[:, 1]):
            tests = [" or ".join(term.rule(inside)) for term, inside in boxes[at].items()]
            rule = " and ".join(f"({e})" if tests[1:] and " or " in e else e for e in tests)
            words = ", ".join(filter(None, (term.words(inside) for term, inside in boxes[at].items())))
            levels[rule if words in levels or not words else words] = rule
        return levels


def _columns(term: Term) -> int:
    return 1 + isinstance(term, Ratio)


def _boxes(splits: list[Split]) -> list[dict[Term, np.ndarray]]:
    """For each leaf, the bins of each term that it is limited to."""
    boxes: list[dict[Term, np.ndarray]] = [{}]
    for leaf, term, moved in splits:
        inside = boxes[leaf].get(term, True)
        boxes.append(boxes[leaf] | {term: inside & moved})
        boxes[leaf][term] = inside & ~moved
    return boxes


def _orders(term: Term, sums: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Orders of the bins to cut in two, and the cost of each cut.

    Ranges keep their order. The other bins stand at either end by their mean, which is shrunk so that no
    rare one leads. Those with hardly a row are left out, and go with the larger side.
    """
    ranges, loose = np.split(np.arange(term.size), [term.ranges if term.cuts else 0])
    loose, (_, weight, total, *_) = loose[sums[loose, 0] >= FEWEST_NAMED / 2], sums.sum(axis=0)
    means = (sums[loose, 2] - sums[loose, 1] * total / weight) / (sums[loose, 1] + READING_COST * weight)
    low, high = np.split(loose[np.argsort(means, kind="stable")], [np.sum(means < 0)])
    for way in (1, -1)[: 1 + bool(term.cuts and len(loose))]:
        order = np.r_[low, ranges[::way], high]
        sizes = _sizes(term, sums)[order]
        listed = np.floor(np.minimum(sizes.cumsum(), sizes.sum() - sizes.cumsum()))[:-1]
        costs = np.where(listed <= MOST_LISTED, READING_COST * listed, np.inf)
        if term.cuts:
            costs = np.r_[np.zeros(len(low)), 2 * term.costs[::way], np.zeros(len(high))]
        yield from ((order, costs), (order[::-1], costs[::-1]))


def _sizes(term: Term, sums: np.ndarray) -> np.ndarray:
    """Of an amount's bins, their weights. Of categories, how many each holds; the weights break ties."""
    return sums[:, 1] if term.cuts else np.r_[term.size, np.ones(term.size - 1)] + sums[:, 1] / 2


def _between(sums: np.ndarray) -> np.ndarray:
    """The weighted sum of the groups' squared means, from `Tree._sums`."""
    return np.sum((sums[..., 2:] ** 2).sum(axis=-1) / sums[..., 1].clip(1e-300), axis=-1)
