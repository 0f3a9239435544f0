"""P(a concept | its parents and the context): a smoothed table, or a regression where parents are many."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whybox.maths.additive import Additive, Sample
from whybox.maths.logits import fit_logits
from whybox.maths.softmax import softmax
from whybox.tags import stored


@stored("mechanism")
@dataclass(frozen=True)
class Mechanism:
    concept: int
    parents: list[int]
    logits: Additive

    def __call__(self, codes: np.ndarray, context: np.ndarray, fits: int = 1) -> np.ndarray:
        return softmax(self.logits(codes, context, fits))


def fit_mechanism(
    concept: int, parents: list[int], sizes: np.ndarray, samples: Sequence[Sample]
) -> Mechanism:
    targets = [sample.codes[:, concept] for sample in samples]
    return Mechanism(concept, parents, fit_logits(parents, sizes, samples, targets, sizes[concept]))
