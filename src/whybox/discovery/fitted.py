"""Everything that a discovery produces."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from whybox.core.candidates import Ask, Discovered
from whybox.core.declared import Concept
from whybox.core.domain import Inputs
from whybox.engine.engine import Model
from whybox.engine.fit import Fit
from whybox.engine.query import Query
from whybox.results import SURROGATE, FitRecord, Ignored
from whybox.tags import stored

VERDICT_COLUMNS = ["description", "verdict", "q_value", "calls"]


@stored("discovery-fit")
@dataclass(frozen=True, kw_only=True, eq=False)
class DiscoveredFit(Fit):
    found: Discovered
    imitation: Ask | None  # of the black box
    patterns: np.ndarray  # those that have a class
    pattern_classes: np.ndarray
    ignored: list[Ignored]
    record: FitRecord
    model: str  # the black box, described
    removals: pd.DataFrame | None = None  # of removable concepts, what their trials measured
    verdicts: pd.DataFrame | None = None  # on every candidate, if the model samples
    suggested: dict[int, str] = field(default_factory=dict)  # model-labelled names, by position

    @property
    def concepts(self) -> Discovered:
        return self.found

    @property
    def declared(self) -> list[Concept | None]:
        return [*self.found.stated] or [Concept(reason=each) for each in self.descriptions]

    @property
    def descriptions(self) -> list[str]:
        return self.found.descriptions

    @property
    def unnamed(self) -> dict[str, str]:
        words = {
            self.vocabulary.names[at]: f"“{word}”, model-labelled" for at, word in self.suggested.items()
        }
        return {name: words.get(name, about) for name, about in super().unnamed.items()}

    @property
    def constraints(self) -> Any:
        return self.found.constraints

    @property
    def attributes(self) -> dict[str, Any]:
        return super().attributes | {
            "families_": self.families,
            "ignored_": self.ignored,
            "verdicts_": pd.DataFrame(self.verdicts, columns=VERDICT_COLUMNS, copy=True),
            "removals_": self.removals_table,
            "suggested_names_": {self.vocabulary.names[at]: word for at, word in self.suggested.items()},
        }

    @property
    def stand_in(self) -> Model | None:
        return Model(self.imitation, SURROGATE) if self.imitation else None

    @property
    def families(self) -> pd.DataFrame:
        """Each family's title, those of its columns that the model reads, and those that only follow."""
        lines = []
        for k, reads in sorted(self.found.reads.items()):
            moved = self.constraints.reach(self.found.stated[k].change)
            follows = [name for name in moved if name not in reads]
            lines.append((self.vocabulary.names[k], self.descriptions[k], reads, follows))
        return pd.DataFrame(lines, columns=["concept", "title", "reads", "follows"]).set_index("concept")

    @property
    def removals_table(self) -> pd.DataFrame:
        """`removals`, with the names of the concepts and of the classes."""
        if self.removals is None:
            return pd.DataFrame({"worth_a_look": [], "changed": []})
        table = self.removals.set_axis(pd.Index(self.vocabulary.names, name="concept"))
        table.insert(0, "description", self.found.descriptions)
        classes = np.array([*self.output.groups.tolist(), None], dtype=object)  # -1 is no class
        return table.assign(
            goes_with=pd.Series(classes[table["goes_with"].to_numpy(int)], table.index, object)
        )

    def query(self, inputs: Inputs, labels: np.ndarray, scores: np.ndarray | None) -> Query:
        return Query.of(
            inputs, np.where(labels >= 0, labels, self.found.read(inputs)).astype(np.int8), scores
        )
