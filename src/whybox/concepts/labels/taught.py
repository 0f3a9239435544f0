"""Named concepts that a kind of input reads, locates and edits in its own way, such as by clauses."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic

import numpy as np

from whybox.concepts.protocol import Batch, Concepts
from whybox.data.concepts import Vocabulary
from whybox.modalities.encoding import Encoder


class Taught(Concepts[Batch]):
    """Implement it as a `stored` dataclass. It keeps no names, since a user may rename the concepts."""

    @abstractmethod
    def logits(self, inputs: Batch) -> np.ndarray:
        """Inputs × concepts × values, calibrated. A value that a concept lacks has `NO_SUCH_VALUE`."""

    def read(self, inputs: Batch) -> np.ndarray:
        return self.logits(inputs).argmax(axis=2).astype(np.int8)

    @property
    def exact(self) -> np.ndarray:
        """The concepts that are never predicted, such as a list of words."""
        return np.zeros(len(self.sizes), dtype=bool)

    @property
    def absent(self) -> np.ndarray:
        """For each concept, the code that means "not in this input"; -1 if it has none."""
        return np.full(len(self.sizes), -1)


@dataclass(frozen=True)
class Teaching(Generic[Batch]):
    """A fit's training inputs, and what the user said of their concepts."""

    inputs: Batch
    vocabulary: Vocabulary
    labels: np.ndarray  # inputs × concepts: codes, with -1 for no label
    words: list[
        Sequence[str] | None
    ]  # for each concept, the words and phrases that show it, if it has no labels
    weights: np.ndarray
    encoder: Encoder | str | None  # a function; a pretrained model's name or folder; None for the default
    device: str
    verbose: bool
    rng: np.random.Generator


Teach = Callable[[Teaching], tuple[Taught, np.ndarray]]
"""Returns the concepts, and their logits for the training inputs, cross-fitted wherever there is a label."""
