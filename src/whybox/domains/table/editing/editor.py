"""Reading and editing a set of rules and groups in a table's rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from whybox.domains.table.cells import Cells, Kind, labels_of, scattered
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.editing.moves import Block, Condition, Move, fit_move
from whybox.domains.table.editing.neighbours import nearest
from whybox.domains.table.editing.search import NEIGHBOURS, ROUNDS, Held, Material, Search
from whybox.domains.table.rules.ranges import ValueRange, is_continuous
from whybox.errors import WhyboxError, absent
from whybox.maths.hashing import distinct, mix, row_keys
from whybox.tags import stored

CHUNK = 4096  # rows searched at once, which bounds the memory
UNLIKE = 100  # the distance added for each other concept that a donor has and the row should not
ASKED = 100.0  # a concept that was asked to change outweighs any that are only held


@stored("rule-editor")
@dataclass(frozen=True)
class RuleEditor:
    """Yes-or-no concepts that are read exactly. Nothing in it is random."""

    moves: list[Move]
    constraints: FittedConstraints
    donors: pd.DataFrame
    ranges: dict[str, ValueRange]  # of the continuous and the derived columns

    @cached_property
    def kinds(self) -> Cells:
        """The donors' cells, whose kinds those of later rows must have."""
        return Cells.of(self.donors)

    @cached_property
    def _grades(self) -> list[list[np.ndarray]]:
        return [[move.likeness.grades(self.kinds.take(pool)) for pool in move.pools] for move in self.moves]

    def read(self, rows: pd.DataFrame | Cells) -> np.ndarray:
        """Rows × concepts, 1 where the row has the concept and else 0."""
        cells = rows if isinstance(rows, Cells) else Cells.of(rows, self.kinds)
        shown = np.array([move.condition.holds(cells) for move in self.moves], dtype=np.int8)
        return shown.reshape(len(self.moves), cells.size).T

    def locate(self, concept: int) -> list[str]:
        """The columns that an edit of the concept may change, with those that follow them."""
        return self.constraints.pushed(self.moves[concept].columns)

    def edit(self, frame: pd.DataFrame, wanted: np.ndarray) -> pd.DataFrame:
        """The rows with the concepts `wanted` (rows × concepts; -1 for either value), where that is possible.

        Only the columns of concepts that differ from `wanted` move. The other concepts are held if some edit
        holds them: `read` tells what came about.
        """
        cells = Cells.of(frame, self.kinds)
        changed = self.changes(cells, wanted, (wanted >= 0) & (wanted != self.read(cells)))
        return cells.put(changed).written(frame, changed)

    def changes(self, cells: Cells, wanted: np.ndarray, asked: np.ndarray) -> dict[str, np.ndarray]:
        """The columns that change when each concept in turn is edited, in the rows where that is `asked`."""
        changed: dict[str, np.ndarray] = {}
        concepts = np.flatnonzero(asked.any(axis=0)).tolist()
        # A row comes once for each of its what-ifs, and those that agree in what a search reads share it.
        origins = _keys(cells, {name for concept in concepts for name in self._reads(concept)})
        for concept in concepts:
            move, now, others = self.moves[concept], cells.put(changed), self._sharing(concept)
            keys = mix(origins) + _keys(now, self._reads(concept, like=False).intersection(changed))
            keys = mix(keys) + row_keys(np.hstack([wanted[:, others], asked[:, others]]).astype(np.int8))
            # An earlier edit may have brought this one about.
            done = now.differs(cells, move.condition.columns) & (
                move.condition.holds(now) == wanted[:, concept]
            )
            moved = {name: now[name].copy() for name in self.locate(concept)}
            for value in (0, 1):
                rows = np.flatnonzero(asked[:, concept] & ~done & (wanted[:, concept] == value))
                holders, groups = distinct(keys[rows])
                for start in range(0, len(holders) if len(move.pools[value]) else 0, CHUNK):
                    at = rows[holders[start : start + CHUNK]]
                    found = self._edited(concept, value, cells.take(at), now.take(at), wanted[at], asked[at])
                    for name, values in moved.items():
                        values[at] = found[name]
                for values in moved.values():
                    values[rows] = values[rows[holders][groups]]
            changed |= moved
        return changed

    def _sharing(self, concept: int) -> list[int]:
        """The other concepts that read a column which an edit of this one may change."""
        reach, moves = set(self.constraints.reach(self.moves[concept].columns)), enumerate(self.moves)
        return [k for k, each in moves if k != concept and not reach.isdisjoint(each.condition.columns)]

    def _reads(self, concept: int, like: bool = True) -> set[str]:
        """The columns that a search reads, with or without those by which it finds similar rows."""
        read = (name for k in (concept, *self._sharing(concept)) for name in self.moves[k].condition.columns)
        alike = self.moves[concept].likeness.columns if like else []
        return {*self.locate(concept), *self.constraints.columns, *read, *alike}

    def _edited(
        self, concept: int, value: int, unedited: Cells, rows: Cells, wanted: np.ndarray, asked: np.ndarray
    ) -> Cells:
        """The best edit within the constraints. Where an ordering blocks all, its other column moves too."""
        strict, holds, names = self.constraints, self.moves[concept].condition.holds, self.locate(concept)
        edited = self._search(strict, concept, value, unedited, rows, wanted, asked)
        blocked = np.flatnonzero(holds(edited) != value)
        if not len(blocked) or names == strict.reach(self.moves[concept].columns):
            return edited
        loose = replace(strict, requirements=[e for e in strict.requirements if e not in strict.orderings])
        old = rows.take(blocked)
        new = self._search(
            loose, concept, value, unedited.take(blocked), old, wanted[blocked], asked[blocked]
        )
        new = strict.ordered(old, new)
        kept, cells = (
            strict.kept(new, old, names) & (holds(new) == value),
            {n: edited[n].copy() for n in names},
        )
        for name, values in cells.items():
            values[blocked[kept]] = new[name][kept]
        return edited.put(cells)

    def _search(
        self,
        constraints: FittedConstraints,
        concept: int,
        value: int,
        unedited: Cells,
        rows: Cells,
        wanted: np.ndarray,
        asked: np.ndarray,
    ) -> Cells:
        """Donors are like the row as it was, so that other edits do not sway which value this one takes."""
        move = self.moves[concept]
        pool = move.pools[value]
        donors = self.kinds.take(pool)
        distances, held = move.likeness.distances(unedited, self._grades[concept][value]), []
        for other in self._sharing(concept):
            condition = self.moves[other].condition
            weights = np.where(asked[:, other], ASKED if other < concept else 1, wanted[:, other] >= 0)
            held.append(Held(condition, wanted[:, other], weights))
            distances += UNLIKE * (wanted[:, [other]] == 1 - condition.holds(donors))
        similar = pool[nearest(distances, NEIGHBOURS * ROUNDS)]
        found = Search(Material(constraints, self.kinds, self.ranges), move, rows, bool(value), held).run(
            similar
        )
        return constraints.derive(rows, rows.put(found), found)


