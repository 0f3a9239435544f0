"""The one editor of a table's rows."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from whybox.core.features import DATE_PARTS, Features
from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.editing.following import Following, Held, Reader
from whybox.domains.table.editing.moves import Move
from whybox.domains.table.editing.searcher import Searcher
from whybox.domains.table.editing.values import Block
from whybox.domains.table.rules.levels import Levels
from whybox.maths.magnitudes import SAMPLE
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
        linked = [*constraints.pairs.places, *(name for each in constraints.near for name in each.columns)]
        used = constraints.reach([*constraints.columns, *read, *moved, *freed, *linked])
        filled = {name: frame[cells.labels[name]].dropna().iloc[:SAMPLE] for name in used}
        examples = {name: each.mode().iloc[:1].reindex([0]) for name, each in filled.items()}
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

    @cached_property
    def followings(self) -> dict[int, Following]:
        return {k: move.following(self.constraints) for k, move in enumerate(self.moves) if move}

    def edit(self, cells: Cells, wanted: np.ndarray, asked: np.ndarray) -> dict[str, np.ndarray]:
        """The columns that change when each concept in turn is edited, in the rows where that is `asked`.

        The other concepts keep their `wanted` values if some possible row allows that.
        """
        changed: dict[str, np.ndarray] = {}
        for k in (each for each in self.readers if asked[:, each].any()):
            now, reader, following = cells.put(changed), self.readers[k], self.followings[k]
            if k not in self._searchers:
                neighbours = self.moves[k].neighbours(self.kinds, self.constraints)  # type: ignore[union-attr]
                self._searchers[k] = Searcher(following, self.blocks, reader, neighbours)
            held = {j: Held(each, wanted[:, j], asked[:, j] & (j <= k)) for j, each in self.readers.items()}
            rows = np.flatnonzero(asked[:, k])
            if touched := changed.keys() & reader.columns:  # an earlier edit may have brought this one about
                own = now.take(rows)
                rows = rows[~(own.differs(cells.take(rows), touched) & (reader.read(own) == wanted[rows, k]))]
            moving = set(following.trailing)
            others = [e.take(rows) for j, e in held.items() if j != k and moving & set(e.reader.columns)]
            moved = self._searchers[k](cells.take(rows), now.take(rows), wanted[rows, k], others)
            changed |= now.put(moved, rows).arrays
            changed |= following.mended(now, cells.put(changed), rows, list(held.values()))
        return changed

    def follow(
        self, old: Cells, new: Cells, free: Collection[str], firm: Collection[str]
    ) -> tuple[Cells, list[str]]:
        """`new` with all that follows the cells that were set among `free`; and the columns that may differ.

        Those cells stay as they are, and no `firm` column follows.
        """
        key, new = (
            (frozenset(firm).union(self.constraints.context), frozenset(free)),
            self.constraints.follow(old, new),
        )
        if key not in self._steps:
            self._steps[key] = [
                Following(self.constraints, e, *key) for e in self.constraints.blocks(sorted(free))
            ]
        steps = [
            (e, rows) for e in self._steps[key] if len(rows := np.flatnonzero(new.differs(old, e.moved)))
        ]
        for step, rows in steps:
            new = step(old, new, rows)
        return new, list(dict.fromkeys(name for step, _ in steps for name in step.columns))

    @cached_property
    def _steps(self) -> dict[tuple[frozenset[str], frozenset[str]], list[Following]]:
        return {}

    @cached_property
    def _searchers(self) -> dict[int, Searcher]:
        return {}
