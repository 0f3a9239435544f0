"""The changes that would turn each row's decision."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whybox.outputs import Output
from whybox.outputs.numbers import amount, beside, listed
from whybox.results.display import Worded
from whybox.results.edits import Edits
from whybox.results.sentences import column


@dataclass(frozen=True, eq=False, repr=False)
class Recourse(Worded):
    """Advice for each row, confirmed by the model.

    Attributes:
        found: Whether the row of `inputs` gets the wanted decision. A row that has it already is unchanged,
            and so is one for which nothing was found.
        inputs: The rows with the advice carried out, in the user's type and with their index.
        before, after: The model's scores of the rows as they are, and of `inputs`.
        steady: Whether the advice still holds when its changes go up to half as far again.
        sentences: The advice in words.
        edits: The record of the rows that the advice changes.
    """

    index: pd.Index
    output: Output
    to: Any
    before: np.ndarray
    after: np.ndarray
    found: np.ndarray
    steady: np.ndarray
    inputs: Any
    # As `to_frame`, but `row` is a position, `follows` marks what is not asked for, and `written` is `new` in
    # words.
    changes: pd.DataFrame
    edits: Edits

    def __len__(self) -> int:
        return len(self.index)

    @property
    def classes(self) -> np.ndarray:
        return self.output.classes

    @property
    def needed(self) -> np.ndarray:
        """The rows whose decision is not the wanted one."""
        return ~self.output.holds(self.before, self.output.position(self.to))

    def to_frame(self) -> pd.DataFrame:
        """Every changed cell, also those that follow: `row`, `concept`, `column`, `old`, `new`."""
        labels = self.index.to_flat_index()[self.changes.row.to_numpy()]
        return self.changes.drop(columns=["follows", "written"]).assign(row=labels)

    @cached_property
    def sentences(self) -> list[str]:
        return [self._sentence(row, changes) for row, changes in enumerate(self._by_row)]

    def records(self) -> Iterator[dict[str, Any]]:
        """One for each row that lacks the wanted decision, whether or not anything was found."""
        for row in np.flatnonzero(self.needed).tolist():
            yield {
                "row": self.index[row],
                "sentence": self.sentences[row],
                **{name: getattr(self, name)[row] for name in ("found", "steady", "before", "after")},
                "changes": [{k: v for k, v in each.items() if k != "written"} for each in self._by_row[row]],
            }

    @cached_property
    def _by_row(self) -> list[list[Any]]:
        changes: list[list[Any]] = [[] for _ in range(len(self))]
        for line in self.changes.to_dict("records"):
            changes[line.pop("row")].append(line)
        return changes

    def _sentence(self, row: int, changes: list[Any]) -> str:
        output, before, after = self.output, self.before[row], self.after[row]
        if not self.found[row]:
            return f"No change within the constraints was found that makes the answer {self.to}."
        if not changes:
            return f"The answer is {self.to} already."
        asked, following = ([e for e in changes if e["follows"] == follows] for follows in (False, True))
        at = output.position(self.to) if output.decimals is None else 0
        cut = 1 - output.threshold if output.threshold and output.exclusive and not at else output.threshold
        sentence = (
            f"With {_in_words(asked)}, the answer is {self.to}: "
            f"{output.subject(at)} is {beside(float(after[at]), cut, output.decimals)}, "
            f"not {output.number(before[at])}."
        )
        if following:
            sentence += f" That makes {_in_words(following)}."
        return sentence + ("" if self.steady[row] else " A larger change may not work.")

    def _printed(self) -> tuple[Iterable[tuple[Any, str]], list[str]]:
        found, needed = (self.found & self.needed).sum(), self.needed.sum()
        heading = f"Recourse was found for {found:,} of the {needed:,} rows that need it."
        return zip(self.index, self.sentences, strict=True), [heading]


def _in_words(changes: list[Any]) -> str:
    """For instance "amount 900 (not 1,400)"."""
    return listed([f"{column(e['column'])} {amount(e['written'])} (not {amount(e['old'])})" for e in changes])
