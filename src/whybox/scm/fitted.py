"""Everything that a fit produces, as plain values, and the same as a run file's state."""

from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from whybox.concepts.labels.columns import ConceptColumn
from whybox.concepts.labels.donors import Donors
from whybox.concepts.labels.editing import TableEdits
from whybox.concepts.labels.shifts import Redraw, Shifts
from whybox.concepts.labels.teacher import Teacher
from whybox.data.concepts import Vocabulary
from whybox.data.frame_state import frame_from_state, frame_to_state
from whybox.graph import SCORE, graph_from_state, graph_state
from whybox.maths.additive import Additive
from whybox.modalities.images.patches import PatchEncoder
from whybox.modalities.table.features import Feature, Features
from whybox.outputs.classes import Link
from whybox.scm.discrete.mechanisms import Mechanism
from whybox.scm.discrete.model import DiscreteModel
from whybox.scm.inputs import Reader
from whybox.scm.published.diconstruct import Layout
from whybox.scm.published.model import Published
from whybox.scm.support import Support


@dataclass(frozen=True)
class Fitted:
    vocabulary: Vocabulary
    classes: list[Any]
    reader: Reader
    context: list[int]  # features
    columns: list[ConceptColumn]
    editor_places: list[int]
    teacher: Teacher | None
    graph: nx.DiGraph
    strength: np.ndarray  # concepts × concepts: how closely the two ends of each edge go together
    causal: DiscreteModel | Published
    link: Link
    edits: TableEdits | None
    support: Support
    references: np.ndarray  # the code that each concept's other values are compared with
    reasons: list[str]  # why each concept gets no confident effect; "" if it does
    doubtful: np.ndarray  # concepts × values
    misread: np.ndarray  # the teacher's error rates
    selected: bool
    holdout: np.ndarray
    figures: dict[str, float]
    denied: list[Any]  # the graph's worst failure on the labels: a strength and two concepts
    notes: list[str]
    provenance: dict[str, Any]

    @cached_property
    def paths(self) -> list[tuple[str, ...]]:
        """At concepts × from + to: the strongest path between two concepts, and on to the score."""
        names, graph = self.vocabulary.names, self.graph.subgraph(self.vocabulary.names)
        costs = 0.01 - np.log(self.strength.clip(1e-6, 1))
        found = dict(
            nx.all_pairs_dijkstra_path(graph, weight=lambda a, b, _: costs[names.index(a), names.index(b)])
        )
        return [(*found[start].get(end, [start]), SCORE) for start in names for end in names]


_PARTS: dict[str, Any] = {
    {"DiscreteModel": "Surrogate", "Features": "Table"}.get(each.__name__, each.__name__): each
    for each in (
        *(Additive, ConceptColumn, Donors, Feature, Fitted, Layout, Link, Mechanism, PatchEncoder, Published),
        *(Reader, Redraw, Shifts, Support, DiscreteModel, Features, TableEdits, Teacher, Vocabulary),
    )
}


def packed(value: Any) -> Any:
    """Dicts and lists of JSON values and arrays. A part is a dict that names its kind under "part"."""
    if is_dataclass(value):
        return {"part": {kind: tag for tag, kind in _PARTS.items()}[type(value)]} | {
            f.name: packed(getattr(value, f.name)) for f in fields(value)
        }
    if isinstance(value, pd.DataFrame):
        return {"part": "frame"} | frame_to_state(value)
    if isinstance(value, nx.DiGraph):
        return {"part": "graph"} | graph_state(value)
    if isinstance(value, list):
        return [packed(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def unpacked(state: Any) -> Any:
    if isinstance(state, list):
        return [unpacked(each) for each in state]
    if not isinstance(state, dict) or "part" not in state:
        return state
    if state["part"] == "frame":
        return frame_from_state(state)
    if state["part"] == "graph":
        return graph_from_state(state)
    return _PARTS[state["part"]](**{name: unpacked(each) for name, each in state.items() if name != "part"})
