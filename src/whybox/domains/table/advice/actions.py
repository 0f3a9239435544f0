"""What advice may do to some rows. A plan gives each block one of its options, or -1 to leave it."""

from collections.abc import Collection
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
from whybox.engine.model import BEYOND_NOISE
from whybox.maths.hashing import distinct, mix, row_keys
from whybox.outputs import unscaled


@dataclass(frozen=True)
class ActionSet:
    """Carries plans out: moves their columns, lets others follow, and asks the model if that is permitted."""

    engine: Engine
    editor: RowEditor
    immutable: list[int]
    goal: int  # the position of the wanted decision
    graph_binds: bool  # whether a concept's descendants follow it
    margin: float | None = None  # by which a plan must get the goal; None also lets it entail further steps
    unread: Collection[str] = ()  # columns to which the model does not respond

    @property
    def constraints(self) -> FittedConstraints:
        return self.editor.constraints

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
        own = {name for k in self.immutable for name in self.homes[k]}.difference(self.constraints.derived)
        return own.union(self.constraints.declared.fixed, self.constraints.context)

    @cached_property
    def free(self) -> set[str]:
        return set(self.constraints.declared.freed).intersection(self.editor.actionable or ()) - self.fixed

    @cached_property
    def blocks(self) -> list[Block]:
        """Without the unread ones, unless a concept may follow them, or there are no others."""
        blocks = [each for each in self.editor.blocks if not self.free.isdisjoint(each.columns)]
        unread = set(() if self.follows_graph else self.unread)
        return [each for each in blocks if not unread.issuperset(each.columns)] or blocks[:1]

    @cached_property
    def hopeful(self) -> np.ndarray:
        """The rows for which some plan may have failed only for its margin, or for an impossible pair."""
        return np.zeros(len(self.rows), dtype=bool)

    def __call__(self, owner: np.ndarray, plans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each plan's support for the goal, -inf if it is not permitted; and whether it gets the goal."""
        assert self.engine.model is not None
        support, holds, output = np.full(len(owner), -np.inf), np.zeros(len(owner), bool), self.engine.output
        size = self.engine.at_once
        for start in range(0, len(owner), size):
            edited, permitted = self.carried_out(owner[start : start + size], plans[start : start + size])
            if len(at := np.flatnonzero(permitted)):
                scores = self.engine.model.ask(edited.take(at))
                # In single precision, so that a model's rounding, which varies with the batch, breaks no tie.
                support[start + at] = np.nan_to_num(output.support(scores, self.goal), nan=-np.inf).astype(
                    np.float32
                )
                beyond = output.margin(scores, self.goal) - BEYOND_NOISE * self.engine.model.error
                turns = output.holds(scores, self.goal) & (beyond >= 0)
                self.hopeful[owner[start + at[turns]]] = True
                holds[start + at] = turns & (beyond >= (self.margin or 0))
        return support, holds

    def carried_out(self, owner: np.ndarray, plans: np.ndarray) -> tuple[Rows, np.ndarray]:
        """The edited rows, and whether each is permitted."""
        old, permitted, moved = self.cells.take(owner), np.ones(len(owner), bool), dict[str, np.ndarray]()
        for number in np.flatnonzero((plans >= 0).any(axis=0)).tolist():
            at, columns = np.flatnonzero(plans[:, number] >= 0), self.blocks[number].columns
            options = self.options[number].take(plans[at, number])
            moved |= old.put({name: options[name] for name in columns}, at).arrays
            permitted[at] &= options.differs(old.take(at), self.free.intersection(columns))
        new, followers = self.editor.follow(old, old.put(moved), self._steps, self._firm)
        edited = self.rows.take(owner).rewritten(new, [*self.constraints.reach(moved), *followers])
        permitted &= self._permitted(old, edited)
        if self.follows_graph and permitted.any():
            edited = self._followed(owner, old, edited, np.flatnonzero(permitted))
        clashing = (self.constraints.pairs.brought_about(old, edited.cells(old), edited.patched) >= 0).any(
            axis=1
        )
        self.hopeful[owner[permitted & clashing]], permitted = True, permitted & ~clashing
        if held := self.immutable:
            permitted &= (self.engine.concepts.read(edited) == self.read[owner])[:, held].all(axis=1)
        return edited, permitted

    @cached_property
    def _steps(self) -> list[str]:
        return [name for each in self.blocks for name in each.columns]

    @cached_property
    def trailing(self) -> set[str]:
        """Near-copies and near-products, which follow a step by themselves."""
        return {name for each in self.constraints.near for name in each.columns}

    @cached_property
    def _firm(self) -> set[str]:
        """No other column gives way to an impossible pair unless it is freed: never a person's sex."""
        loose = self.trailing if self.margin is not None else self.trailing | self.free
        return {*self.cells.labels}.difference(self.constraints.reach(loose)) | self.fixed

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
        for name in changed.intersection(self.constraints.codes):
            coded = self.constraints.dictionary[name].is_special
            kept &= ~new.differs(old, [name]) | ~(coded(old[name]) | coded(new[name]))
        for sign, names in ((1, declared.only_up), (-1, declared.only_down)):
            for name in changed.intersection(names):
                kept &= ~new.differs(old, [name]) | (sign * ordinal(new, name) > sign * ordinal(old, name))
        return kept

    @property
    def follows_graph(self) -> bool:
        return self.graph_binds and bool(self._followers.any())

    @cached_property
    def _followers(self) -> np.ndarray:
        """The concepts that descend from another, and whose columns advice may move."""
        itself, free = np.eye(len(self.homes), dtype=bool), [not self.free.isdisjoint(e) for e in self.homes]
        descends = (self.engine.causal.reached(itself) & ~itself).any(axis=0)
        return descends & free & self.engine.concepts.visible & ~itself[self.immutable].any(axis=0)

    def _followed(self, owner: np.ndarray, old: Cells, edited: Rows, at: np.ndarray) -> Rows:
        """The rows `at` get the likeliest values of the changed concepts' descendants, where permitted."""
        engine, planned, owner = self.engine, edited.cells(old), owner[at]
        shown = engine.concepts.read(edited.take(at))
        do = np.where(shown != self.read[owner], shown, -1).astype(np.int8)
        holders, groups = distinct(mix(row_keys(do)) + owner.astype(np.uint64))
        codes = engine.answer(owner[holders], do[holders], False, unscaled).codes[groups]
        # Where the plan itself moves a concept's columns, it decides that concept.
        moved = np.column_stack([planned.differs(old, {*edited.patched} & {*e})[at] for e in self.homes])
        follows = (codes != engine.query.codes[owner]) & self._followers & ~moved
        after = Cells.of(
            engine.concepts.edit(edited.take(at), shown, np.where(follows, codes, shown)).frame, old
        )
        names = self.constraints.reach(n for k in np.flatnonzero(follows.any(axis=0)) for n in self.homes[k])
        kept = self._permitted(old.take(at), edited.take(at).rewritten(after, names))
        kept &= ~after.differs(planned.take(at), {*names}.difference(self.constraints.reach(self.free)))
        return edited.rewritten(planned.put({n: after[n][kept] for n in names}, at[kept]), names)
