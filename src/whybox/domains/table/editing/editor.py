"""The one editor of a table's rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from whybox.core.features import DATE_PARTS, Features
from whybox.domains.table.cells import CELLS_AT_ONCE, Cells
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.editing.moves import Move, Reader
from whybox.domains.table.editing.neighbours import Neighbours
from whybox.domains.table.editing.search import EditSearch, Held
from whybox.domains.table.editing.values import POOL, Block
from whybox.domains.table.rules.levels import Levels
from whybox.maths.hashing import distinct, row_keys
from whybox.tags import stored


@stored("row-editor")
@dataclass(frozen=True)
class RowEditor:
    """Gives concepts their wanted values by borrowing from real rows. Nothing in it is random."""

    constraints: FittedConstraints
    moves: list[Move | None]  # for each concept
    blocks: list[Block]  # the candidate values of all that a rule, a group or advice may move
    examples: pd.DataFrame  # a cell of each column that is read, whose kind later rows must have
    actionable: list[str] | None  # the columns that advice can move; None if the run is too old to say

    @classmethod
    def of(cls, frame: pd.DataFrame, moves: list[Move | None], constraints: FittedConstraints) -> "RowEditor":
        """Advice can move the freed columns, but no date, free text or derived one."""
        cells = Cells.of(frame)
        freed = [n for n in cells.plain if n in constraints.declared.freed and n not in constraints.derived]
        own = frame[[cells.labels[name] for name in freed]]
        table = Features.of(own, keep=own.select_dtypes("number").columns)  # freed numbers are amounts
        freed = [freed[each.column] for each in table.features if each.kind not in DATE_PARTS]
        moved = [name for move in moves if move for name in move.columns]
        blocks = [Block.of(frame, each, constraints) for each in constraints.blocks(freed + moved)]
        read = [name for move in moves if move and move.reader for name in move.reader.columns]
        used = constraints.reach([*constraints.columns, *read, *moved, *freed])
        examples = {name: frame[cells.labels[name]].mode().iloc[:1].reindex([0]) for name in used}
        blocks = [each for each in blocks if len(each.options)]
        return cls(constraints, [], blocks, pd.DataFrame(examples), freed).with_moves(moves)

    def with_moves(self, moves: list[Move | None]) -> "RowEditor":
        """For these concepts. No edit leaves a row without a level of one of them."""
        levels = [move.reader for move in moves if move and isinstance(move.reader, Levels)]
        return replace(self, moves=moves, constraints=replace(self.constraints, levels=levels))

    @cached_property
    def kinds(self) -> Cells:
        return Cells.of(self.examples)

    @cached_property
    def readers(self) -> dict[int, Reader]:
        """Of the concepts that this editor can read and edit."""
        return {k: move.reader for k, move in enumerate(self.moves) if move and move.reader}

    def edit(self, cells: Cells, wanted: np.ndarray, asked: np.ndarray) -> dict[str, np.ndarray]:
        """The columns that change when each concept in turn is edited, in the rows where that is `asked`.

        The other concepts keep their `wanted` values if some edit allows that.
        """
        changed: dict[str, np.ndarray] = {}
        for k in (each for each in self.readers if asked[:, each].any()):
            now, reader, neighbours = cells.put(changed), self.readers[k], self._neighbours[k]
            columns = self.moves[k].columns  # type: ignore[union-attr]
            moved = {name: now[name].copy() for name in self.constraints.pushed(columns)}
            others = [j for j, each in self.readers.items() if j != k and moved.keys() & each.columns]
            # An earlier edit may have brought this one about.
            done = now.differs(cells, changed.keys() & reader.columns)
            rows = np.flatnonzero(asked[:, k] & ~(done & (reader.read(now) == wanted[:, k])))
            # A row comes once for each of its what-ifs. Those that agree in all that is read share a search.
            bound = [law.columns for law in self.constraints.laws if moved.keys() & law.columns]
            read = set(moved).union(*bound, *(self.readers[j].columns for j in (k, *others)))
            facts = [*(now[name] for name in read), *(cells[name] for name in neighbours.columns)]
            facts = [pd.factorize(e[rows])[0] for e in (*facts, *wanted.T[[k, *others]], *asked.T[others])]
            holders, groups = distinct(row_keys(np.column_stack(facts)))
            for value in np.unique(neighbours.codes).tolist():
                own, size = rows[holders][wanted[rows[holders], k] == value], CELLS_AT_ONCE // POOL
                for at in (own[start : start + size] for start in range(0, len(own), size)):
                    held = [Held(self.readers[j], wanted[at, j], asked[at, j] & (j < k)) for j in others]
                    # Donors are like the row as it was, so that other edits do not sway this one's values.
                    near = neighbours.nearest(cells.take(at), value)
                    edit = reader, columns, now.take(at), value, held
                    search = EditSearch(self.constraints, self.blocks, *edit, neighbours.donors, near)
                    for name, values in search.run().items():
                        moved[name][at] = values
            for values in moved.values():
                values[rows] = values[rows[holders][groups]]
            changed |= moved
        return changed

    @cached_property
    def _neighbours(self) -> dict[int, Neighbours]:
        return {k: move.neighbours(self.kinds, self.constraints) for k, move in enumerate(self.moves) if move}
