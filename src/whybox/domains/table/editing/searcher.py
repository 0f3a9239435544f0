"""Search for one concept's edit in many rows, with all that does not depend on them worked out once."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from whybox.domains.table.cells import CELLS_AT_ONCE, Cells
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.editing.following import Following, Held, Reader, Values
from whybox.domains.table.editing.neighbours import IN_CACHE, Neighbours
from whybox.domains.table.editing.search import EditSearch
from whybox.domains.table.editing.values import POOL, Block
from whybox.domains.table.rules.language import Term
from whybox.maths.hashing import distinct, row_keys


@dataclass(frozen=True)
class Searcher:
    following: Following
    options: list[Block]
    reader: Reader
    neighbours: Neighbours
    _exposed: dict[tuple[str, ...], tuple[list[int], np.ndarray]] = field(default_factory=dict)

    def __call__(self, real: Cells, now: Cells, wanted: np.ndarray, held: list[Held]) -> Values:
        """The concept's own edit of the rows `now`, which earlier edits have made of the `real` ones."""
        moved = {name: now[name].copy() for name in self.following.trailing}
        codes = self.constraints.pairs.codes(now, self._binned)
        holders = groups = np.arange(now.size)
        if now.size > IN_CACHE:
            # A row comes once for each of its what-ifs. Those that agree in all that is read share a search.
            read = set(self._read).union(*(each.reader.columns for each in held))
            facts = [*(now[name] for name in read), *(real[name] for name in self.neighbours.columns), wanted]
            facts = [pd.factorize(e)[0] for e in (*facts, *(marks for each in held for marks in each[1:]))]
            holders, groups = distinct(row_keys(np.column_stack([*facts, codes])))
        # Donors are like the row as it was, so that other edits do not sway this one's values.
        near = self.neighbours.nearest(real.take(holders), wanted[holders])
        counts, size = (near >= 0).sum(axis=1), CELLS_AT_ONCE // POOL
        for count in set(counts.tolist()) - {0}:
            own = np.flatnonzero(counts == count)
            for part in (own[start : start + size] for start in range(0, len(own), size)):
                at = holders[part]
                edit = now.take(at), codes[at], wanted[at], [each.take(at) for each in held]
                for name, values in EditSearch(self, *edit, near[part, :count]).run().items():
                    moved[name][at] = values
        return moved if holders is groups else {name: each[holders[groups]] for name, each in moved.items()}

    @cached_property
    def constraints(self) -> FittedConstraints:
        """Without the concept's own levels, one of which a row has once it has its wanted value."""
        every = self.following.constraints
        return replace(every, levels=[each for each in every.levels if each != self.reader])

    @cached_property
    def blocks(self) -> list[list[str]]:
        return self.constraints.blocks(self.following.moved)

    @cached_property
    def swept(self) -> list[Block]:
        """The candidate values of those blocks."""
        return [each for own, *_ in self.blocks for each in self.options if each.columns[0] == own]

    @cached_property
    def reach(self) -> list[str]:
        return self.constraints.reach(self.following.moved)

    @cached_property
    def terms(self) -> list[Term]:
        return self.reader.terms(self.neighbours.donors)

    def exposed(self, names: list[str]) -> tuple[list[int], np.ndarray]:
        """The blocks of these columns that are linked with one that stays; and which blocks stay."""
        if (key := tuple(names)) not in self._exposed:
            pairs = self.constraints.pairs
            moved = pairs.holding(self.constraints.reach(names))
            stays = ~np.isin(np.arange(len(pairs.blocks)), moved + pairs.holding(self.following.near))
            self._exposed[key] = [each for each in moved if stays[pairs.links[each]].any()], stays
        return self._exposed[key]

    @cached_property
    def _binned(self) -> list[int]:
        """The blocks with which a candidate may make an impossible pair."""
        pairs = self.constraints.pairs
        return pairs.around(pairs.holding(self.reach))

    @cached_property
    def _read(self) -> set[str]:
        moved, constraints = set(self.following.trailing), self.following.constraints
        bound = [e.columns for e in (*constraints.laws, *constraints.near) if moved.intersection(e.columns)]
        return moved.union(self.reader.columns, *bound)
