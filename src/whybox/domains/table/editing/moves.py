"""What is fitted for editing one concept: the columns that move, and the real rows that lend values."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import qmc

from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.editing.neighbours import Likeness
from whybox.domains.table.rules.groups import Response
from whybox.domains.table.rules.language import Expression
from whybox.errors import WhyboxError
from whybox.maths.hashing import row_keys
from whybox.tags import stored

POOL = 256  # donors for each value
MOST_OPTIONS = 100
PROBE = 2000

Condition = Expression | Response


@stored("block")
@dataclass(frozen=True)
class Block:
    """Columns that move as one. `options` are donors that show its values; none if it is continuous."""

    columns: list[str]
    options: np.ndarray

    @classmethod
    def of(cls, cells: Cells, columns: list[str], continuous: bool) -> "Block":
        if continuous:
            return cls(columns, np.zeros(0, dtype=int))
        codes = np.column_stack([pd.factorize(cells[name])[0] for name in columns])
        _, first, counts = np.unique(row_keys(codes), return_index=True, return_counts=True)
        order = np.lexsort((first, -counts, (codes[first] < 0).any(axis=1)))
        return cls(columns, first[order][:MOST_OPTIONS])

    @property
    def continuous(self) -> bool:
        return not len(self.options)


@stored("rule-move")
@dataclass(frozen=True)
class Move:
    condition: Condition
    blocks: list[Block]
    likeness: Likeness
    pools: list[np.ndarray]  # the donors that lack the concept, and those that have it

    @property
    def columns(self) -> list[str]:
        return [name for block in self.blocks for name in block.columns]

    @property
    def together(self) -> bool:
        """Whether several blocks take their values from one donor, as a group's do."""
        return isinstance(self.condition, Response) and len(self.blocks) > 1

    @property
    def subsets(self) -> list[list[Block]]:
        """The sets of blocks to try, smallest first."""
        count = len(self.blocks)
        sizes = {count} if self.together else {1, 2 if 2 < count < 5 else 1, count}
        return [list(subset) for size in sorted(sizes) for subset in combinations(self.blocks, size)]


def fit_move(
    cells: Cells, names: list[str], condition: Condition, blocks: list[Block], constraints: FittedConstraints
) -> Move:
    """Donors are the first suitable rows of `cells`, which come in a scattered order."""
    has, moved = condition.holds(cells), [name for block in blocks for name in block.columns]
    reach = constraints.reach(moved)
    if set(reach).isdisjoint(condition.columns):
        raise WhyboxError(
            f"no change of {moved} can alter its rule. Add one of {condition.columns} to change."
        )
    whole = constraints.kept(cells, None, reach)
    if not condition.tests_empty:
        for name in dict.fromkeys([*moved, *condition.columns]):
            whole &= np.isfinite(cells[name]) if cells.kind(name).numeric else pd.notna(cells[name])
    pools = [np.flatnonzero(rows & whole if (rows & whole).any() else rows)[:POOL] for rows in (~has, has)]
    pools = [_spread(pool, condition.terms(cells)[0](cells.take(pool))) for pool in pools]
    rows = np.union1d(np.arange(min(cells.size, PROBE)), np.concatenate(pools))
    others, read = [name for name in names if name not in reach], constraints.sources(condition.columns)
    return Move(condition, blocks, Likeness.of(cells.take(rows), others, moved, read, has[rows]), pools)


def _spread(pool: np.ndarray, values: np.ndarray) -> np.ndarray:
    """In van der Corput's order of `values`, so that the first few of equally near donors stand for all."""
    ranked = pool[np.argsort(pd.factorize(values)[0] if values.dtype == object else values, kind="stable")]
    quantiles = qmc.Halton(1, scramble=False).random(2 * POOL)[1:, 0]
    return ranked[pd.unique((quantiles * len(pool)).astype(int))] if len(pool) else pool
