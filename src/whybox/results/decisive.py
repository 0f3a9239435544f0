"""Necessary and sufficient concepts of each input, and their sentences."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whybox.core.domain import Piece
from whybox.outputs import Output
from whybox.outputs.numbers import listed
from whybox.results.display import Worded
from whybox.results.edits import Edits
from whybox.results.sentences import caveat, discounted, in_words, labelled


@dataclass(frozen=True, eq=False, repr=False)
class Decisive(Worded):
    """For N inputs, M concepts and K classes. What was not asked is NaN."""

    classes: np.ndarray
    concepts: pd.DataFrame  # N × M
    before: np.ndarray  # N × K
    removed: np.ndarray  # N × M: the fewest whose removal changes the class; or else the strongest set tried
    without: np.ndarray  # N × K: the answer once they are removed
    control: np.ndarray  # N × K: the answer once as much is removed in the wrong place
    area: np.ndarray  # N: the share of the input that they cover
    discounted: np.ndarray  # N: why a change of class does not count, "control" or "blank"; else ""
    blank: np.ndarray  # N × K: the answer on the input with all blanked
    kept: np.ndarray  # N × M: the fewest that alone keep the class; or else the strongest set tried
    alone: np.ndarray  # N × K: the answer with all else blanked
    most: int  # concepts in a set
    measured_on: str
    descriptions: Mapping[str, str]
    quotes: Sequence[Mapping[int, str]]  # N: the input's own words for its concepts, by their positions
    noun: str
    output: Output
    edits: Edits
    pieces: Sequence[Sequence[Piece]]  # N: what the removal changes
    pieces_alone: Sequence[Sequence[Piece]]

    def __len__(self) -> int:
        return len(self.before)

    @cached_property
    def changed(self) -> np.ndarray:
        return self._differ(self.without)

    @cached_property
    def control_changed(self) -> np.ndarray:
        return self._differ(self.control)

    @cached_property
    def counts(self) -> np.ndarray:
        """Whether the removal is a reason: it changes the class, and is not discounted."""
        return self.changed & (self.discounted == "")

    @cached_property
    def keeps(self) -> np.ndarray:
        """Whether `kept` alone keeps the class. It is False where a blank input has that class already."""
        return self.kept.any(axis=1) & ~self._differ(self.alone)

    @cached_property
    def blank_agrees(self) -> np.ndarray:
        """Whether a blank input has the class already, so that no concept can be said to keep it."""
        return np.isfinite(self.blank).all(axis=1) & ~self._differ(self.blank)

    def sentence(self, position: int) -> str:
        """For instance "daisy (0.93), because of white petals: without it, dandelion (0.91)."."""
        before, after = (self.output.caption(each[position]) for each in (self.before, self.without))
        gone = self.named(position, self.removed)
        them = "it" if self.removed[position].sum() == 1 else "them"
        edit = self._edit(self.pieces[position], gone, "dropping ")
        if self.counts[position]:
            words = f"{before}, because of {gone}: without {them}{edit}, {after}."
        elif self.changed[position]:
            why = discounted(gone, self.discounted[position], self.noun)
            words = f"{before}. No reason counts. {why}"
        elif gone:
            words = f"{before}. No removal was found that changes this: without {gone}{edit}, {after}."
        else:
            words = f"{before}. This {self.noun} has none of the concepts."
        if self.keeps[position]:
            kept, answer = self.named(position, self.kept), self.output.caption(self.alone[position])
            edit = self._edit(self.pieces_alone[position], kept, "the text ")
            words += f" With only {kept}{edit}, {answer}."
        elif self.blank_agrees[position]:
            words += f" Even a blank {self.noun} gets {self.output.caption(self.blank[position])}."
        return words + caveat(self.measured_on)

    def to_frame(self) -> pd.DataFrame:
        """A row per input. `necessary` and `sufficient` are tuples of names, empty if none was found."""
        names, groups, asked = self.concepts.columns, self.output.groups, np.isfinite(self.blank).all(axis=1)
        table = {
            "row": self.concepts.index.to_flat_index(),
            "class": groups[self.output.group(self.before)],
            "necessary": [tuple(names[each]) for each in self.removed & self.changed[:, None]],
            "class_without": groups[self.output.group(self.without)],
            **{n: getattr(self, n) for n in ("changed", "control_changed", "discounted", "counts", "area")},
            "sufficient": [tuple(names[each]) for each in self.kept & self.keeps[:, None]],
            "blank_class": np.where(asked, groups.astype(object)[self.output.group(self.blank)], None),
            "sentence": [self.sentence(each) for each in range(len(self))],
        }
        return pd.DataFrame(table).assign(measured_on=self.measured_on)

    def _edit(self, pieces: Sequence[Piece], named: str, verb: str) -> str:
        """The edit in brackets, unless it does no more than `verb` says to the words that are `named`."""
        words = in_words(pieces)
        plain = named.endswith(f" [{words.removeprefix(verb)}]") and named.count("“") == 1
        return f" ({words})" * (bool(words) and not plain)

    def _differ(self, scores: np.ndarray) -> np.ndarray:
        return self.output.group(scores) != self.output.group(self.before)

    def named(self, position: int, marked: np.ndarray) -> str:
        """The concepts of one input that are `marked`, each in the input's own words if it has any."""
        names, quotes = self.concepts.columns, self.quotes[position]
        about = {**self.descriptions, **{names[at]: words for at, words in quotes.items()}}
        return listed([labelled(name, about) for name in names[marked[position]]] or [""])

    def _printed(self) -> tuple[Iterable[tuple[Any, str]], list[str]]:
        return ((row, self.sentence(at)) for at, row in enumerate(self.concepts.index)), []
