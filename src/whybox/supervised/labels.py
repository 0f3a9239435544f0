"""Labelled concepts: read from their own column if they have one, and otherwise by a classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whybox.core.concepts import Concepts
from whybox.core.encoding import Encoding
from whybox.errors import WhyboxError
from whybox.io.concepts import Vocabulary
from whybox.supervised.classifier import ConceptClassifier
from whybox.supervised.columns import ConceptColumn


@dataclass(frozen=True)
class Labels(Concepts[Any]):
    """Without an editor. `EditorLabels` adds one, and so do a table's concepts."""

    vocabulary: Vocabulary
    encoding: Encoding
    classifier: ConceptClassifier | None
    columns: list[ConceptColumn]

    @property
    def sizes(self) -> np.ndarray:
        return self.vocabulary.sizes

    @property
    def editable(self) -> np.ndarray:
        return np.zeros(len(self.sizes), dtype=bool)

    @property
    def exact(self) -> np.ndarray:
        """The concepts that are never predicted."""
        return np.isin(np.arange(len(self.sizes)), [each.concept for each in self.columns])

    def known(self, inputs: Any, labels: np.ndarray) -> np.ndarray:
        """`labels` (-1: none) with what is read exactly. A column overrules a label, as the model sees it."""
        labels = labels.copy()
        for each in self.columns:
            cells = inputs.frame[self.encoding.features.name(each.feature)]
            own = self.vocabulary.encode_column(each.concept, cells)
            labels[own >= 0, each.concept] = own[own >= 0]
        return labels

    def logits(self, values: np.ndarray) -> np.ndarray:
        assert self.classifier is not None
        return self.classifier.logits(self.encoding.features.design(values))

    def read(self, inputs: Any) -> np.ndarray:
        known = self.known(inputs, np.full((len(inputs), len(self.sizes)), -1, dtype=np.int8))
        if (known >= 0).all():
            return known
        return np.where(known >= 0, known, self.logits(self.encoding.values(inputs)).argmax(axis=2))

    def edit(self, inputs: Any, current: np.ndarray, wanted: np.ndarray) -> Any:
        raise WhyboxError("These concepts cannot be edited. Pass editor=.")

    def locate(self, inputs: Any, codes: np.ndarray, concept: int) -> Any:
        """Its column; or else, since nothing narrows it down, all of each input that has the concept."""
        own = [self.encoding.features.name(each.feature) for each in self.columns if each.concept == concept]
        pieces = inputs.differences(inputs)
        for at in np.flatnonzero((codes[:, concept] > 0) | self.encoding.own_columns).tolist():
            pieces[at] |= True
        return own or inputs.places(pieces)
