"""The answer to "what if these concepts were otherwise?"."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whybox.outputs import Output
from whybox.results.display import Tabular
from whybox.results.edits import Edits

BLACK_BOX = "black box"
SURROGATE = "surrogate"
EFFECT_COLUMNS = ["concept", "value", "class", "kind", "effect", "lower", "upper", "measured_on", "inputs"]


@dataclass(frozen=True, eq=False, repr=False)
class WhatIf(Tabular):
    """Scores (rows × classes, labels, or one quantity) before and after `changes`.

    `lower` and `upper` are a 90% interval from what the fit is unsure of, such as which concepts follow.
    `concepts`, `inputs` and `achieved` describe the likeliest outcome. `inputs` has the type, layout and
    range of the user's inputs, and is None if a surrogate answered. `on_inputs` is the model's answer on
    `inputs`: `after` itself, unless `mean_of` says that it is the mean of several edits. `edits` has them
    all.
    """

    changes: Mapping[str, Any]
    classes: np.ndarray
    before: np.ndarray
    after: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    measured_on: str
    concepts: pd.DataFrame
    inputs: Any
    achieved: np.ndarray
    on_inputs: np.ndarray | None
    mean_of: np.ndarray
    followed: np.ndarray  # whether other concepts may change in turn
    followers: np.ndarray  # rows × concepts: those that do, in the likeliest outcome
    output: Output
    edits: Edits

    def __len__(self) -> int:
        return len(self.before)

    def to_frame(self) -> pd.DataFrame:
        """A row per input and class."""
        count = len(self.classes)
        table = {
            "row": self.concepts.index.to_flat_index().repeat(count),
            "class": np.tile(self.classes, len(self)),
            **{name: getattr(self, name).ravel() for name in ("before", "after", "lower", "upper")},
            "achieved": self.achieved.repeat(count),
            "measured_on": self.measured_on,
        }
        if self.on_inputs is not None:
            table |= {"on_inputs": self.on_inputs.ravel(), "mean_of": self.mean_of.repeat(count)}
        return pd.DataFrame(table)

    @property
    def heading(self) -> str:
        asked = ", ".join(f"{name} = {value}" for name, value in self.changes.items())
        graph = " Other concepts follow, as the graph says." * bool(self.followed.any())
        return f"What if {asked}? Measured on the {self.measured_on}.{graph}"

    def _printed(self) -> tuple[pd.DataFrame, list[str]]:
        mean = " `after` is a mean over several edits, and `on_inputs` is the score of the one in `inputs`."
        return self.to_frame(), [self.heading + mean * bool((self.mean_of > 1).any())]