def fit_editor(
    frame: pd.DataFrame,
    conditions: Mapping[str, Condition],
    constraints: FittedConstraints,
    change: Mapping[str, Sequence[str] | None] | None = None,
    categorical: Collection[str] = (),
) -> RuleEditor:
    """An editor whose donors are rows of `frame`, the same ones whenever the table is the same.

    `change` gives the columns that some concepts may move; `categorical`, those whose numbers are only codes.
    """
    order, labels = scattered(len(frame), len(frame)), labels_of(frame)
    cells, blocks, moves = Cells.of(frame).take(order), dict[str, Block](), []
    names = [name for name in labels if cells.kind(name).name != "other"]

    def continuous(name: str) -> bool:
        return (
            name not in categorical and constraints.blocks([name]) == [[name]] and is_continuous(cells, name)
        )

    for concept, condition in conditions.items():
        try:
            columns = (change or {}).get(concept) or condition.columns
            for name in (name for name in columns if name not in labels):
                raise absent("column", name, labels)
            for block in constraints.blocks(columns):
                if block[0] not in blocks:
                    blocks[block[0]] = Block.of(cells, block, continuous(block[0]))
            own = [blocks[block[0]] for block in constraints.blocks(columns)]
            moves.append(fit_move(cells, names, condition, own, constraints))
        except WhyboxError as error:
            raise WhyboxError(f"In the concept {concept!r}: {error}") from error
    read = [name for move in moves for name in move.condition.columns]
    reach = constraints.reach(
        [*constraints.columns, *read, *(name for move in moves for name in move.columns)]
    )
    derived = {formula.column for formula in constraints.formulas}
    ranges = {name: ValueRange.of(cells, name) for name in reach if name in derived or continuous(name)}
    used = set(reach).union(*(move.likeness.columns for move in moves))
    lent = [*(pool for move in moves for pool in move.pools), *(block.options for block in blocks.values())]
    # Each column's first cell that is not empty shows its kind.
    rows = np.unique(np.concatenate([[0, *(pd.notna(cells[name]).argmax() for name in used)], *lent]))
    donors = pd.DataFrame(
        {name: _storable(frame[labels[name]].iloc[order[rows]]) for name in labels if name in used}
    )
    return RuleEditor([_renumbered(move, rows) for move in moves], constraints, donors, ranges)


def _keys(cells: Cells, names: Collection[str]) -> np.ndarray:
    """The same for rows that have the same cells in these columns."""
    codes = np.array([pd.factorize(cells[name])[0] for name in sorted(names)], dtype=np.int64)
    return row_keys(codes.reshape(len(names), cells.size).T)


def _storable(column: pd.Series) -> pd.Series:
    """Dates, decimals and flags that are Python objects, in a dtype of their own."""
    column, kind = column.reset_index(drop=True), Kind.of(column).name
    if column.dtype != object or kind in ("text", "other"):
        return column
    return (
        pd.to_datetime(column)
        if kind == "date"
        else column.astype("boolean" if kind == "flag" else "float64")
    )


def _renumbered(move: Move, rows: np.ndarray) -> Move:
    blocks = [replace(block, options=np.searchsorted(rows, block.options)) for block in move.blocks]
    return replace(move, blocks=blocks, pools=[np.searchsorted(rows, pool) for pool in move.pools])
