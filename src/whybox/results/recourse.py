"""The changes that would turn each row's decision."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whybox.io.notebook import MOST_ROWS, html_table
from whybox.outputs import Output
from whybox.outputs.numbers import amount, beside, listed
from whybox.results.edits import Edits


@dataclass(frozen=True, eq=False, repr=False)
class Recourse:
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
        focus = output.position(self.to) if output.decimals is None else 0
        cut = output.threshold and (
            1 - output.threshold if output.exclusive and not focus else output.threshold
        )
        sentence = (
            f"With {listed([change_in_words(each) for each in asked])}, the answer is {self.to}: "
            f"{output.subject(focus)} is {beside(float(after[focus]), cut, output.decimals)}, "
            f"not {output.number(before[focus])}."
        )
        if following:
            sentence += f" That makes {listed([change_in_words(each) for each in following])}."
        return sentence + ("" if self.steady[row] else " A larger change may not work.")

    def __repr__(self) -> str:
        lines = (
            f"{label}: {each}" for label, each in zip(self.index[:MOST_ROWS], self.sentences, strict=False)
        )
        return "\n".join([self._heading, *lines, *["…"] * (len(self) > MOST_ROWS)])

    def _repr_html_(self) -> str:
        return html_table(
            pd.DataFrame({"row": self.index.to_flat_index(), "advice": self.sentences}), self._heading
        )

    @property
    def _heading(self) -> str:
        needed = self.needed
        return (
            f"Recourse was found for {self.found[needed].sum():,} of the {needed.sum():,} rows that need it."
        )


def change_in_words(change: Any) -> str:
    """For instance "amount 900 (not 1,400)"."""
    name = change["column"] if isinstance(change["column"], str) else f"column {change['column']} at"
    return f"{name} {amount(change['written'])} (not {amount(change['old'])})"
