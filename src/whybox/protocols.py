"""What the audit, the report and the run file may assume of an explainer."""

from collections.abc import Mapping
from typing import Any, Protocol, Self, runtime_checkable

import networkx as nx
import numpy as np
import pandas as pd

from whybox.blackbox import BlackBox
from whybox.core.domain import Domain
from whybox.domains.image.format import ImageFormat
from whybox.results import (
    Decisive,
    Explanations,
    FitRecord,
    Flips,
    Ignored,
    Transitions,
    Variants,
    WhatIf,
)

State = dict[str, Any]
"""Nested dicts and lists whose leaves are JSON values or numeric NumPy arrays."""


@runtime_checkable
class Explainer(Protocol):
    concept_names_: list[str]
    classes_: np.ndarray
    blackbox_: BlackBox | None
    flows_: pd.Series
    _domain: Domain

    def transform(self, X: Any) -> pd.DataFrame: ...

    def locate(self, X: Any) -> dict[str, Any]: ...

    def explain(self, X: Any) -> Explanations: ...

    def what_if(self, X: Any, changes: Mapping[str, Any]) -> WhatIf: ...

    def effects(self, X: Any) -> pd.DataFrame: ...

    def rename(self, mapping: Mapping[str, str]) -> Self: ...

    @property
    def _fit(self) -> Any: ...

    def _engine(self, X: Any, concepts: Any = None, scores: Any = None) -> Any: ...

    def _require_own_model(self, what: str) -> None: ...

    def provenance(self) -> dict[str, Any]:
        """The data, model, settings, seed and queries of the fit, as JSON values."""

    def to_state(self) -> State:
        """All that was fitted. The class's `from_state(state, model, **callables)` reverses it."""


@runtime_checkable
class Discoverer(Explainer, Protocol):
    """An explainer that found its concepts itself. Each is on or off."""

    descriptions_: list[str]
    format_: ImageFormat | None
    record_: FitRecord
    ignored_: list[Ignored]
    _graded: bool  # do the concepts move a score by degrees, rather than make up classes?
    _removable: bool  # are they parts or phrases, which an input may have anywhere?
    removals_: pd.DataFrame

    def decisive(self, X: Any, most: int = 3, sufficient: bool = True) -> Decisive: ...

    def flips(self, X: Any) -> Flips: ...

    def transitions(self, X: Any) -> Transitions: ...

    def variants(self, X: Any) -> Variants: ...

    def answer_pixels(self, pixels: np.ndarray) -> np.ndarray: ...


@runtime_checkable
class NamedExplainer(Explainer, Protocol):
    """An explainer whose concepts were named by its user, and are joined by a causal graph."""

    graph_: nx.DiGraph
    unreliable_: dict[str, str]

    def attributions(self, X: Any) -> pd.DataFrame: ...
