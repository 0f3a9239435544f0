"""An alert's view: the concepts that drive an input's answer, and which of their columns are unusual."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from whybox.outputs import Output
from whybox.outputs.numbers import MOST_LISTED, percent
from whybox.results.display import Tabular
from whybox.results.reasons import Fact, decisions
from whybox.results.sentences import caveat

UNUSUAL = 0.1  # a cell is unusual if no greater share of inputs has it, or lies as far out
COLUMNS = ["row", "concept", "effect", "column", "value", "usual", "rarity", "unusual"]


class Driver(NamedTuple):
    concept: str
    label: str
    effect: float
    facts: list[Fact]


@dataclass(frozen=True, eq=False, repr=False)
class Drivers(Tabular):
    """The concepts that lead an input toward its decision, the strongest first. Print it, or `wb.plot` it.

    A concept's `effect` is how far the score moves back when the input gets what others have there.

    Example:
        >>> import whybox as wb
        >>> X, _ = wb.samples.planted_lending(200)
        >>> scm = wb.ConceptSCM(lambda rows: rows["loan"] / X["loan"].max()).fit(X, {"large": "loan > 9000"})
        >>> view = scm.explain(X.nlargest(1, "loan"))[0].drivers
        >>> view.to_frame()[["concept", "column", "unusual"]].values.tolist()
        [['large', 'loan', True]]
    """

    index: pd.Index
    output: Output
    before: np.ndarray
    toward: np.ndarray  # the position of each input's decision
    found: dict[int, list[Driver]]  # by the input's position
    noun: str
    measured_on: str

    def to_frame(self) -> pd.DataFrame:
        """A line for each column of each concept.

        `usual` is what most inputs have, and `rarity` the share that have this `value`, or lie as far out.
        """
        labels = self.index.to_flat_index()
        lines = [
            {"row": labels[row], "concept": each.concept, "effect": each.effect} | _column(fact)
            for row, own in self.found.items()
            for each in own
            for fact in each.facts
        ]
        kinds = {"row": labels.dtype, "effect": float, "rarity": float, "unusual": bool}
        return pd.DataFrame(lines, columns=COLUMNS, dtype=object).astype(kinds)

    def records(self) -> Iterator[dict[str, Any]]:
        for row, own in self.found.items():
            told = [
                {"concept": each.concept, "label": each.label, "effect": each.effect}
                | {"sentence": self.unusual(each), "columns": [*map(_column, each.facts)]}
                for each in own
            ]
            yield {"row": self.index[row], "sentence": " ".join(self.lines(row)), "drivers": told}

    def heading(self, row: int) -> str:
        if not self.found[row]:
            return f"No concept sets it apart from the fit's {self.noun}s in general."
        decision = decisions(self.output)[self.toward[row]]
        return f"What leads toward {decision}, and by how much, against the fit's {self.noun}s in general:"

    def lines(self, row: int) -> list[str]:
        change = self.output.change
        own = [f"{e.label} ({change(e.effect, sign=False)}): {self.unusual(e)}." for e in self.found[row]]
        heading = f"{self.output.opening(self.before[row])} {self.heading(row)}"
        return [*filter(None, [heading, *own, caveat(self.measured_on).strip()])]

    def listed(self, row: int) -> list[str]:
        """Its lines for a terminal, under the input's name."""
        first, *others = self.lines(row)
        return [f"{self.index[row]}: {first}", *(f"  {each}" for each in others)]

    def unusual(self, driver: Driver) -> str:
        """Its unusual columns in words; or if there is none, the first that defines it."""
        facts = sorted(driver.facts, key=lambda each: each.rarity)
        told = [each for each in facts if each.rarity <= UNUSUAL][:MOST_LISTED] or driver.facts[:1]
        # The others are a sample, of which all is not all inputs.
        words = [
            e.sentence(f"{percent(min(e.share, 0.999))} of {self.noun}s", True, "usually ") for e in told
        ]
        return ("unusually, " if facts[0].rarity <= UNUSUAL else "") + "; ".join(words)

    def _printed(self) -> tuple[pd.DataFrame, list[str]]:
        table = self.to_frame().drop(columns=["effect", *["row"] * (len(self.found) == 1)])
        return table, [line for row in self.found for line in self.lines(row)]

    def __repr__(self) -> str:
        table, lines = self._printed()
        return "\n".join([*lines, *[table.to_string(index=False)] * bool(len(table))])


def _column(fact: Fact) -> dict[str, Any]:
    figures = fact.column, fact.value, fact.others, float(fact.rarity), bool(fact.rarity <= UNUSUAL)
    return dict(zip(COLUMNS[-len(figures) :], figures, strict=True))
