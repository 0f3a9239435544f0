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
from whybox.modalities.table.cells import Cells, labels_of, scattered

CHUNK = 4096  # rows searched at once, which bounds the memory
UNLIKE = 100  # the distance added for each other concept that a donor has and the row should not
ASKED = 100.0  # a concept that was asked to change outweighs any that are only held


@dataclass(frozen=True)
class RuleEditor:
    """Yes-or-no concepts that are read exactly. Nothing in it is random."""

    moves: list[Move]
    constraints: FittedConstraints
    donors: pd.DataFrame
    domains: dict[str, Domain]

    def read(self, frame: pd.DataFrame) -> np.ndarray:
        """Rows × concepts, 1 where the row has the concept and else 0."""
        return self._read(Cells.of(frame, self._material.donors))

    def locate(self, concept: int) -> list[str]:
        """The columns that an edit of the concept may change, with the tied and derived ones that follow."""
        return self.constraints.reach(self.moves[concept].columns)

    def edit(self, frame: pd.DataFrame, wanted: np.ndarray, asked: np.ndarray | None = None) -> pd.DataFrame:
        """The rows with the concepts `wanted` (rows × concepts; -1 for either value), where that is possible.

        Only the columns of concepts that are `asked` to change move; by default, those that differ from
        `wanted`. The other concepts are held if some edit holds them: `read` tells what came about.
        """
        cells = Cells.of(frame, self._material.donors)
        shown = self._read(cells)
        asked = (wanted >= 0) & (wanted != shown if asked is None else asked)
        changed: dict[str, np.ndarray] = {}
        for concept in np.flatnonzero(asked.any(axis=0)).tolist():
            now, reach = cells.put(changed), self.locate(concept)
            lacking = asked[:, concept] & (self.moves[concept].condition.holds(now) != wanted[:, concept])
            moved = {name: now[name].copy() for name in self.moves[concept].columns}
            for value in (0, 1):
                rows = np.flatnonzero(lacking & (wanted[:, concept] == value))
                for start in range(0, len(rows) if len(self.moves[concept].pools[value]) else 0, CHUNK):
                    at = rows[start : start + CHUNK]
                    for name, values in self._search(
                        concept, value, now.take(at), wanted[at], asked[at]
                    ).items():
                        moved[name][at] = values
            edited = self.constraints.derive(now, now.put(moved), moved)
            changed |= {name: edited[name] for name in reach}
        return cells.put(changed).written(frame, changed)

    def _search(
        self, concept: int, value: int, rows: Cells, wanted: np.ndarray, asked: np.ndarray
    ) -> dict[str, np.ndarray]:
        move, reach = self.moves[concept], set(self.locate(concept))
        pool = move.pools[value]
        donors = self._material.donors.take(pool)
        distances, held = move.likeness.distances(rows, donors), []
        for other, each in enumerate(self.moves):
            if other != concept and not reach.isdisjoint(each.condition.columns):
                weights = np.where(asked[:, other], ASKED if other < concept else 1, wanted[:, other] >= 0)
                held.append(Held(each.condition, wanted[:, other], weights))
                distances += UNLIKE * (wanted[:, [other]] == 1 - each.condition.holds(donors))
        similar = pool[nearest(distances, NEIGHBOURS * ROUNDS)]
        return Search(self._material, move, rows, bool(value), held).run(similar)

    def _read(self, cells: Cells) -> np.ndarray:
        shown = np.array([move.condition.holds(cells) for move in self.moves], dtype=np.int64)
        return shown.reshape(len(self.moves), cells.size).T

    @cached_property
    def _material(self) -> Material:
        return Material(self.constraints, Cells.of(self.donors), self.domains)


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
    for concept, condition in conditions.items():
        try:
            columns = (change or {}).get(concept) or condition.columns
            for name in (name for name in columns if name not in labels):
                raise absent("column", name, labels)
            for block in constraints.blocks(columns):
                if block[0] not in blocks:
                    free = len(block) == 1 and block[0] not in categorical and is_continuous(cells, block[0])
                    blocks[block[0]] = Block.of(cells, block, free)
            own = [blocks[block[0]] for block in constraints.blocks(columns)]
            moves.append(fit_move(cells, names, condition, own, constraints))
        except WhyboxError as error:
            raise WhyboxError(f"In the concept {concept!r}: {error}") from error
    reach = constraints.reach(name for move in moves for name in move.columns)
    domains = {name: Domain.of(cells, name) for name in reach if cells.kind(name).numeric}
    used = {*reach, *constraints.columns}.union(*([*m.condition.columns, *m.likeness.columns] for m in moves))
    lent = [
        np.zeros(1, int),
        *(pool for move in moves for pool in move.pools),
        *(b.options for b in blocks.values()),
    ]
    rows = np.unique(np.concatenate(lent))
    donors = frame.iloc[order[rows]][[label for name, label in labels.items() if name in used]]
    return RuleEditor(
        [_renumbered(move, rows) for move in moves], constraints, donors.reset_index(drop=True), domains
    )


def _renumbered(move: Move, rows: np.ndarray) -> Move:
    blocks = [replace(block, options=np.searchsorted(rows, block.options)) for block in move.blocks]
    return replace(move, blocks=blocks, pools=[np.searchsorted(rows, pool) for pool in move.pools])
