"""What every fit leaves behind, whichever explainer made it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from whybox.core.concepts import Concepts
from whybox.core.domain import Domain, Inputs
from whybox.engine.causal import CausalModel, WithoutSurrogate
from whybox.engine.engine import Engine, Model
from whybox.engine.query import Query
from whybox.io.concepts import Vocabulary
from whybox.outputs import Output
from whybox.results.edits import EditBatch, Edits


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit(ABC):
    domain: Domain
    output: Output
    vocabulary: Vocabulary
    causal: CausalModel
    references: np.ndarray  # the code that each concept's other values are compared with
    flows: np.ndarray
    holdout: np.ndarray
    doubtful: np.ndarray | None = None  # concepts × values: those that the fit's labels cannot support

    @property
    @abstractmethod
    def concepts(self) -> Concepts: ...

    @abstractmethod
    def query(self, inputs: Inputs, labels: np.ndarray, scores: np.ndarray | None) -> Query:
        """Read the inputs' concepts, where `labels` has -1."""

    @property
    def stand_in(self) -> Model | None:
        """What edits are put to when the black box is not at hand."""
        return None

    @property
    def paths(self) -> list[tuple[str, ...]] | None:
        """At concepts × from + to: the strongest path between two concepts and on to the score."""
        return None

    def record_of(self, engine: Engine, batches: list[EditBatch]) -> Edits:
        return Edits(engine.query.inputs, self.vocabulary, len(self.output.names), batches)

    def engine(self, query: Query, model: Model | None, threshold: object = None) -> Engine:
        world = self.causal.abduct(query, self.output.deciding_at(threshold))
        if model and model.is_another:
            world = WithoutSurrogate(query, world.output, world)
        return Engine(self.concepts, self.causal, world, model, self.domain.at_once)
