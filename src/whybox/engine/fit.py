"""What every fit leaves behind, whichever explainer made it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whybox.core.concepts import Concepts
from whybox.core.declared import Concept, is_key
from whybox.core.domain import Domain, Inputs
from whybox.core.peers import Baseline
from whybox.engine.causal import CausalModel, WithoutSurrogate
from whybox.engine.engine import Engine, Model
from whybox.engine.query import Query
from whybox.io.concepts import Vocabulary
from whybox.maths.graph import as_graph
from whybox.outputs import Output
from whybox.results.edits import EditBatch, Edits
from whybox.results.sentences import labelled, valued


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

    typical: np.ndarray | None = None  # values × scores: the mean when every input is given that value
    baseline: Baseline | None = None  # with whom reasons and an alert's view compare an input

    @property
    @abstractmethod
    def concepts(self) -> Concepts: ...

    @abstractmethod
    def query(self, inputs: Inputs, labels: np.ndarray, scores: np.ndarray | None) -> Query:
        """Read the inputs' concepts, where `labels` has -1."""

    @property
    @abstractmethod
    def declared(self) -> list[Concept | None]:
        """Each concept as a user declared it, or would."""

    @property
    @abstractmethod
    def descriptions(self) -> list[str]:
        """A few words on each concept; "" if its name is all that is known."""

    @property
    def unnamed(self) -> dict[str, str]:
        """What a reader is told of each concept that still has a discovery's key for a name."""
        described = zip(self.vocabulary.names, self.descriptions, strict=True)
        return {name: about for name, about in described if about and is_key(name)}

    def is_binary(self, concept: int) -> bool:
        return self.vocabulary.values[concept] == [0, 1]

    def state(self, concept: int, code: int | None = None) -> str:
        """A concept for a reader, perhaps with a value, to follow "with": "arrears", or "job = full"."""
        name = labelled(self.vocabulary.names[concept], self.unnamed)
        if code is not None and not self.is_binary(concept):
            return valued(name, self.vocabulary.values[concept][code])
        return (
            name if code != 0 else name.removeprefix("no ") if name.startswith("no ") else f"“{name}” absent"
        )

    @property
    def attributes(self) -> dict[str, Any]:
        """The explainer's fitted attributes, by name. Each kind of fit adds what it knows."""
        names, values = self.vocabulary.names, self.vocabulary.values
        stated = zip(names, self.declared, strict=True)
        return {
            "concept_names_": list(names),
            "concept_values_": {name: list(values[k]) for k, name in enumerate(names)},
            "references_": {name: values[k][self.references[k]] for k, name in enumerate(names)},
            "descriptions_": self.descriptions,
            "rules_": {name: e for name, e in stated if e and (e.words or self.constraints is not None)},
            "flows_": pd.Series(self.flows, names, dtype=float, name="flow", copy=True),
            "graph_": as_graph([], names),
            "classes_": self.output.classes,
            "holdout_": self.holdout,
            "feature_names_in_": self.domain.feature_names,
            "format_": self.domain.image_format,
            "completeness_": np.nan,
            "unreliable_": {},
            "notes_": [],
            "ignored_": [],
            "removals_": pd.DataFrame({"worth_a_look": [], "changed": []}),
            "suggested_names_": {},
        }

    @property
    def constraints(self) -> Any:
        """The `FittedConstraints` that bind a table's edits; None for other inputs."""
        return None

    @property
    def induced(self) -> list[int]:
        """The concepts whose rule was found from their labels."""
        return []

    @property
    def graph_is_given(self) -> bool:
        """Whether the user vouches for the edges between the concepts."""
        return False

    @property
    def stand_in(self) -> Model | None:
        """What edits are put to when the black box is not at hand."""
        return None

    @property
    def paths(self) -> list[tuple[str, ...]] | None:
        """At concepts × from + to: the strongest path between two concepts and on to the score."""
        return None

    def edits_of(self, engine: Engine, batches: list[EditBatch]) -> Edits:
        return Edits(engine.query.inputs, self.vocabulary, len(self.output.names), batches)

    def engine(self, query: Query, model: Model | None, threshold: object = None) -> Engine:
        world = self.causal.abduct(query, self.output.deciding_at(threshold))
        if model and model.is_another:
            world = WithoutSurrogate(query, world.output, world)
        return Engine(self.concepts, self.causal, world, model, self.domain.at_once)
