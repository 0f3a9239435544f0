"""The principal reasons for adverse decisions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whybox.outputs import Output
from whybox.outputs.numbers import percent
from whybox.results.sentences import caveat

REASON_COLUMNS = ["row", "rank", "concept", "value", "reason", "effect", "measured_on", "unexplained"]
NO_REASON = "No concept gives a reason"


@dataclass(frozen=True, eq=False)
class Reasons:
    """Arrays have an entry for each input. `lines` has one for each reason; its `row` is a position."""

    index: pd.Index
    output: Output
    before: np.ndarray
    adverse: np.ndarray
    lines: pd.DataFrame
    unexplained: np.ndarray  # the share of the decision's margin that is left with all reasons changed
    measured_on: str
    keep_empty: bool = False

    @cached_property
    def without_reason(self) -> np.ndarray:
        return self.adverse & ~np.isin(np.arange(len(self.index)), self.lines.row)

    def to_frame(self) -> pd.DataFrame:
        lines = self.lines
        if self.keep_empty:
            empty = pd.DataFrame({"row": np.flatnonzero(self.without_reason), "rank": 0, "effect": 0.0})
            empty = empty.assign(reason=NO_REASON, measured_on=self.measured_on)
            lines = pd.concat([lines.astype({"value": object}), empty])
            lines = lines.sort_values("row", kind="stable", ignore_index=True)
        at = lines.row.to_numpy()
        labels = self.index.to_flat_index()[at]
        return lines.assign(row=labels, unexplained=self.unexplained[at])

    def records(self) -> Iterator[dict[str, Any]]:
        """One for each adverse decision, whether or not it has a reason."""
        reasons: dict[int, list[Any]] = {row: [] for row in np.flatnonzero(self.adverse).tolist()}
        for line in self.lines.to_dict("records"):
            reasons[line.pop("row")].append(line)
        for row, own in reasons.items():
            yield {
                "row": self.index[row],
                "sentence": self._sentence(row, [self._worded(each) for each in own]),
                "reasons": own,
                "unexplained": self.unexplained[row],
                "measured_on": self.measured_on,
            }

    def _worded(self, line: dict[str, Any]) -> str:
        estimated = line["measured_on"] != self.measured_on
        return line["reason"].rstrip(".") + " (estimated, since no edit could change it here)" * estimated

    def _sentence(self, row: int, reasons: list[str]) -> str:
        middle = f"{NO_REASON}: the decision is unexplained."
        if reasons:
            numbered = " ".join(f"({rank}) {each}." for rank, each in enumerate(reasons, 1))
            middle = f"Main reasons: {numbered}" if reasons[1:] else f"Main reason: {reasons[0]}."
        if reasons and (share := self.unexplained[row]):
            middle += f" The concepts leave {percent(share)} of the decision's margin unexplained."
        return f"{self.output.opening(self.before[row])} {middle}{caveat(self.measured_on)}"
