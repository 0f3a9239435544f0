"""The changes that would turn each row's decision."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whybox.outputs import Output
from whybox.outputs.numbers import listed
from whybox.results.display import Worded
from whybox.results.edits import Edits
from whybox.results.reasons import answered

MOST_OPTIONS = 3  # more would bury the first


@dataclass(frozen=True, eq=False, repr=False)
class Recourse(Worded):
    """Advice for each row, confirmed by the model.

    Attributes:
        found: Whether the row of `inputs` gets the wanted decision. A row that has it already is unchanged,
            and so is one for which nothing was found.
        inputs: The rows with the advice carried out, in the user's type and with their index.
        before, after: The model's scores of the rows as they are, and of `inputs`.
        steady: Whether the advice still holds when its changes go up to half as far again.
        cost: The percentiles that its steps move, each times its column's cost. Another category counts 50,
            and a standard deviation at least 10.
        sentences: The advice in words.
        options: A `Recourse` for each option. All the above are those of the first.
        edits: The record of the rows that any option changes.
    """

    index: pd.Index
    output: Output
    to: Any
    before: np.ndarray
    after: np.ndarray
    found: np.ndarray
    steady: np.ndarray
    cost: np.ndarray
    inputs: Any
    changes: pd.DataFrame  # as `to_frame` has them, but `row` is a position, and `words` say each
    edits: Edits
    further: Sequence["Recourse"] = ()

    def __len__(self) -> int:
        return len(self.index)

    @property
    def classes(self) -> np.ndarray:
        return self.output.classes

    @property
    def needed(self) -> np.ndarray:
        """The rows whose decision is not the wanted one."""
        return ~self.output.holds(self.before, self.output.position(self.to))

    @cached_property
    def options(self) -> list["Recourse"]:
        return [replace(each, index=self.index, further=()) for each in (self, *self.further)]

    def to_frame(self) -> pd.DataFrame:
        """Every changed cell of every option: `row`, `concept`, `column`, `old`, `new`, and four more.

        `follows` is False for a step, and True for what then changes by itself. `option` counts from 1, and
        `cost` and `sentence` are the whole option's.
        """
        frames = []
        for number, each in enumerate(self.options, 1):
            at, sentences = each.changes.row.to_numpy(), np.array(each.sentences, dtype=object)
            own = each.changes.drop(columns="words")
            frames.append(own.assign(option=number, cost=each.cost[at], sentence=sentences[at]))
        frame = pd.concat(frames).sort_values("row", kind="stable", ignore_index=True)
        return frame.assign(row=self.index.to_flat_index()[frame.row.to_numpy()])

    @cached_property
    def sentences(self) -> list[str]:
        return [self._sentence(row, changes) for row, changes in enumerate(self._by_row)]

    def records(self) -> Iterator[dict[str, Any]]:
        """One for each row that lacks the wanted decision, whether or not anything was found."""
        for row in np.flatnonzero(self.needed).tolist():
            options = [each._record(row) for each in self.options if each.found[row]]
            whole = {"sentence": self._letter(row), "options": options}
            yield {"row": self.index[row]} | self._record(row) | whole

    def _record(self, row: int) -> dict[str, Any]:
        return {
            "sentence": self.sentences[row],
            **{name: getattr(self, name)[row] for name in ("found", "steady", "cost", "before", "after")},
            "changes": [{k: v for k, v in each.items() if k != "words"} for each in self._by_row[row]],
        }

    def ways(self, row: int) -> list[str]:
        """The sentence of each option of the row at this position."""
        return [self.sentences[row], *(each.sentences[row] for each in self.options[1:] if each._by_row[row])]

    def _letter(self, row: int) -> str:
        first, *others = self.ways(row)
        return " ".join([first, *(f"Or w{each[1:]}" for each in others)])

    @cached_property
    def _by_row(self) -> list[list[Any]]:
        changes: list[list[Any]] = [[] for _ in range(len(self))]
        for line in self.changes.to_dict("records"):
            changes[line.pop("row")].append(line)
        return changes

    def _sentence(self, row: int, changes: list[Any]) -> str:
        output, position = self.output, self.output.position(self.to)
        if not self.found[row]:
            return f"No change within the constraints was found that makes the answer {self.to}."
        if not changes:
            return f"The answer is {self.to} already."
        steps, following = ([e["words"] for e in changes if e["follows"] == each] for each in (False, True))
        was = output.number(self.before[row, position if output.decimals is None else 0])
        now = answered(output, position, self.after[row])
        sentence = f"With {listed(steps)}, the answer is {self.to}: {now}, not {was}."
        if following:
            sentence += f" That makes {listed(following)}."
        return sentence + ("" if self.steady[row] else " A larger change may not work.")

    def _printed(self) -> tuple[Iterable[tuple[Any, str]], list[str]]:
        found, needed = (self.found & self.needed).sum(), self.needed.sum()
        heading = f"Recourse was found for {found:,} of the {needed:,} rows that need it."
        return zip(self.index, map(self._letter, range(len(self))), strict=True), [heading]
