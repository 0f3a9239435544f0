"""The search for one concept's edit: typical values of similar rows, then every value that could work."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.editing.moves import Block, Condition, Move
from whybox.domains.table.editing.neighbours import centrality
from whybox.domains.table.editing.solving import Line
from whybox.domains.table.rules.language import Term
from whybox.domains.table.rules.ranges import ValueRange
from whybox.domains.table.rules.ranks import Ranks

NEIGHBOURS = 15  # odd, so that their median is a real row's value
ROUNDS = 3
# An edit's faults, worst first: another concept lost, a derived column out of its range, a block moved.
LOST, BEYOND, MOVED = 1e6, 1e3, 1.0

Values = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Material:
    """What every edit of one table draws on."""

    constraints: FittedConstraints
    donors: Cells
    ranges: dict[str, ValueRange]


@dataclass(frozen=True)
class Held:
    """Another concept, the value that each row should keep, and how much that matters there."""

    condition: Condition
    wanted: np.ndarray
    weights: np.ndarray


class Search:
    """The best edit so far of each row, to which candidates are offered. No row affects another."""

    def __init__(self, material: Material, move: Move, rows: Cells, value: bool, held: list[Held]) -> None:
        self.material, self.move, self.rows, self.value, self.held = material, move, rows, value, held
        self.constraints, self.reach = material.constraints, material.constraints.reach(move.columns)
        self.terms = move.condition.terms(material.donors)
        self.faults = np.full(rows.size, np.inf)
        self.best = {name: rows[name].copy() for name in move.columns}

    def run(self, similar: np.ndarray) -> dict[str, np.ndarray]:
        """The moved columns, unchanged where no row is possible. `similar` ranks each row's donors."""
        for subset in self.move.subsets:
            self._borrow(np.flatnonzero(self.faults > MOVED * len(subset)), subset, similar[:, :NEIGHBOURS])
        if not self.move.together:
            self._sweep(np.flatnonzero(self.faults >= BEYOND), {})
        for start in range(NEIGHBOURS, similar.shape[1], NEIGHBOURS):
            at = np.flatnonzero(self.faults >= BEYOND)
            self._borrow(at, self.move.blocks, similar[:, start : start + NEIGHBOURS])
        for tried, anchor in enumerate(self._anchors(similar) if len(self.move.blocks) > 1 else []):
            at = np.flatnonzero(self.faults >= (np.inf if tried or self.move.together else LOST))
            self._sweep(at, {name: values[at] for name, values in anchor.items()})
        return self.best

    def _borrow(self, at: np.ndarray, subset: list[Block], donors: np.ndarray) -> None:
        """Offer the donors' values; and for a ratio or a sum, the value that makes it the donors' median."""
        if not len(at):
            return
        names, donors = [name for block in subset for name in block.columns], donors[at]
        terms = self._affected(self.terms, names)
        if len(subset) == 1 and subset[0].continuous:
            for term in (each for each in terms if not each.is_column(names[0])):
                seen = term(self.material.donors)[donors]
                median = seen[np.arange(len(at)), centrality(seen, ~np.isnan(seen), term.cuts).argmin(axis=1)]
                line = self._line(self.rows.take(at), names[0])
                solved = line.crossing(term, median)
                found = ~np.isnan(solved)
                self._offer(
                    at[found], {names[0]: line.value_range.snap(solved[found, None])}, np.zeros((1, 1))
                )
            unsolved = self.faults[at] > MOVED
            at, donors = at[unsolved], donors[unsolved]
        self._offer(at, {name: self.material.donors[name][donors] for name in names}, terms)

    def _sweep(self, at: np.ndarray, anchor: Values) -> None:
        """Offer every distinct outcome of moving one block, with the others at `anchor`."""
        for block in self.move.blocks if len(at) else []:
            name, donors = block.columns[0], self.material.donors
            if block.continuous:
                start = self.constraints.derive(self.rows.take(at), self.rows.take(at).put(anchor), anchor)
                conditions = [
                    *(each.condition for each in self.held),
                    *(each.expression for each in self.constraints.requirements),
                ]
                terms = [*self.terms, *(term for each in conditions for term in each.terms(donors))]
                values, costs = self._line(start, name).samples(
                    self._affected(terms, [name]), Ranks.of(donors, name, np.zeros(0))
                )
                swept = {name: values}
            else:
                swept = {name: np.tile(donors[name][block.options], (len(at), 1)) for name in block.columns}
                costs = np.zeros((1, 1))
            fixed = {
                name: np.repeat(values[:, None], swept[block.columns[0]].shape[1], 1)
                for name, values in anchor.items()
            }
            self._offer(at, fixed | swept, costs, doubt=0.75)

    def _anchors(self, similar: np.ndarray) -> Iterator[Values]:
        """Where a sweep may start: at the nearest donors, and then at the corners of the columns' ranges."""
        for donors in similar.T[:2]:
            yield {name: self.material.donors[name][donors] for name in self.move.columns}
        ranges = {b.columns[0]: self.material.ranges[b.columns[0]] for b in self.move.blocks if b.continuous}
        for corner in product(*((each.low, each.high) for each in list(ranges.values())[:3])):
            yield {name: np.full(self.rows.size, end) for name, end in zip(ranges, corner, strict=False)}

    def _offer(
        self, at: np.ndarray, values: Values, costs: np.ndarray | list[Term], doubt: float = 0
    ) -> None:
        """Keep each row's candidate with the fewest faults and least cost, if it beats the best so far.

        `values` are rows × candidates. Given terms for `costs`, the most central candidate costs least.
        """
        if not len(at):
            return
        shape = next(iter(values.values())).shape
        owners = np.repeat(at, shape[1])
        old = self.rows.take(owners)
        new = self.constraints.derive(
            old, old.put({name: each.ravel() for name, each in values.items()}), values
        )
        faults = self._faults(old, new, owners).reshape(shape)
        fewest = faults.min(axis=1)
        among = faults == fewest[:, None]
        if isinstance(costs, list):
            costs = sum(
                (centrality(term(new).reshape(shape), among, term.cuts) for term in costs), np.zeros(shape)
            )
            fewest = fewest + 0.5 - 0.4 * among.mean(axis=1)  # the way that most similar rows take
        better = np.flatnonzero(fewest + doubt < self.faults[at])
        chosen = np.where(among, costs, np.inf).argmin(axis=1)[better]
        self.faults[at[better]] = fewest[better] + doubt
        for name, best in self.best.items():
            best[at[better]] = values[name][better, chosen] if name in values else self.rows[name][at[better]]

    def _faults(self, old: Cells, new: Cells, owners: np.ndarray) -> np.ndarray:
        faults = np.full(new.size, np.inf)
        met = np.flatnonzero(self.move.condition.holds(new) == self.value)
        old, new, owners = old.take(met), new.take(met), owners[met]
        found = np.where(self.constraints.kept(new, old, self.reach), 0, np.inf)
        for held in self.held:
            found += LOST * held.weights[owners] * (held.condition.holds(new) != held.wanted[owners])
        for name in self.reach[len(self.move.columns) :]:
            found += BEYOND * (
                self.material.ranges[name].has(old[name]) > self.material.ranges[name].has(new[name])
            )
        faults[met] = found + MOVED * sum(new.differs(old, block.columns) for block in self.move.blocks)
        return faults

    def _affected(self, terms: list[Term], names: list[str]) -> list[Term]:
        reach = set(self.constraints.reach(names))
        return [term for term in terms if not reach.isdisjoint(term.columns)]

    def _line(self, rows: Cells, name: str) -> Line:
        return Line(rows, name, self.material.ranges[name], self.constraints)
