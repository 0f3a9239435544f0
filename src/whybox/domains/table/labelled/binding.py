"""Making a shifted row possible: followers follow, and a shift that breaks something is shortened."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.editing import RuleEditor
from whybox.domains.table.editing.solving import Line
from whybox.domains.table.rules.language import Term

SHARES = (0.75, 0.5, 0.25, 0.0, 0.0)  # of a shift; undoing one may call for undoing another


@dataclass(frozen=True)
class Binding:
    editor: RuleEditor
    firm: Collection[str]  # the context and the concepts' own columns, which no shift moves

    @property
    def constraints(self) -> FittedConstraints:
        return self.editor.constraints

    def __call__(self, old: Cells, shifted: Cells, held: np.ndarray) -> tuple[Cells, list[str]]:
        """The rows, and the columns that may differ from `shifted`. `held` marks rows × rules to be kept."""
        aimed = new = self.constraints.follow(old, self._solved(old, shifted), self.firm)
        read = [name for move in self.editor.moves for name in move.condition.columns]
        columns = self.constraints.reach([*self.constraints.columns, *read])
        for share in SHARES:
            back: dict[str, np.ndarray] = {}
            for names, rows in self._faults(old, new, held):
                back |= {name: rows | back.get(name, False) for name in names}
            if not back:
                return new, columns
            short = {n: np.where(rows, self._part(old, aimed, n, share), new[n]) for n, rows in back.items()}
            new = self.constraints.derive(new, new.put(short), short)
        kept = self.constraints.kept(new, old, columns)
        return new.put({name: np.where(kept, new[name], old[name]) for name in columns}), columns

    def _solved(self, old: Cells, new: Cells) -> Cells:
        """Where a derived column was shifted but none of its sources, move one source to that end."""
        for formula in self.constraints.formulas:
            sources = self.constraints.sources([formula.column])
            free = [name for name in sources if name in self.editor.ranges and self._is_free(name)]
            rows = np.flatnonzero(new.differs(old, [formula.column]) & ~new.differs(old, sources))
            if free and len(rows):
                line = Line(old.take(rows), free[0], self.editor.ranges[free[0]], self.constraints)
                term = Term(formula.expression.numbers, sources, [])
                found, values = line.crossing(term, new[formula.column][rows]), new[free[0]].copy()
                values[rows] = np.where(np.isnan(found), values[rows], line.value_range.snap(found))
                new = new.put({free[0]: values})
        return new

    def _faults(self, old: Cells, new: Cells, held: np.ndarray) -> Iterator[tuple[list[str], np.ndarray]]:
        """For each constraint broken and each rule lost: the columns to blame, and in which rows."""
        for law in self.constraints.laws:
            if (rows := ~law.holds(new)).any() and (rows := rows & law.holds(old)).any():
                yield [name for block in self.constraints.blocks(law.columns) for name in block], rows
        for move, keep in zip(self.editor.moves, held.T, strict=True):
            if (rows := keep & (move.condition.holds(new) != move.condition.holds(old))).any():
                blocks = self.constraints.blocks(move.condition.columns)
                yield [name for block in blocks for name in block if self._is_free(name)], rows

    def _part(self, old: Cells, aimed: Cells, name: str, share: float) -> np.ndarray:
        if not share or name not in self.editor.ranges:
            return old[name]
        between = self.editor.ranges[name].snap(old[name] + share * (aimed[name] - old[name]))
        return np.where(aimed.differs(old, [name]) & ~np.isnan(between), between, old[name])

    def _is_free(self, name: str) -> bool:
        return set(self.constraints.reach([name])).isdisjoint(self.firm)
