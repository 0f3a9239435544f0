"""Concepts that are themselves a column of the table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whybox.core.features import Features
from whybox.errors import WhyboxError
from whybox.io.concepts import Vocabulary
from whybox.tags import stored


@stored("concept-column")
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
