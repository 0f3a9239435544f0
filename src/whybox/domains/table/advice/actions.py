"""What advice may do to some rows. A plan gives each block one of its options, or -1 to leave it."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from whybox.domains.table import Rows
from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.editing.editor import RowEditor
from whybox.domains.table.editing.values import Block, ordinal
from whybox.domains.table.places import own_columns
from whybox.engine.engine import Engine
from whybox.maths.hashing import distinct, mix, row_keys
from whybox.outputs import unscaled

NOISY_TRIES = 16  # a plan must get the goal from a noisy model so many times in a row


@dataclass(frozen=True)
class ActionSet:
    """Carries plans out: moves their columns, lets others follow, and asks the model if that is permitted."""

    engine: Engine
    editor: RowEditor
    immutable: list[int]
    goal: int  # the position of the wanted decision
    graph_binds: bool  # do descendants follow?

    @property
    def constraints(self) -> FittedConstraints:
        return self.editor.constraints

    @cached_property
    def derived(self) -> set[str]:
        return {each.column for each in self.constraints.formulas}

    @property
    def rows(self) -> Rows:
        return cast(Rows, self.engine.query.inputs)

    @cached_property
    def cells(self) -> Cells:
        return self.rows.cells(self.editor.kinds)

    @cached_property
    def homes(self) -> list[list[str]]:
        """The columns in which each concept lives."""
        some, codes = self.rows.take(np.arange(0)), self.engine.query.codes[:0]
        places = (self.engine.concepts.locate(some, codes, k) for k in range(codes.shape[1]))
        return [[str(name) for name in own_columns(place)] for place in places]

    @cached_property
    def fixed(self) -> set[str]:
        """An immutable concept fixes its own columns, and leaves those that are derived from them."""
        own = {name for k in self.immutable for name in self.homes[k]}.difference(self.derived)
        return own.union(self.constraints.declared.fixed, self.constraints.context)

    @cached_property
    def free(self) -> set[str]:
        return set(self.constraints.declared.freed).intersection(self.editor.actionable or ()) - self.fixed

    @cached_property
    def blocks(self) -> list[Block]:
        return [each for each in self.editor.blocks if not self.free.isdisjoint(each.columns)]

    def __call__(self, owner: np.ndarray, plans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each plan's support for the goal, -inf if it is not permitted; and whether it gets the goal."""
        assert self.engine.model is not None
        support, holds, output = np.full(len(owner), -np.inf), np.zeros(len(owner), bool), self.engine.output
        size = self.engine.at_once
        for start in range(0, len(owner), size):
            edited, permitted = self.carried_out(owner[start : start + size], plans[start : start + size])
            if len(at := np.flatnonzero(permitted)):
                tries = NOISY_TRIES if self.engine.model.noise else 1
                scores = [self.engine.model.ask(edited.take(at)) for _ in range(tries)]
                # In single precision, so that a model's rounding, which varies with the batch, breaks no tie.
                support[start + at] = output.support(np.mean(scores, axis=0), self.goal).astype(np.float32)
                holds[start + at] = np.all([output.holds(each, self.goal) for each in scores], axis=0)
        return support, holds

    def carried_out(self, owner: np.ndarray, plans: np.ndarray) -> tuple[Rows, np.ndarray]:
        """The edited rows, and whether each is permitted."""
        rows, old, moved = self.rows.take(owner), self.cells.take(owner), {}
        permitted = np.ones(len(owner), dtype=bool)
        for number in np.flatnonzero((plans >= 0).any(axis=0)).tolist():
            at, columns = np.flatnonzero(plans[:, number] >= 0), self.blocks[number].columns
            options = self.options[number].take(plans[at, number])
            for name in columns:
                moved[name] = old[name].copy()
                moved[name][at] = options[name]
            permitted[at] &= old.put(moved).take(at).differs(old.take(at), self.free.intersection(columns))
        new = self.constraints.derive(old, old.put(moved), moved)
        edited = rows.rewritten(new, self.constraints.reach(moved))
        permitted &= self._permitted(old, edited)
        if self.graph_binds and self._has_descendants.any():
            edited = self._followed(owner, old, edited, np.flatnonzero(permitted))
        if self.immutable:
            permitted &= (self.engine.concepts.read(edited) == self.read[owner])[:, self.immutable].all(
                axis=1
            )
        return edited, permitted

    @cached_property
    def options(self) -> list[Cells]:
        return [Cells.of(each.options, self.editor.kinds) for each in self.blocks]

    @cached_property
    def read(self) -> np.ndarray:
        """The concepts that the rows show."""
        return self.engine.concepts.read(self.rows)

    def _permitted(self, old: Cells, edited: Rows) -> np.ndarray:
        new, changed, declared = edited.cells(old), set(edited.patched), self.constraints.declared
        kept = self.constraints.kept(new, old, changed) & self.constraints.in_range(new, old, changed)
        kept &= ~new.differs(old, self.fixed & changed)
        for sign, names in ((1, declared.only_up), (-1, declared.only_down)):
            for name in changed.intersection(names):
                kept &= ~new.differs(old, [name]) | (sign * ordinal(new, name) > sign * ordinal(old, name))

        return kept

    @cached_property
    def _has_descendants(self) -> np.ndarray:
        itself = np.eye(len(self.homes), dtype=bool)
        return (self.engine.causal.reached(itself) & ~itself & self._may_follow).any(axis=1)

    @cached_property
    def _may_follow(self) -> np.ndarray:
        free = np.array([not self.free.isdisjoint(home) for home in self.homes])
        return free & self.engine.concepts.visible & ~np.isin(np.arange(len(free)), self.immutable)

    def _followed(self, owner: np.ndarray, old: Cells, edited: Rows, at: np.ndarray) -> Rows:
        """With the likeliest values of the descendants of the concepts that changed, where permitted."""
        at, shown, wanted = self._descendants(owner, old, edited, at)
        if not len(at):
            return edited
        planned, before = edited.cells(old), old.take(at)
        after = Cells.of(self.engine.concepts.edit(edited.take(at), shown, wanted).frame, old)
        followers = np.flatnonzero((shown != wanted).any(axis=0))
        names = self.constraints.reach(name for k in followers for name in self.homes[k])
        followed = edited.take(at).rewritten(planned.take(at).put({n: after[n] for n in names}), names)
        unfreed = set(names).difference(self.constraints.reach(self.free))
        kept = self._permitted(before, followed) & ~after.differs(planned.take(at), unfreed)
        arrays = {name: planned[name].copy() for name in names}
        for name, array in arrays.items():
            array[at[kept]] = after[name][kept]
        return edited.rewritten(planned.put(arrays), names)

    def _descendants(
        self, owner: np.ndarray, old: Cells, edited: Rows, at: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Those of the plans `at` after which a concept follows; the codes that they show, and should."""
        if not len(at):
            return at, self.read[:0], self.read[:0]
        shown = self.engine.concepts.read(edited.take(at))
        do = np.where(shown != self.read[owner[at]], shown, -1).astype(np.int8)
        causing = ((do >= 0) & self._has_descendants).any(axis=1)
        at, shown, do = at[causing], shown[causing], do[causing]
        holders, groups = distinct(mix(row_keys(do)) + owner[at].astype(np.uint64))
        codes = self.engine.answer(owner[at][holders], do[holders], False, unscaled).codes[groups]
        follows = (codes != self.engine.query.codes[owner[at]]) & (codes != shown) & self._may_follow
        new, old = edited.cells(old).take(at), old.take(at)
        for k in np.flatnonzero(follows.any(axis=0)):
            # Where the plan itself moves a concept's columns, it has settled that concept.
            follows[:, k] &= ~new.differs(old, set(edited.patched).intersection(self.homes[k]))
        some = follows.any(axis=1)
        return at[some], shown[some], np.where(follows, codes, shown)[some]
