"""DiConStruct as a causal model. It keeps no remainder, and its what-ifs are not put to the black box."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from whybox.causal.protocol import FitData, StructuralModel
from whybox.causal.published.layout import TRAINING, Layout
from whybox.core.concepts import NO_SUCH_VALUE
from whybox.engine.causal import Counterfactuals, Outcomes
from whybox.engine.query import Query
from whybox.errors import WhyboxError
from whybox.maths.softmax import softmax
from whybox.outputs import Output
from whybox.supervised.classifier import ConceptClassifier
from whybox.tags import stored

if TYPE_CHECKING:
    from whybox.causal.published.diconstruct import DiConStruct


@stored("diconstruct")
@dataclass(frozen=True)
class Published(StructuralModel):
    layout: Layout
    weights: dict[str, np.ndarray]
    clamp: float
    title = "The published method"
    arguments = TRAINING
    edits, soft = False, True

    @classmethod
    def fit(cls, data: FitData) -> Self:
        from whybox.causal.published.training import trained
        from whybox.training import weights_of

        module = trained(data)
        return cls(module.layout, weights_of(module), float(data.settings.clamp))

    @property
    def needs_scores(self) -> bool:
        return self.layout.local_score

    def logits(
        self, classifier: ConceptClassifier | None, design: np.ndarray, scores: np.ndarray | None
    ) -> np.ndarray:
        return self.padded(self.nodes(design, scores))

    def noise(self, query: Query) -> np.ndarray:
        return softmax(self.padded(self.module.noise(query.design)))

    def abduct(self, query: Query, output: Output) -> Counterfactuals:
        return _Abducted(query, output, self)

    @cached_property
    def module(self) -> "DiConStruct":
        from whybox.causal.published.diconstruct import DiConStruct
        from whybox.training import restored

        return restored(lambda: DiConStruct(self.layout), self.weights).double().requires_grad_(False)

    def nodes(
        self, design: np.ndarray, scores: np.ndarray | None, do: np.ndarray | None = None
    ) -> list[np.ndarray]:
        if scores is None and self.layout.local_score:
            raise WhyboxError(
                "Local weights read the black box's score. Pass scores=, or load with the model."
            )
        given = np.zeros((len(design), 2)) if scores is None else scores
        return self.module.nodes(design, given, do, self.clamp)

    def padded(self, nodes: list[np.ndarray]) -> np.ndarray:
        """The concepts' logits as a classifier gives them: rows × concepts × values."""
        sizes = self.layout.sizes[:-1]
        logits = np.full((len(nodes[0]), len(sizes), max(sizes)), NO_SUCH_VALUE)
        for k, size in enumerate(sizes):
            logits[:, k, :size] = nodes[k]
        return logits


@dataclass(frozen=True)
class _Abducted(Counterfactuals):
    model: Published

    @cached_property
    def nodes(self) -> list[np.ndarray]:
        return self.model.nodes(self.query.design, self.query.scores)

    @cached_property
    def predicted(self) -> np.ndarray:
        return softmax(self.nodes[-1])

    @property
    def before(self) -> np.ndarray:
        return self.predicted

    def act(self, row: np.ndarray, do: np.ndarray, intervals: bool) -> tuple[Outcomes, np.ndarray]:
        scores = self.query.scores
        nodes = self.model.nodes(self.query.design[row], None if scores is None else scores[row], do)
        logits = self.model.padded(nodes)
        moved = np.abs(logits - self.model.padded([node[row] for node in self.nodes])).max(axis=2) > 1e-9
        changes = np.where(do >= 0, do, np.where(moved, logits.argmax(axis=2), -1))
        return Outcomes.certain(changes, softmax(nodes[-1]))

    def predict(self, row: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        return shifts
