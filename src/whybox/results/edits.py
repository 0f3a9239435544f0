"""The record: every edited input that a result rests on, why it was made, and the model's answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from whybox.core.domain import Inputs
from whybox.core.views import View
from whybox.io.concepts import Vocabulary
from whybox.io.frames import stacked
from whybox.results.display import Tabular

EDIT, CONTROL = "edit", "control"
Make = Callable[[np.ndarray, np.ndarray], Inputs]
"""From the positions of real inputs and a line of `wanted` for each, to the edited inputs."""


@dataclass(frozen=True, eq=False)
class EditBatch:
    """Edits that one function makes. Each array has a line for each edit."""

    make: Make
    kind: str
    position: np.ndarray  # of the real input
    wanted: np.ndarray
    asked: np.ndarray  # the code of each concept that was set, and -1 for the others
    scores: np.ndarray
    weight: np.ndarray
    achieved: np.ndarray

    @classmethod
    def single(
        cls, make: Make, kind: str, row: np.ndarray, wanted: np.ndarray, asked: np.ndarray, scores: np.ndarray
    ) -> Self:
        """Edits that each answer a question by themselves."""
        return cls(make, kind, row, wanted, asked, scores, np.ones(len(row)), np.full(len(row), True))

    def take(self, at: np.ndarray) -> Self:
        arrays = {name: each[at] for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        return replace(self, **arrays)


@dataclass(frozen=True, eq=False, repr=False)
class Edits(Tabular):
    """The edits behind a result. Give `inputs` to the model, and it answers with `scores`.

    It is empty where a surrogate answered.

    Example:
        >>> import whybox as wb
        >>> X, _ = wb.samples.planted_lending(200)
        >>> model = lambda rows: 0.2 + 0.6 * (rows["arrears"] == "yes")
        >>> scm = wb.ConceptSCM(model).fit(X, {"late": "arrears == 'yes'"})
        >>> edits = scm.explain(X[:5]).edits
        >>> bool((edits.scores[:, 1] == model(edits.inputs)).all())
        True
    """

    real: Inputs
    vocabulary: Vocabulary
    n_scores: int
    batches: Sequence[EditBatch]

    def __len__(self) -> int:
        return sum(len(each.position) for each in self.batches)

    @cached_property
    def inputs(self) -> Any:
        """The edited inputs, in the type of the user's. They are made when this is first read."""
        made = [each.make(each.position, each.wanted).for_user() for each in self._filled]
        return stacked(made) if made else self.real.take(np.arange(0)).for_user()

    @property
    def scores(self) -> np.ndarray:
        """Edits × classes: the model's own answers."""
        return self._joined("scores", np.zeros((0, self.n_scores)))

    @cached_property
    def settings(self) -> list[dict[str, Any]]:
        """For each edit, the concepts that it sets, with their values."""
        names, values = self.vocabulary.names, self.vocabulary.values
        asked = self._joined("asked", np.zeros((0, len(names)), int))
        distinct, groups = np.unique(asked, return_inverse=True, axis=0)
        found = [{names[k]: values[k][each[k]] for k in np.flatnonzero(each >= 0)} for each in distinct]
        return [found[each] for each in groups.ravel()]

    def render(self) -> list[View]:
        """A view of each edit, against the real input."""
        made = ((each.make(each.position, each.wanted), each.position) for each in self._filled)
        return [view for edited, at in made for view in edited.render({}, self.real.take(at))]

    def to_frame(self) -> pd.DataFrame:
        """A line for each edit: `row`, `concept`, `value`, `kind`, `weight` and `achieved`.

        `concept` and `value` are tuples where several concepts were set together. `weight` is the edit's
        share of the mean that answers its what-if, and `kind` is "edit" or "control".
        """
        table = {
            "row": self.real.index.to_flat_index()[self._joined("position", np.zeros(0, int))],
            "concept": pd.Series([_one_or_all(each) for each in self.settings], dtype=object),
            "value": pd.Series([_one_or_all(each.values()) for each in self.settings], dtype=object),
            "kind": [each.kind for each in self.batches for _ in each.position],
            "weight": self._joined("weight", np.zeros(0)),
            "achieved": self._joined("achieved", np.zeros(0, bool)),
        }
        return pd.DataFrame(table).infer_objects()

    def take(self, lines: Any) -> Self:
        """Some lines of the record, in its own order."""
        ends = np.cumsum([len(each.position) for each in self.batches], dtype=int)
        kept = np.split(np.isin(np.arange(len(self)), lines), ends)
        return replace(self, batches=list(map(EditBatch.take, self.batches, kept)))

    def of_input(self, position: int) -> Self:
        return replace(self, batches=[each.take(each.position == position) for each in self.batches])

    def extended(self, batches: Sequence[EditBatch]) -> Self:
        return replace(self, batches=[*self.batches, *batches])

    def with_own(self, own: "Edits", position: int) -> Self:
        """With the record of one input's own pieces, whose edits set no concept."""

        def moved(batch: EditBatch) -> EditBatch:
            return replace(
                batch,
                make=lambda row, wanted: batch.make(row - position, wanted),
                position=batch.position + position,
                asked=np.full((len(batch.asked), len(self.vocabulary.names)), -1),
            )

        return self.extended([*map(moved, own.batches)])

    def _joined(self, name: str, none: np.ndarray) -> np.ndarray:
        return np.concatenate([none, *(getattr(each, name) for each in self.batches)])

    @property
    def _filled(self) -> list[EditBatch]:
        return [each for each in self.batches if len(each.position)]


def _one_or_all(items: Any) -> Any:
    return next(iter(items)) if len(items) == 1 else tuple(items)
