"""The principal reasons for adverse decisions."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from whybox.outputs import Output
from whybox.outputs.numbers import beside, percent
from whybox.results.sentences import caveat

REASON_COLUMNS = ["row", "rank", "concept", "value", "reason", "effect", "measured_on", "unexplained"]
NO_REASON = "No concept gives a reason"
EMPTY = "missing"  # the words for an empty cell
WORTH_TELLING = 0.1  # of the margin: less may be left by chance, as the peers were themselves near the edge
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
    is_usual: bool = False  # whether most others have the same, or about as many lie on either side

    def sentence(self, crowd: str, within: bool, aside: str = "") -> str:
        """`crowd` names the others, and `aside` stands before their range."""
        opening = self._own(within)
        if self.relation:
            return f"{opening}, {self.relation} than for {crowd} ({aside}{self.others})"
        if self.others == self.words:
            return f"{opening}, as for {crowd}"
        theirs = "there is no entry" if self.others == EMPTY else f"it is {self.others}"
        return f"{opening}, while for {crowd} {theirs}"

    def reason(self, peers: str, within: bool) -> str:
        """That a minority of `peers` has something else does not say that it is better, so this does."""
        if self.share >= MOST:
            return self.sentence(f"most who were {peers}" if peers else "most of them", within)
        own, them = self._own(within), f"those who were {peers}" if peers else "them"
        crowd = f"{percent(self.share)} of {them}"
        if self.relation:
            return self.sentence(crowd, within, "theirs is ")
        if self.words == EMPTY:
            return f"{own}, while {percent(1 - self.rarity)} of {them} have one"
        if self.others == EMPTY:
            return f"{own}, which scores worse than leaving the entry blank ({crowd} have no entry)"
        return f"{own}, which scores worse than {self.others}, the value for {crowd}"

    def _own(self, within: bool) -> str:
        if self.words == EMPTY:
            return f"{'there' if within else 'There'} is no entry for {self.label}"
        return f"{self.label if within else self.opening} is {self.words}"


def decisions(output: Output) -> np.ndarray:
    """The names of an output's decisions, by their positions."""
    return output.classes if output.decimals is None else output.groups


@dataclass(frozen=True, eq=False)
class Reasons:
    """Arrays have an entry for each input. `found` has the lines of each adverse one, by its position.

    Where a line's `reason` is in the user's words, its `figures` are the person's own.
    """

    index: pd.Index
    output: Output
    against: int
    before: np.ndarray
    found: dict[int, list[dict[str, Any]]]
    dtype: type  # of the concepts' values, whichever of them are listed
    unexplained: np.ndarray  # the share of the decision's margin that is left with all reasons changed
    measured_on: str
    keep_empty: bool = False

    def to_frame(self) -> pd.DataFrame:
        empty = [
            {"rank": 0, "reason": NO_REASON, "effect": 0.0, "measured_on": self.measured_on}
        ] * self.keep_empty
        lines = [(row, line) for row, own in self.found.items() for line in own or empty]
        at = np.array([row for row, _ in lines], dtype=int)
        kinds = np.int64, str, object if self.keep_empty else self.dtype, str, float, str
        columns = {
            name: pd.Series([line.get(name, np.nan) for _, line in lines], dtype=kind)
            for name, kind in zip(REASON_COLUMNS[1:-1], kinds, strict=True)
        }
        labels = self.index.to_flat_index()[at]
        return pd.DataFrame({"row": labels, **columns, "unexplained": self.unexplained[at]}, copy=False)

    def records(self) -> Iterator[dict[str, Any]]:
        """One for each adverse decision, whether or not it has a reason."""
        for row, own in self.found.items():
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
            for line in self.found[row]
        ]

    def rest(self, row: int) -> str:
        """What they leave unexplained, if that is much."""
        if not self.found[row]:
            return f"{NO_REASON}: the decision is unexplained."
        words = "Changing these would not be enough: it would go {} of the way to another answer."
        return words.format(percent(1 - self.unexplained[row])) * bool(self.unexplained[row] > WORTH_TELLING)

    def _sentence(self, row: int) -> str:
        output, reasons = self.output, self.worded(row)
        numbered = ["Main reasons:", *(f"({rank}) {each}." for rank, each in enumerate(reasons, 1))]
        middle = numbered if reasons[1:] else [f"Main reason: {each}." for each in reasons]
        parts = _opening(output, self.against, self.before[row]), *middle, self.rest(row)
        return " ".join(filter(None, parts)) + caveat(self.measured_on)


def answered(output: Output, position: int, scores: np.ndarray) -> str:
    """For instance "the probability of approved is 0.503", with digits enough to tell the decision."""
    at, cut = position if output.decimals is None else 0, output.threshold
    cut = 0.5 if cut is None and output.decimals is None else cut
    cut = 1 - cut if cut and output.exclusive and not at else cut
    return f"{output.subject(at)} is {beside(float(scores[at]), cut, output.decimals)}"


def _opening(output: Output, position: int, scores: np.ndarray) -> str:
    """For instance "The answer is declined, with probability 0.63." A quantity has its threshold."""
    opening, said = f"The answer is {decisions(output)[position]}", answered(output, position, scores)
    if output.decimals is not None:
        return f"{opening}: {', '.join(filter(None, [said, output.verdict(scores)]))}."
    if getattr(output, "hard", False):  # a label has no probability
        return f"{opening}."
    return f"{opening}, with probability {said.removeprefix(output.subject(position) + ' is ')}."
