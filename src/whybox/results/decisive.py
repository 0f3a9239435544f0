"""Necessary and sufficient concepts of each input, and their sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from whybox.core.domain import Piece
from whybox.io.notebook import html_table
from whybox.outputs import Output
from whybox.outputs.numbers import listed
from whybox.results.edits import Edits
from whybox.results.sentences import in_words, labelled
from whybox.results.what_if import BLACK_BOX


@dataclass(frozen=True, eq=False, repr=False)
class Decisive:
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
        gone, them = (
            self._named(position, self.removed),
            "it" if self.removed[position].sum() == 1 else "them",
        )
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
            kept, answer = self._named(position, self.kept), self.output.caption(self.alone[position])
            words += (
                f" With only {kept}{self._edit(self.pieces_alone[position], kept, 'the text ')}, {answer}."
            )
        elif self.blank_agrees[position]:
            words += f" Even a blank {self.noun} gets {self.output.caption(self.blank[position])}."
        return words + " Measured on the surrogate, not on the black box." * (self.measured_on != BLACK_BOX)

    def to_frame(self) -> pd.DataFrame:
        """A row per input. `necessary` and `sufficient` are tuples of names, empty if none was found."""
        names, groups, asked = self.concepts.columns, self.output.groups, np.isfinite(self.blank).all(axis=1)
        return pd.DataFrame(
            {
                "row": self.concepts.index.to_flat_index(),
                "class": groups[self.output.group(self.before)],
                "necessary": [tuple(names[each]) for each in self.removed & self.changed[:, None]],
                "class_without": groups[self.output.group(self.without)],
                **{
                    n: getattr(self, n)
                    for n in ("changed", "control_changed", "discounted", "counts", "area")
                },
                "sufficient": [tuple(names[each]) for each in self.kept & self.keeps[:, None]],
                "blank_class": np.where(asked, groups.astype(object)[self.output.group(self.blank)], None),
                "sentence": [self.sentence(each) for each in range(len(self))],
                "measured_on": self.measured_on,
            }
        )

    def _edit(self, pieces: Sequence[Piece], named: str, verb: str) -> str:
        """The edit in brackets, unless it does no more than `verb` says to the words that are `named`."""
        words = in_words(pieces)
        plain = named.endswith(f" [{words.removeprefix(verb)}]") and named.count("“") == 1
        return f" ({words})" * (bool(words) and not plain)

    def _differ(self, scores: np.ndarray) -> np.ndarray:
        return self.output.group(scores) != self.output.group(self.before)

    def _named(self, position: int, marked: np.ndarray) -> str:
        held = {int(at): self.concepts.columns[at] for at in np.flatnonzero(marked[position])}
        about = {
            name: self.quotes[position].get(at, self.descriptions.get(name, "")) for at, name in held.items()
        }
        return listed([labelled(name, about) for name in about] or [""])

    def _repr_html_(self) -> str:
        return html_table(self.to_frame()[["row", "sentence"]].head(10))

    def __repr__(self) -> str:
        lines = [f"{row}: {self.sentence(at)}" for at, row in enumerate(self.concepts.index[:10])]
        return "\n".join(lines + ([f"… and {len(self) - 10:,} more"] if len(self) > 10 else []))


def discounted(removed: str, why: str, noun: str) -> str:
    """Say why a removal that changes the answer is no reason."""
    if why == "blank":
        return f"Removing {removed} only leads to the answer that a blank {noun} gets."
    return f"Removing {removed} changes the answer, but so does the same edit in the wrong place."
