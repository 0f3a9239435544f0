"""The principal reasons for adverse decisions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from whybox.outputs import Output
from whybox.outputs.numbers import beside, percent
from whybox.results.sentences import caveat

REASON_COLUMNS = ["row", "rank", "concept", "value", "reason", "effect", "measured_on", "unexplained"]
NO_REASON = "No concept gives a reason"
MOST = 0.6  # of the peers: a smaller share is given as a figure, since other peers might not bear out "most"


class Fact(NamedTuple):
    """How one of an input's cells, or a formula or a concept, stands among those of other inputs."""

    column: str
    label: str
    opening: str  # the label at a sentence's start
    value: Any
    words: str  # the value's
    relation: str  # such as "higher"; empty where the two have no order
    others: str  # what those have with whom it is compared
    share: float  # of all the others, those
    rarity: float  # the share that have this value, or lie as far out
    opposite: float = 0.0  # the share that lie on the other side than those

    def sentence(self, crowd: str, within: bool) -> str:
        """`crowd` names the others."""
        label = self.label if within else self.opening
        if self.relation:
            return f"{label}, {self.words}, is {self.relation} than that of {crowd} ({self.others})"
        if self.others == self.words:
            return f"{label} is {self.words}, as it is for {crowd}"
        return f"{label} is {self.words}, while for {crowd} it is {self.others}"

    def reason(self, peers: str, within: bool) -> str:
        """That a minority of `peers` has something else does not say that it is better, so this does."""
        crowd = f"{'most' if self.share >= MOST else f'{percent(self.share)} of those'} who were {peers}"
        if self.relation or self.share >= MOST:
            return self.sentence(crowd, within)
        label = self.label if within else self.opening
        return f"{label} is {self.words}, which scores worse than {self.others}, the value for {crowd}"

    @property
    def is_middling(self) -> bool:
        """Whether about as many others lie on either side."""
        return self.share < MOST and self.opposite > 1 - MOST


def decisions(output: Output) -> np.ndarray:
    """The names of an output's decisions, by their positions."""
    return output.classes if output.decimals is None else output.groups


@dataclass(frozen=True, eq=False)
class Reasons:
    """Arrays have an entry for each input. `lines` has one for each reason; its `row` is a position.

    Where a line's `reason` is in the user's words, its `figures` are the person's own.
    """

    index: pd.Index
    output: Output
    against: int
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
        lines = self.lines.drop(columns="figures")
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
        for row, own in self._by_row.items():
            yield {
                "row": self.index[row],
                "sentence": self._sentence(row),
                "reasons": own,
                "unexplained": self.unexplained[row],
                "measured_on": self.measured_on,
            }

    def worded(self, row: int) -> list[str]:
        """An adverse row's reasons, as a letter has them."""
        return [
            ": ".join(filter(None, [line["reason"].rstrip("."), line["figures"]]))
            + " (estimated, since no edit could change it here)" * (line["measured_on"] != self.measured_on)
            for line in self._by_row[row]
        ]

    def rest(self, row: int) -> str:
        """What they leave unexplained, if anything."""
        if not self._by_row[row]:
            return f"{NO_REASON}: the decision is unexplained."
        share = percent(self.unexplained[row])
        return f"Other things make up {share} of the gap to another answer." * bool(self.unexplained[row])

    @cached_property
    def _by_row(self) -> dict[int, list[Any]]:
        reasons: dict[int, list[Any]] = {row: [] for row in np.flatnonzero(self.adverse).tolist()}
        for line in self.lines.to_dict("records"):
            reasons[line.pop("row")].append(line)
        return reasons

    def _sentence(self, row: int) -> str:
        output, reasons = self.output, self.worded(row)
        opening = f"The answer is {decisions(output)[self.against]}:"
        numbered = ["Main reasons:", *(f"({rank}) {each}." for rank, each in enumerate(reasons, 1))]
        middle = numbered if reasons[1:] else [f"Main reason: {each}." for each in reasons]
        parts = opening, f"{answered(output, self.against, self.before[row])}.", *middle, self.rest(row)
        return " ".join(filter(None, parts)) + caveat(self.measured_on)


def answered(output: Output, position: int, scores: np.ndarray) -> str:
    """For instance "the probability of approved is 0.503", with digits enough to tell the decision."""
    at, cut = position if output.decimals is None else 0, output.threshold
    cut = 1 - cut if cut and output.exclusive and not at else cut
    return f"{output.subject(at)} is {beside(float(scores[at]), cut, output.decimals)}"
