"""A table's constraints, ready to judge rows and to mend them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from whybox.core.declared import Constraints
from whybox.core.dictionary import Dictionary
from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints.formulas import Formula
from whybox.domains.table.constraints.near import NearRelation
from whybox.domains.table.constraints.pairs import Pairs
from whybox.domains.table.constraints.ranges import ValueRange
from whybox.domains.table.constraints.ties import Tie
from whybox.domains.table.rules.language import Expression
from whybox.domains.table.rules.levels import Levels
from whybox.tags import stored

ATTEMPTS = 4  # at a possible row, with other donors or a shorter shift, before the row is left as it is


@stored("requirement")
@dataclass(frozen=True)
class Requirement:
    """A rule that every row meets. An empty cell excuses a row, unless the rule tests for one."""

    text: str

    @cached_property
    def expression(self) -> Expression:
        return Expression(self.text)

    @property
    def columns(self) -> list[str]:
        return self.expression.columns

    @property
    def sentence(self) -> str:
        return self.text

    def holds(self, cells: Cells) -> np.ndarray:
        excused = [pd.isna(cells[name]) for name in self.columns if not self.expression.tests_empty]
        return np.any([self.expression.holds(cells), *excused], axis=0)


Law = Formula | Tie | Requirement


@stored("constraints")
@dataclass(frozen=True)
class FittedConstraints:
    """All that binds the edits of one table. Columns go by their names as text."""

    declared: Constraints = field(default_factory=Constraints)
    formulas: list[Formula] = field(default_factory=list)  # each after those that it reads
    ties: list[Tie] = field(default_factory=list)
    requirements: list[Requirement] = field(default_factory=list)
    detected: list[str] = field(default_factory=list)  # the sentences of those that were not declared
    context: list[str] = field(default_factory=list)  # columns that no edit moves
    ranges: dict[str, ValueRange] = field(default_factory=dict)  # of the continuous and the derived columns
    codes: dict[str, list[float]] = field(default_factory=dict)  # numbers that are no amounts
    levels: list[Levels] = field(default_factory=list)  # of concepts: a row has one of each
    near: list[NearRelation] = field(default_factory=list)
    pairs: Pairs = field(default_factory=Pairs)

    @cached_property
    def dictionary(self) -> Dictionary:
        """The user's, with the codes that were found, for which it has no words."""
        entries = Dictionary(self.declared.columns)
        for name, codes in self.codes.items():
            entries[name] = replace(
                entries[name], special={**dict.fromkeys(codes, ""), **entries[name].special}
            )
        return entries

    @cached_property
    def laws(self) -> list[Law | Levels]:
        return [*self.formulas, *self.ties, *self.requirements, *self.levels]

    @cached_property
    def derived(self) -> set[str]:
        """The columns that are computed from others."""
        return {each.column for each in self.formulas}

    @property
    def sentences(self) -> list[str]:
        """Each constraint in words, such as "share is amount / price"."""
        return [law.sentence for law in self.laws if not isinstance(law, Levels)]

    @property
    def columns(self) -> list[str]:
        """The columns that any constraint reads."""
        return list(dict.fromkeys(name for law in self.laws for name in law.columns))

    @cached_property
    def orderings(self) -> list[Requirement]:
        """Those that were detected, each as `low <= high`. A column gives way to the other."""
        return [each for each in self.requirements if each.sentence in self.detected]

    def pushed(self, columns: Iterable[str]) -> list[str]:
        """`reach`, with the columns that an ordering may move too."""
        found = self.reach(columns)
        others = {n for e in self.orderings if set(e.columns) & set(found) for n in e.columns}
        others -= {*found, *self.context}
        return self.pushed([*found, *sorted(others)]) if others else found

    def ordered(self, old: Cells, new: Cells, moved: Collection[str]) -> Cells:
        """`new` with each column that an edited one has crossed moved just as far, but for the context."""
        edited, pushed = new, set[str]()
        orderings = [each for each in self.orderings if set(each.columns).intersection(moved)]
        for each in orderings * len(orderings):  # a chain may take a round for each link
            low, high = each.columns
            crossed = (new[low] > new[high]) & ~(old[low] > old[high])
            for name, other, whole in ((low, high, np.floor), (high, low, np.ceil)) if crossed.any() else ():
                yields = crossed & ~edited.differs(old, [name]) & new.differs(old, [other])
                if yields.any() and name not in self.context:
                    level = np.where(old[name] % 1 == 0, whole(new[other]), new[other])
                    new, pushed = new.put({name: np.where(yields, level, new[name])}), pushed | {name}
        if not pushed:
            return new
        for tie in self.ties:
            new = tie.follow(edited, new, self.context)
        return self.derive(edited, new, self.reach(pushed))

    def free(self, columns: Iterable[str]) -> list[str]:
        """The sources of these columns that can move without moving the context."""
        return [name for name in self.sources(columns) if not set(self.reach([name])) & set(self.context)]

    def sources(self, columns: Iterable[str]) -> list[str]:
        """These columns, with each derived one replaced by those that it comes from."""
        formulas = {each.column: each.expression.columns for each in self.formulas}
        found = (self.sources(formulas[name]) if name in formulas else [name] for name in columns)
        return list(dict.fromkeys(name for names in found for name in names))

    def blocks(self, columns: Iterable[str]) -> list[list[str]]:
        """What must be set to move these columns: their sources, each with the columns tied to it."""
        tied = {name: tuple(tie.columns) for tie in self.ties for name in tie.columns}
        return list(map(list, dict.fromkeys(tied.get(name, (name,)) for name in self.sources(columns))))

    def reach(self, columns: Iterable[str]) -> list[str]:
        """Every column that may change when these are moved: their blocks, and what is derived from those."""
        found = [name for block in self.blocks(columns) for name in block]
        for formula in self.formulas:
            if not set(found).isdisjoint(formula.expression.columns):
                found.append(formula.column)
        return found

    def assign(self, old: Cells, values: Mapping[str, np.ndarray]) -> tuple[Cells, np.ndarray]:
        """The rows with whole blocks at these values and derived columns following, and which are valid."""
        new = self.derive(old, old.put(values), values)
        return new, self.kept(new, old, self.reach(values))

    def in_range(self, new: Cells, old: Cells, moved: Collection[str], empty: bool = False) -> np.ndarray:
        """Whether each derived cell is within the data's range, no further out than it was, or `empty`."""
        kept = np.ones(new.size, dtype=bool)
        for name in self.derived.intersection(moved):
            low, high = np.fmin(self.ranges[name].low, old[name]), np.fmax(self.ranges[name].high, old[name])
            may_be_empty = empty | np.isnan(old[name])
            kept &= np.where(np.isnan(new[name]), may_be_empty, (low <= new[name]) & (new[name] <= high))
        return kept

    def kept(self, new: Cells, old: Cells | None, moved: Iterable[str]) -> np.ndarray:
        """Whether each row keeps the constraints on the columns `moved`, or those of them that `old` kept."""
        moved, kept = set(moved), np.ones(new.size, dtype=bool)
        for name in (each for each in moved.intersection(self.dictionary) if self.dictionary[each].range):
            kept &= self.dictionary[name].allows(new[name]) | (old is not None and old[name] == new[name])
        for law in self.laws:
            if not moved.isdisjoint(law.columns) and len(broken := np.flatnonzero(~law.holds(new))):
                kept[broken if old is None else broken[law.holds(old.take(broken))]] = False
        return kept

    def follow(self, old: Cells, new: Cells) -> Cells:
        """`new` with tied, derived and ordered columns following the cells that differ from `old`.

        A requirement has no follower, so a row may still break one.
        """
        for tie in self.ties:
            new = tie.follow(old, new, self.context)
        return self.ordered(old, self.derive(old, new, self.columns), self.columns)

    def derive(self, old: Cells, new: Cells, moved: Iterable[str]) -> Cells:
        """`new` with derived columns computed again where a cell of theirs, among `moved`, has changed."""
        moved = set(moved)
        for formula in self.formulas:
            if touched := moved.intersection(formula.columns):
                stale = new.differs(old, touched)
                new = new.put({formula.column: np.where(stale, formula.compute(new), new[formula.column])})
                moved.add(formula.column)
        return new
