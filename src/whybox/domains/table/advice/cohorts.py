"""One concept's cells in some real rows: lend them to other rows, and say how those differ."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from whybox.core.declared import Concept
from whybox.core.parsing import quoted
from whybox.core.peers import Cohort
from whybox.domains.table.advice.facts import Distribution
from whybox.domains.table.association import bins_of
from whybox.domains.table.cells import Cells, excerpt
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.editing.solving import solve
from whybox.domains.table.identifiers import is_identifier
from whybox.domains.table.places import Columns
from whybox.domains.table.prose import holds_words
from whybox.domains.table.rows import Rows
from whybox.domains.table.rules.language import Expression, Term
from whybox.results.reasons import Fact
from whybox.tags import stored

LOANS = 16  # each costs a call of the model for every row and concept
SECOND = 0.5  # of the first part's shortfall: what another needs in order to be named beside it


@stored("table-cohort")
@dataclass(frozen=True, eq=False)
class TableCohort(Cohort):
    table: pd.DataFrame
    moved: list[str]  # the columns that a loan sets
    parts: list[str]  # the columns and formulas that the concept's rules compare, as rules spell them
    ruled: int
    rules: list[str]
    amounts: list[str]  # the columns whose cells have an order
    picks: np.ndarray  # the rows that are the loans
    weights: np.ndarray
    values: np.ndarray

    @classmethod
    def of(
        cls, rows: Rows, codes: np.ndarray, concept: Concept, place: Any, constraints: FittedConstraints
    ) -> "TableCohort | None":
        """None for a concept that lives in words or in identifiers, which a run must not quote."""
        if not isinstance(place, Columns):
            return None
        cells, features = Cells.of(rows.frame), rows.original.features
        own = concept.change or concept.columns or {*map(str, place.own)} - constraints.derived
        moved = [name for block in constraints.blocks(constraints.free(sorted(own))) for name in block]
        terms = [term for rule in concept.rules for term in Expression(rule).terms(cells)]
        parts = list(dict.fromkeys([term.text(quoted) for term in terms] or map(quoted, moved)))
        names = list(dict.fromkeys([*concept.columns, *moved]))
        whole = [rows.original.frame[cells.labels[name]] for name in names]
        if not moved or any(holds_words(each) and is_identifier(each) for each in whole):
            return None
        table = excerpt(rows.frame, np.arange(len(rows)), names)
        order = np.argsort(pd.util.hash_pandas_object(table, index=False).to_numpy(), kind="stable")
        table, codes = table.iloc[order].reset_index(drop=True), codes[order]
        coded = {str(features.name(at)) for at in np.flatnonzero(features.trait("kind") == "category")}
        coded |= {name for name in names if constraints.dictionary[name].special} - constraints.codes.keys()
        amounts = [
            name for name in names if Cells.of(rows.original.frame).is_amount(name) and name not in coded
        ]
        said = {part: Expression(part).term(Cells.of(table)) for part in parts}
        covered = constraints.reach(concept.columns or moved)
        parts += [quoted(name) for name in moved if name not in covered]
        picks, weights = _representatives(Cells.of(pd.DataFrame(said | {"": codes})))
        return cls(table, moved, parts, len(said), list(concept.rules), amounts, picks, weights, codes[picks])

    @cached_property
    def cells(self) -> Cells:
        return Cells.of(self.table)

    def lend(
        self, inputs: Rows, constraints: FittedConstraints, loans: np.ndarray, part: int | None = None
    ) -> tuple[Rows, np.ndarray, np.ndarray]:
        old, lent = inputs.cells(self.cells), np.flatnonzero(loans >= 0)
        given = old.put({name: self.cells[name][self.picks[loans[lent]]] for name in self.cells.labels}, lent)
        terms = [Expression(each).term for each in (self.parts if part is None else [self.parts[part]])]
        blocks = constraints.blocks(name for term in terms for name in term.columns)
        moved = [name for name in self.moved if part is None or any(name in each for each in blocks)]
        new, possible = old.put({name: given[name] for name in moved}), np.ones(old.size, dtype=bool)
        for term in terms:
            # Where only the loan may move and not the price, the row gets the other's ratio, not their loan.
            sources = constraints.sources(term.columns)
            free = [name for name in moved if name in sources and name in self.amounts]
            if free and not set(sources) <= set(moved):
                start = constraints.derive(old, new.put({name: old[name] for name in free}), moved)
                matched = self._matched(constraints, start, free, term, given)
                new = new.put({name: matched[name][lent] for name in free}, lent)
                possible[lent] &= matched.complete(free)[lent]
        changed, reach = new.differs(old, moved) | ~possible, constraints.pushed(moved)
        new = constraints.follow(old, new)
        possible &= constraints.kept(new, old, reach)
        new = old.put({name: new[name][possible] for name in reach}, np.flatnonzero(possible))
        return inputs.rewritten(new, reach), changed, possible

    def shortfalls(self, inputs: Rows, constraints: FittedConstraints, gains: np.ndarray) -> list[list[Fact]]:
        parts, sides, sizes = [self._among(inputs, constraints, each) for each in self.parts], [], []
        for part, own in zip(parts, (gains * self.weights).swapaxes(0, 1), strict=True):
            side, size = part.heaviest(self.picks, own)
            sides.append(side)
            sizes.append(np.minimum(size, own.sum(axis=1)))  # gains on one side may be lost on the other
        found = []
        for row, size in enumerate(np.transpose(sizes)):
            named = [at for at in np.argsort(-size, kind="stable")[:2] if size[at] > SECOND * size.max()]
            found.append([parts[at].fact(row, sides[at][row]) for at in named or [size.argmax()]])
        return found

    def facts(self, inputs: Rows, constraints: FittedConstraints) -> list[list[Fact]]:
        names = dict.fromkeys([*self.parts, *map(quoted, self.moved)])
        parts = [self._among(inputs, constraints, each) for each in names]
        return [[part.fact(row) for part in parts] for row in range(len(inputs))]

    def _matched(
        self, constraints: FittedConstraints, rows: Cells, free: list[str], term: Term, given: Cells
    ) -> Cells:
        """The rows with `term` as it is in those `given`; with an empty cell where that cannot be reached.

        The column that the fewest others follow moves first, so that little is laid at this concept's door
        which is another's. One of a few values gets the nearest; the next moves only for another level.
        """
        start, target, done = rows, term(given), np.zeros(rows.size, dtype=bool)

        def agrees(cells: Cells) -> np.ndarray:
            return np.all([e.holds(cells) == e.holds(given) for e in map(Expression, self.rules)], axis=0)

        for name in sorted(free, key=lambda name: len(constraints.reach([name]))):
            if span := constraints.ranges.get(name):
                solved = span.snap(solve(constraints, rows, name, term, target))
                return rows.put({name: np.where(done, rows[name], solved)})
            levels = np.unique(self.cells[name])
            tried = (
                constraints.derive(rows, rows.put({name: np.full(rows.size, e)}), [name]) for e in levels
            )
            gaps = np.array([(np.abs(term(each) - target), ~agrees(each)) for each in tried])
            nearest = np.lexsort(gaps.transpose(1, 2, 0))[:, 0]
            rows = constraints.derive(
                rows, rows.put({name: np.where(done, rows[name], levels[nearest])}), [name]
            )
            done = agrees(rows) | agrees(start)
        return rows

    def _among(self, inputs: Rows, constraints: FittedConstraints, part: str) -> Distribution:
        cells = inputs.cells(self.cells)
        return Distribution(Expression(part).term, cells, self.cells, self.amounts, constraints.dictionary)


def _representatives(cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """Rows with weights: every distinct one if they are few, or else those that herding picks.

    Each pick brings the picks' distribution of every column nearest to that of all rows (Chen, Welling and
    Smola, 2010). A mean over 16 then errs by about 0.04 standard deviations; over 16 random rows, by 0.25.
    """
    _, first, counts = np.unique(cells.codes(cells.labels), return_index=True, return_counts=True)
    if len(first) <= LOANS:
        return first, counts / cells.size
    steps, columns = np.linspace(0, 1, 2 * LOANS + 1), []
    for name in cells.labels:
        ranks = pd.Series(cells[name]).rank(pct=True).to_numpy() if cells.is_amount(name) else None
        columns += [pd.get_dummies(bins_of(cells, name))] if ranks is None else [ranks[:, None] > steps]
    traits, picks = np.hstack(columns) - np.hstack(columns).mean(axis=0), list[int]()
    for _ in range(2 * LOANS):  # in a second round, each is picked again
        picks = picks[1 - LOANS :]
        picks.append(int(np.square(traits + traits[picks].sum(axis=0)).sum(axis=1).argmin()))
    rows = np.unique(picks)
    weights = nnls(np.vstack([traits[rows].T, np.ones(len(rows))]), np.append(0 * traits[0], 1))[0]
    return rows, weights / weights.sum()
