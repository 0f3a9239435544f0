"""What follows when some columns of a row are set, so that the row could still be real.

Numbers that nearly determine each other move together. Then each cell that makes an impossible pair with a
moved one takes a typical value among those that make none.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import softmax

from whybox.domains.table.cells import CELLS_AT_ONCE, Cells
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.constraints.fitted import ATTEMPTS
from whybox.domains.table.constraints.near import Regression
from whybox.domains.table.rules.language import Term

Values = Mapping[str, np.ndarray]


class Reader(Protocol):
    """Reads a concept from a row's cells: a rule, a group's response, or the classifier of a label."""

    @property
    def columns(self) -> list[str]: ...

    def read(self, cells: Cells) -> np.ndarray:
        """The code of each row's value."""

    def terms(self, cells: Cells) -> list[Term]:
        """The quantities that decide the value. An edit makes them typical of similar rows."""


class Held(NamedTuple):
    """A concept, and the value that each row should keep."""

    reader: Reader
    wanted: np.ndarray
    just_set: np.ndarray  # rows in which an edit set it, as it was asked to

    def take(self, rows: np.ndarray) -> "Held":
        return Held(self.reader, self.wanted[rows], self.just_set[rows])


@dataclass(frozen=True)
class Following:
    """The followers of the columns `moved`. Only a column that is linked with one of those can be one."""

    constraints: FittedConstraints
    moved: list[str]
    firm: frozenset[str]  # columns that never follow
    pinned: frozenset[str] = frozenset()  # and those that do not where they were set

    @cached_property
    def near(self) -> list[str]:
        """The numbers that follow by a regression."""
        return [name for each in self._regressions for name in each.followers]

    @cached_property
    def trailing(self) -> list[str]:
        """The columns that may change before any pair is mended."""
        return self.constraints.pushed([*self.moved, *self.near])

    @cached_property
    def columns(self) -> list[str]:
        """All that may change."""
        steps = self, *self._yielding.values()
        return list(dict.fromkeys(name for each in steps for name in each.trailing))

    def trailed(self, old: Cells, new: Cells) -> Cells:
        """`new` with near and derived columns following."""
        given, constraints = new, self.constraints
        for each in self._regressions:
            new = each.followed(old, new, constraints.ranges, constraints.codes)
        for name in self.pinned.intersection(self.near):
            new = new.put({name: np.where(given.differs(old, [name]), given[name], new[name])})
        return constraints.derive(old, new, self.trailing)

    def __call__(self, old: Cells, new: Cells, rows: np.ndarray, held: Sequence[Held] = ()) -> Cells:
        """`new` with all followers in these rows. Numbers do not follow where that breaks a constraint."""
        if self.near:
            start, given = old.take(rows), new.take(rows)
            trailed = self.constraints.ordered(start, self.trailed(start, given), self.trailing)
            kept = self.constraints.kept(trailed, given, self.trailing)
            new = new.put({name: trailed[name][kept] for name in self.trailing}, rows[kept])
        return new.put(self.mended(old, new, rows, held))

    def mended(self, old: Cells, new: Cells, rows: np.ndarray, held: Sequence[Held]) -> Values:
        """The columns that change so that these rows have no new impossible pair, as far as they can."""
        pairs, changed = self.constraints.pairs, dict[str, np.ndarray]()
        if not self._yielding:
            return changed
        clashing = pairs.brought_about(old.take(rows), new.take(rows), self.trailing)
        rows = rows[(clashing[:, list(self._yielding)] >= 0).any(axis=1)]
        size = CELLS_AT_ONCE // (len(self.trailing) + np.diff(pairs.starts).max())
        for at in (rows[start : start + size] for start in range(0, len(rows), size)):
            own = self._mended(old.take(at), new.take(at), [each.take(at) for each in held])
            changed |= new.put(changed).put(own, at).arrays
        return changed

    def _mended(self, old: Cells, new: Cells, held: list[Held]) -> Values:
        pairs, changed = self.constraints.pairs, dict[str, np.ndarray]()
        before = pairs.codes(old, pairs.around(pairs.holding(self.columns)))
        after = pairs.codes(new, pairs.holding(self.trailing), before)
        loose = np.isin(np.arange(len(pairs.blocks)), list(self._yielding))
        staying = ~loose
        staying[pairs.holding(set(self._factors) - self.firm)] = False
        for _ in range(ATTEMPTS):
            clashing, start = pairs.partners(before, after) >= 0, after.copy()
            for block in np.flatnonzero(clashing.any(axis=0) & loose).tolist():
                step, now = self._yielding[block], new.put(changed)
                was_set = now.differs(old, self.pinned.intersection(step.moved))
                rows = np.flatnonzero(clashing[:, block] & ~was_set)
                settled = staying | (after[rows] != before[rows])
                standing = after[rows], settled, settled | ~clashing[rows]
                own = [each.take(rows) for each in held]
                better, chosen = step._rebinned(block, now.take(rows), *standing, own)
                rows = rows[better]
                changed |= now.put({name: chosen[name] for name in step.trailing}, rows).arrays
                after[rows] = pairs.codes(chosen, pairs.holding(step.trailing), after[rows])
            if (after == start).all():
                break
        return changed

    def _rebinned(
        self,
        block: int,
        rows: Cells,
        codes: np.ndarray,
        settled: np.ndarray,
        telling: np.ndarray,
        held: list[Held],
    ) -> tuple[np.ndarray, Cells]:
        """The rows in which another bin of this block is better, and those rows with its typical cells.

        A bin's faults are, worst first: an impossible pair with a `settled` cell, to lose a held concept, and
        a pair with a cell that can follow in turn. Of the bins with the fewest, it takes the median by naive
        Bayes from the `telling` cells: a middling number, or the category of most such rows.
        """
        pairs, constraints, each = self.constraints.pairs, self.constraints, np.arange(rows.size)
        span, options = pairs.span(block), pairs.blocks[block].typical.options
        firm, soft = (pairs.summed(pairs.impossible, block, codes, e) for e in (settled, ~settled))
        row, option = np.nonzero(firm[:, :-1] < firm[each, codes[:, block] - span.start, None])
        old = rows.take(row)
        new = self.trailed(old, old.put({name: options[name][option] for name in self.moved}))
        new, lost = constraints.ordered(old, new, self.trailing), np.zeros(len(row))
        kept = constraints.kept(new, old, self.trailing)
        for reader, wanted, just_set in (e for e in held if {*self.trailing} & {*e.reader.columns}):
            lost += (turned := reader.read(new) != wanted[row])
            kept &= ~(turned & just_set[row])
        faults, tried = np.full(firm.shape, np.inf), np.zeros(firm.shape, int)
        digits = firm[row, option], lost, soft[row, option]
        faults[row, option] = np.where(kept, np.polyval(digits, len(pairs.blocks) + len(held)), np.inf)
        tried[row, option], fewest = np.arange(len(row)), faults.min(axis=1, keepdims=True)
        logits = pairs.lifts.diagonal()[span] + pairs.summed(pairs.lifts, block, codes, telling)
        chances = softmax(np.where(faults == fewest, logits, -np.inf), axis=1)
        median = (chances.cumsum(axis=1) < 0.5).sum(axis=1)
        better = np.flatnonzero(np.isfinite(fewest))
        return better, new.take(tried[better, median[better]])

    @cached_property
    def _regressions(self) -> list[Regression]:
        """In turn: what follows in one relation leads in the next, as a product does in a total."""
        constraints, moved = self.constraints, set(self.constraints.reach(self.moved))
        waiting, settled, found = list(constraints.near), set[str](), []
        while due := [at for at, each in enumerate(waiting) if not moved.isdisjoint(each.columns)]:
            names = (relation := waiting.pop(due[0])).columns
            firm = [n for n in names if n in settled or n not in constraints.ranges or self._is_firm(n)]
            found.append(relation.regression(moved, firm))
            moved.update(found[-1].followers)
            settled.update(names)
        return [each for each in found if each.followers]

    @cached_property
    def _factors(self) -> list[str]:
        """A product's other factor is linked with it, but need not follow: the regression allows for it."""
        return [n for each in self._regressions for n in each.given if n not in (*self.moved, *self.near)]

    @cached_property
    def _yielding(self) -> dict[int, "Following"]:
        """The blocks that may be mended, with their own followers."""
        constraints, pairs = self.constraints, self.constraints.pairs
        linked = set(pairs.around(pairs.holding(self.trailing))).difference(pairs.holding(self._factors))
        linked.update(pairs.around(pairs.holding(constraints.reach(self.moved))))
        firm, found = self.firm.union(self.moved, self.near, self._factors), {}
        for block in sorted(linked):
            names = pairs.blocks[block].typical.columns
            if names[0] not in constraints.derived and not self._is_firm(names[0]):
                own = firm.union(names, self.pinned)
                found[block] = replace(self, moved=names, firm=own, pinned=frozenset())
        return found

    def _is_firm(self, name: str) -> bool:
        return not self.firm.isdisjoint(self.constraints.reach([name]))
