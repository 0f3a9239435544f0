"""Reading and editing a set of rules and groups in a table's rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from whybox.concepts.rules.constraints import FittedConstraints
from whybox.concepts.rules.domains import Domain, is_continuous
from whybox.concepts.rules.editing.moves import Block, Condition, Move, fit_move
from whybox.concepts.rules.editing.neighbours import nearest
from whybox.concepts.rules.editing.search import NEIGHBOURS, ROUNDS, Held, Material, Search
from whybox.errors import WhyboxError, absent
from whybox.modalities.table.cells import Cells, Kind, labels_of, scattered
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
    domains: dict[str, Domain]  # of the continuous and the derived columns

    @cached_property
    def kinds(self) -> Cells:
        """The donors' cells, whose kinds those of later rows must have."""
        return Cells.of(self.donors)

    def read(self, rows: pd.DataFrame | Cells) -> np.ndarray:
        """Rows × concepts, 1 where the row has the concept and else 0."""
        cells = rows if isinstance(rows, Cells) else Cells.of(rows, self.kinds)
        shown = np.array([move.condition.holds(cells) for move in self.moves], dtype=np.int8)
        return shown.reshape(len(self.moves), cells.size).T

    def locate(self, concept: int) -> list[str]:
        """The columns that an edit of the concept may change, with the tied and derived ones that follow."""
        return self.constraints.reach(self.moves[concept].columns)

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
        for concept in np.flatnonzero(asked.any(axis=0)).tolist():
            move, now = self.moves[concept], cells.put(changed)
            # An earlier edit may have brought this one about.
            done = now.differs(cells, move.condition.columns) & (
                move.condition.holds(now) == wanted[:, concept]
            )
            moved = {name: now[name].copy() for name in move.columns}
            for value in (0, 1):
                rows = np.flatnonzero(asked[:, concept] & ~done & (wanted[:, concept] == value))
                for start in range(0, len(rows) if len(move.pools[value]) else 0, CHUNK):
                    at = rows[start : start + CHUNK]
                    found = self._search(concept, value, now.take(at), wanted[at], asked[at])
                    for name, values in found.items():
                        moved[name][at] = values
            edited = self.constraints.derive(now, now.put(moved), moved)
            changed |= {name: edited[name] for name in self.locate(concept)}
        return changed

    def _search(
        self, concept: int, value: int, rows: Cells, wanted: np.ndarray, asked: np.ndarray
    ) -> dict[str, np.ndarray]:
        move, reach = self.moves[concept], set(self.locate(concept))
        pool = move.pools[value]
        donors = self.kinds.take(pool)
        distances, held = move.likeness.distances(rows, donors), []
        for other, each in enumerate(self.moves):
            if other != concept and not reach.isdisjoint(each.condition.columns):
                weights = np.where(asked[:, other], ASKED if other < concept else 1, wanted[:, other] >= 0)
                held.append(Held(each.condition, wanted[:, other], weights))
                distances += UNLIKE * (wanted[:, [other]] == 1 - each.condition.holds(donors))
        similar = pool[nearest(distances, NEIGHBOURS * ROUNDS)]
        material = Material(self.constraints, self.kinds, self.domains)
        return Search(material, move, rows, bool(value), held).run(similar)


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
    domains = {name: Domain.of(cells, name) for name in reach if name in derived or continuous(name)}
    used = set(reach).union(*(move.likeness.columns for move in moves))
    lent = [*(pool for move in moves for pool in move.pools), *(block.options for block in blocks.values())]
    # Each column's first cell that is not empty shows its kind.
    rows = np.unique(np.concatenate([[0, *(pd.notna(cells[name]).argmax() for name in used)], *lent]))
    donors = pd.DataFrame(
        {name: _storable(frame[labels[name]].iloc[order[rows]]) for name in labels if name in used}
    )
    return RuleEditor([_renumbered(move, rows) for move in moves], constraints, donors, domains)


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
