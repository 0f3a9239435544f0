"""Named concepts that a kind of input reads, locates and edits in its own way, such as by clauses."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Generic, Self

import numpy as np

from whybox.core.concepts import Batch, Concepts
from whybox.core.declared import Concept
from whybox.io.concepts import Vocabulary

SURE = 20.0  # the logit of what is read exactly


class SupervisedConcepts(Concepts[Batch]):
    """Implement it as a `stored` dataclass. It keeps no names, since a user may rename the concepts."""

    @abstractmethod
    def logits(self, inputs: Batch) -> np.ndarray:
        """Inputs × concepts × values, calibrated. A value that a concept lacks has `NO_SUCH_VALUE`."""

    def read(self, inputs: Batch) -> np.ndarray:
        return self.logits(inputs).argmax(axis=2).astype(np.int8)

    def read_back(self, edited: Batch, wanted: np.ndarray) -> np.ndarray:
        return self.known(edited, wanted)


@dataclass(frozen=True)
class Supervision(Generic[Batch]):
    """A fit's training inputs, and what the user said of their concepts."""

    inputs: Batch
    vocabulary: Vocabulary
    labels: np.ndarray  # inputs × concepts: codes, with -1 for no label
    words: dict[int, Concept]  # the concepts that are lists of words and phrases
    encoder: Any  # as the user gave it: a function, or a pretrained model's name or folder
    device: str
    rng: np.random.Generator

    @property
    def labelled(self) -> np.ndarray:
        """A mask of the concepts that have any label."""
        return np.asarray((self.labels >= 0).any(axis=0))

    def of(self, concepts: list[int]) -> Self:
        """Of these concepts only."""
        names = [self.vocabulary.names[k] for k in concepts]
        values = [self.vocabulary.values[k] for k in concepts]
        words = {at: self.words[k] for at, k in enumerate(concepts) if k in self.words}
        return replace(
            self, vocabulary=Vocabulary(names, values), labels=self.labels[:, concepts], words=words
        )
