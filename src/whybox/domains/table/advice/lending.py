"""Give rows the cells that some donors hold in one concept's columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.editing.following import Following
from whybox.domains.table.editing.solving import solve
from whybox.domains.table.rules.language import Expression, Term


@dataclass(frozen=True)
class Lender:
    following: Following  # of the columns that are lent
    donors: Cells  # and the other rows of their cohort
    terms: list[Term]  # the parts that can be lent alone
    rules: list[Expression]  # the concept's
    amounts: list[str]

    @property
    def constraints(self) -> FittedConstraints:
        return self.following.constraints

    def lent(
        self, old: Cells, donors: np.ndarray, parts: np.ndarray
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The lent columns of these rows, with one part or with -1 all; and whether each could get that."""
        given, possible = self.donors.take(donors), np.ones(old.size, dtype=bool)
        new = {name: self.donors[name][donors] for name in self._marks}
        if (parts >= 0).any():
            new = {name: np.where(marks[parts], new[name], old[name]) for name, marks in self._marks.items()}
        for part, free in self._solved.items():
            at = np.flatnonzero((parts == part) | (parts < 0))
            start = old.put({name: new[name] for name in new if name not in free}).take(at)
            start = self.constraints.derive(old.take(at), start, new)
            matched = self._matched(start, free, self.terms[part], given.take(at))
            new |= old.put(new).put({name: matched[name] for name in free}, at).arrays
            possible[at] &= matched.complete(free)
        return new, possible

    @cached_property
    def _marks(self) -> dict[str, np.ndarray]:
        """For each column, the parts that set it; and last, the whole."""
        sets = [{n for each in self.constraints.blocks(term.columns) for n in each} for term in self.terms]
        return {name: np.array([*(name in each for each in sets), True]) for name in self.following.moved}

    @cached_property
    def _solved(self) -> dict[int, list[str]]:
        """Where only the loan may move and not the price, a row gets its donor's ratio, not their loan.

        The column that the fewest others follow comes first, so that little is laid at this concept's door
        which is another's.
        """
        found, moved = {}, self.following.moved
        for part, term in enumerate(self.terms):
            sources = self.constraints.sources(term.columns)
            free = [name for name in moved if name in sources and name in self.amounts]
            if free and not set(sources) <= set(moved):
                found[part] = sorted(free, key=lambda name: len(self.constraints.reach([name])))
        return found

    def _matched(self, start: Cells, free: list[str], term: Term, given: Cells) -> Cells:
        """The rows with `term` as it is in those `given`; with an empty cell where that cannot be reached.

        A column of a few values gets the nearest, and the next one moves only to reach the donor's level.
        """
        constraints, rows, target, done = self.constraints, start, term(given), np.zeros(start.size, bool)

        def setting(name: str, values: np.ndarray) -> Cells:
            return constraints.derive(rows, rows.put({name: np.where(done, rows[name], values)}), [name])

        def agrees(cells: Cells) -> np.ndarray:
            return np.all([each.holds(cells) == each.holds(given) for each in self.rules], axis=0)

        for name in free:
            if span := constraints.ranges.get(name):
                return setting(name, span.snap(solve(constraints, rows, name, term, target)))
            tried = [setting(name, each) for each in np.unique(self.donors[name])]
            gaps = np.array([(np.abs(term(each) - target), ~agrees(each)) for each in tried])
            rows = setting(name, np.unique(self.donors[name])[np.lexsort(gaps.transpose(1, 2, 0))[:, 0]])
            done = agrees(rows) | agrees(start)
        return rows
