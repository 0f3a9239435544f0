"""Everything that the fit of a `ConceptSCM` produces."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import networkx as nx
import numpy as np

from whybox.causal.protocol import StructuralModel
from whybox.core.concepts import Concepts
from whybox.core.declared import Concept
from whybox.core.domain import Inputs
from whybox.core.encoding import Encoding
from whybox.core.fields import Whole
from whybox.core.joined import FieldConcepts, Joined
from whybox.domains.table.concepts import TableConcepts
from whybox.engine.fit import Fit
from whybox.engine.query import Query
from whybox.maths.graph import SCORE
from whybox.scm.support import Support
from whybox.supervised.classifier import ConceptClassifier
from whybox.supervised.columns import ConceptColumn
from whybox.supervised.given_editor import Editor, EditorLabels
from whybox.supervised.labels import Labels
from whybox.tags import GIVEN, stored


@stored("scm-fit")
@dataclass(frozen=True, kw_only=True, eq=False)
class NamedFit(Fit):
    causal: StructuralModel
    encoding: Encoding
    context: list[int]  # features
    columns: list[ConceptColumn]
    classifier: ConceptClassifier | None  # a DiConStruct of format 1 has none
    editor: Editor | None = field(default=None, metadata=GIVEN)
    editor_places: list[int]
    graph: nx.DiGraph
    strength: np.ndarray  # concepts × concepts: how closely the two ends of each edge go together
    support: Support
    reasons: list[str]  # why each concept gets no confident effect; "" if it does
    selected: bool  # were the labelled rows chosen by their score?
    completeness: float
    violated_independences: list[tuple[float, int, int]]  # in the labels: a strength and two concepts
    notes: list[str]
    provenance: dict[str, int | str]
    rules: TableConcepts | None = None
    members: list[FieldConcepts] = field(default_factory=list)
    apart: list[int] = field(default_factory=list)  # concepts for which a fit of format 2 sought no edge
    stated: list[Concept | None] = field(default_factory=list)  # of inputs that are no table
    scarce: tuple[list[str], np.ndarray] | None = (
        None  # `reasons` and `doubtful`, for the surrogate's answers
    )

    def measured(self, has_model: bool) -> Self:
        """A concept that is read and edited exactly needs no examples, if the model answers its edits."""
        if self.scarce is None:
            return self
        alone, concepts = np.eye(len(self.reasons), dtype=bool), self.concepts
        leaves = (self.causal.reached(alone) == alone).all(axis=1) & concepts.exact & concepts.literal
        sure = (leaves & concepts.editable.all() | concepts.probes) & has_model & self.causal.edits
        doubted = zip(self.scarce[0], concepts.probes, strict=True)
        reasons = ["only the model can tell it" if probe else each for each, probe in doubted]
        reasons = ["" if own else each for own, each in zip(sure, reasons, strict=True)]
        return replace(
            self, reasons=reasons, doubtful=(self.scarce[1] | concepts.probes[:, None]) & ~sure[:, None]
        )

    @property
    def defined(self) -> np.ndarray:
        """A mask of the concepts that brought their own way to read and edit an input."""
        return np.array([bool(each and each.is_defined) for each in self.declared], dtype=bool)

    @property
    def attributes(self) -> dict[str, Any]:
        defined = {
            n: e for n, e in zip(self.vocabulary.names, self.declared, strict=True) if e and e.is_defined
        }
        return super().attributes | {
            "rules_": super().attributes["rules_"] | defined,
            "graph_": self.graph.copy(),
            "completeness_": self.completeness,
            "unreliable_": self.unreliable,
            "notes_": list(self.notes),
        }

    @cached_property
    def concepts(self) -> Concepts:
        whole = replace(self.rules, labels=self._labels) if self.rules else self._labels
        labelled = FieldConcepts(whole, list(range(len(self.vocabulary.names))), Whole())
        return Joined([labelled, *self.members]) if self.members else whole

    @property
    def declared(self) -> list[Concept | None]:
        """What was declared of each concept, or found from its labels."""
        return self.rules.declared if self.rules else self.stated or [None] * len(self.vocabulary.names)

    @property
    def descriptions(self) -> list[str]:
        return [each.description if each else "" for each in self.declared]

    @property
    def constraints(self) -> Any:
        return self.rules.constraints if self.rules else None

    @property
    def induced(self) -> list[int]:
        return self.rules.induced if self.rules else []

    @property
    def graph_is_given(self) -> bool:
        return self.provenance["graph"] == "given"

    @property
    def _labels(self) -> Labels:
        read = self.vocabulary, self.encoding, self.classifier, self.columns
        if self.editor is not None and max(self.editor_places) >= 0:
            return EditorLabels(*read, self.domain, self.editor, self.editor_places)
        return Labels(*read)

    def logits(self, inputs: Inputs, design: np.ndarray, scores: np.ndarray | None) -> np.ndarray:
        """Inputs × concepts × values: how concepts that have no label are read."""
        logits = self.causal.logits(self.classifier, design, scores)
        for member in self.members if len(inputs) else ():
            logits = member.overlaid(logits, member.concepts.logits(member.field.view(inputs)))
        return logits

    def query(self, inputs: Inputs, labels: np.ndarray, scores: np.ndarray | None) -> Query:
        features, values = self.encoding.features, self.encoding.values(inputs)
        design = features.design(values)
        codes = labels = self.concepts.known(inputs, labels)
        if (labels < 0).any():
            read = self.concepts.read_back(inputs, self.logits(inputs, design, scores).argmax(axis=2))
            codes = np.where(labels >= 0, labels, read).astype(np.int8)
        return Query(inputs, codes, labels, scores, values, design, features.covariates(self.context, design))

    @property
    def unreliable(self) -> dict[str, str]:
        return {name: why for name, why in zip(self.vocabulary.names, self.reasons, strict=True) if why}

    @cached_property
    def paths(self) -> list[tuple[str, ...]]:
        names, costs = self.vocabulary.names, 0.01 - np.log(self.strength.clip(1e-6, 1))
        graph = nx.DiGraph(self.graph.subgraph(names))
        for cause, effect, notes in graph.edges(data=True):
            notes["weight"] = float(costs[names.index(cause), names.index(effect)])
        found = dict(nx.all_pairs_dijkstra_path(graph))
        return [(*found[start].get(end, [start]), SCORE) for start in names for end in names]
