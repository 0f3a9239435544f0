"""What a `ConceptSCM` needs of a causal model, besides its what-ifs. The default and DiConStruct are two."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import networkx as nx
import numpy as np

from whybox.core.domain import Inputs
from whybox.engine.causal import CausalModel
from whybox.engine.query import Query
from whybox.io.concepts import Vocabulary
from whybox.maths.additive import Sample
from whybox.outputs import Output
from whybox.supervised.classifier import ConceptClassifier


@dataclass(frozen=True)
class Split:
    """The rows that a fit learns from, or those that it holds out."""

    positions: np.ndarray
    inputs: Inputs
    values: np.ndarray  # these three are as in a Query
    design: np.ndarray
    context: np.ndarray
    labels: np.ndarray
    scores: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class FitData:
    """All that a causal model is fitted from."""

    settings: Any  # has the arguments of `ConceptSCM` as attributes
    vocabulary: Vocabulary
    output: Output
    train: Split
    graph: nx.DiGraph
    samples: list[Sample]  # the rows with every label filled in; then bootstrap samples of them
    crossed: np.ndarray  # the classifier's cross-fitted logits
    misread: np.ndarray  # its error rate on each concept
    rng: np.random.Generator


class StructuralModel(CausalModel):
    title: ClassVar[str]
    arguments: ClassVar[tuple[str, ...]]  # of `ConceptSCM`, that this model alone heeds
    soft: ClassVar[bool] = False  # does the score read the concepts' probabilities, and not their values?

    @classmethod
    @abstractmethod
    def fit(cls, data: FitData) -> Self: ...

    @abstractmethod
    def logits(
        self, classifier: ConceptClassifier | None, design: np.ndarray, scores: np.ndarray | None
    ) -> np.ndarray:
        """Inputs × concepts × values: how it reads concepts that have no label."""

    @abstractmethod
    def noise(self, query: Query) -> np.ndarray:
        """Inputs × concepts × values: each concept's exogenous term."""
