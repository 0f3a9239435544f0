"""Labelled concepts that a user's `Editor` edits. A fitted discovery is such an editor."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from whybox.core.concepts import Concepts
from whybox.core.domain import Domain, Inputs
from whybox.errors import WhyboxError
from whybox.io.frames import row_count
from whybox.supervised.labels import Labels


@runtime_checkable
class Editor(Protocol):
    """Changes real inputs so that they show other concept values."""

    def edit(self, X: Any, current: pd.DataFrame, wanted: pd.DataFrame) -> Any:
        """`X`, in its own type, layout and range, moved from `current` to `wanted`.

        Both frames have a row per input, by position. A row in which they agree comes back unchanged, and
        columns that the editor does not know are ignored.
        """


@dataclass(frozen=True)
class EditorLabels(Labels):
    domain: Domain
    editor: Editor
    places: list[int]  # of each concept among the editor's own

    @property
    def editable(self) -> np.ndarray:
        return np.array(self.places) >= 0

    @property
    def exact(self) -> np.ndarray:
        return super().exact | (self.editable & hasattr(self.editor, "transform"))

    def known(self, inputs: Inputs, labels: np.ndarray) -> np.ndarray:
        """An editor that can read its concepts fills in what has no label."""
        labels = super().known(inputs, labels)
        if hasattr(self.editor, "transform") and len(inputs):
            found = self.editor.transform(inputs.source)
            for k in np.flatnonzero(self.editable).tolist():
                own = self.vocabulary.encode_column(k, found.iloc[:, self.places[k]])
                labels[:, k] = np.where(labels[:, k] >= 0, labels[:, k], own)
        return labels

    def edit(self, inputs: Inputs, current: np.ndarray, wanted: np.ndarray) -> Inputs:
        edited = self.editor.edit(inputs.source, self._frame(current), self._frame(wanted))
        if not hasattr(edited, "__len__") or row_count(edited) != len(inputs):
            raise WhyboxError(f"Expected the editor to return {len(inputs):,} edited inputs, one for each.")
        return self.domain.open(edited)

    def locate(self, inputs: Inputs, codes: np.ndarray, concept: int) -> Any:
        return (Concepts if self.editable[concept] else Labels).locate(self, inputs, codes, concept)

    def _frame(self, codes: np.ndarray) -> pd.DataFrame:
        frame = self.vocabulary.decode(codes).loc[:, self.editable]
        own = getattr(self.editor, "concept_names_", None)
        return frame if own is None else frame.set_axis([own[at] for at in self.places if at >= 0], axis=1)


def editor_of(editor: Any, concepts: Any) -> Editor | None:
    """The given editor, or else a discovery that is among the concepts."""
    parts = concepts if isinstance(concepts, list | tuple) else [concepts]
    editor = editor if editor is not None else next((part for part in parts if hasattr(part, "edit")), None)
    if editor is not None and not hasattr(editor, "edit"):
        raise WhyboxError(
            "Expected editor= to have edit(X, current, wanted), as a fitted ConceptDiscovery does, or for "
            f"text to be a function of (texts, concept, value); got {type(editor).__name__}."
        )
    return editor


def editor_places(editor: Editor | None, names: list[str]) -> list[int]:
    """Each concept's place among the editor's own, which survives a renaming of either; -1 if it has none."""
    if editor is None:
        return [-1] * len(names)
    own = list(getattr(editor, "concept_names_", names))
    if not set(own) & set(names):
        raise WhyboxError(f"The editor knows {own}, and none of the concepts {names}. Rename its concepts.")
    return [own.index(name) if name in own else -1 for name in names]
