"""Where a row's concepts come from: a label, a column of the table, a discovery, or else the teacher."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whybox.data.concepts import Vocabulary
from whybox.errors import WhyboxError
from whybox.modalities.table.features import Features


@dataclass(frozen=True)
class ConceptColumn:
    """A concept that is a column of the table. `cells` holds each value as the table's feature has it."""

    concept: int
    feature: int
    cells: np.ndarray

    @classmethod
    def of(
        cls, concept: int, name: Any, size: int, table: Features, values: np.ndarray, codes: np.ndarray
    ) -> "ConceptColumn":
        feature = next(at for at in range(len(table.features)) if table.name(at) == name)
        cells = np.full(size, np.nan)
        for code in np.unique(codes[codes >= 0]):
            cells[code] = pd.Series(values[codes == code, feature]).mode()[0]
        return cls(concept, feature, cells)


def concept_columns(vocabulary: Vocabulary, frame: pd.DataFrame, codes: np.ndarray) -> dict[int, Any]:
    """The concepts that bear a column's name and agree with it. Fills in their `codes`."""
    found = {}
    for name in frame.columns:
        if str(name).strip() not in vocabulary.names:
            continue
        concept = vocabulary.names.index(str(name).strip())
        try:
            own = vocabulary.encode_column(concept, frame[name])
        except WhyboxError:
            continue  # for instance the concept "BMI", high or low, beside the measurement
        both = (own >= 0) & (codes[:, concept] >= 0)
        if both.any() and np.array_equal(own[both], codes[both, concept]):
            codes[:, concept] = np.where(own >= 0, own, codes[:, concept])
            found[concept] = name
    return found


def editor_of(editor: Any, concepts: Any) -> Any:
    """The given editor, or else a discovery that is among the concepts."""
    parts = concepts if isinstance(concepts, list | tuple) else [concepts]
    editor = editor if editor is not None else next((part for part in parts if hasattr(part, "edit")), None)
    if editor is not None and not hasattr(editor, "edit"):
        raise WhyboxError(
            f"Expected editor= to have edit(X, current, wanted), as a fitted ConceptDiscovery does; got "
            f"{type(editor).__name__}."
        )
    return editor


def editor_places(editor: Any, names: list[str]) -> list[int]:
    """Each concept's place among the editor's own, which survives a renaming of either; -1 if it has none."""
    if editor is None:
        return [-1] * len(names)
    own = list(getattr(editor, "concept_names_", names))
    if not set(own) & set(names):
        raise WhyboxError(f"The editor knows {own}, and none of the concepts {names}. Rename its concepts.")
    return [own.index(name) if name in own else -1 for name in names]
