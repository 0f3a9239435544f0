"""Results that only named concepts have."""

from collections.abc import Callable
from dataclasses import dataclass, field

import networkx as nx
import numpy as np
import pandas as pd

from whybox.results.edits import EditBatch
from whybox.results.sentences import Change


@dataclass(frozen=True, eq=False)
class NamedParts:
    """The part of `Explanations` that comes from the graph, for N rows, A alternatives and K classes."""

    threshold: float | None
    unexplained: np.ndarray | None  # N × K; None where the rows' own scores are not known
    paths: list[tuple[str, ...]]
    path: np.ndarray  # N × A, positions in `paths`
    indirect: np.ndarray  # N × A
    fewest: Callable[[int], Change | None]
    edits_of_fewest: list[EditBatch]  # it grows as `fewest` is called
    with_context: bool = False  # is the context among what explains the score?


@dataclass(frozen=True, eq=False, repr=False)
class EditedRows:
    """E edits of a table's rows, each of one concept with the others held."""

    row: np.ndarray
    concept: np.ndarray
    values: np.ndarray  # E × features
    beyond: np.ndarray  # E × features: is the value far outside the fit's range?
    possible: np.ndarray  # does it keep the constraints?


@dataclass(frozen=True, eq=False, repr=False)
class EditedTexts:
    """E edits of texts, each of one concept with the others held, and read back."""

    concept: np.ndarray
    achieved: np.ndarray  # does the edit show the value that was set?
    kept: np.ndarray  # are the text's other concepts read as before?
    strayed: np.ndarray  # the share of the words outside the concept that changed


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """What the audit needs to know of N rows, C concepts with up to V values, and K classes."""

    names: list[str]
    sizes: np.ndarray  # C
    graph: nx.DiGraph
    labels: np.ndarray  # N × C codes; -1 where the concept was not labelled
    soft: np.ndarray  # N × C × V: the probabilities read from the inputs
    exact: np.ndarray  # C: is the concept a column, or read by a discovery, and so never predicted?
    codes: np.ndarray  # N × C: the label where there is one, else the reading
    context: np.ndarray  # N × covariates
    noise: np.ndarray  # N × C × V: each concept's exogenous term
    scores: np.ndarray | None  # N × K
    linked: np.ndarray | None  # N × K: the scores on the scale on which the concepts add up
    predicted: np.ndarray  # N × K, from the concepts and the context
    features: pd.DataFrame | None  # of a table: numbers, with a category as its code
    categories: dict[str, list]  # the names behind those codes
    drift: pd.Series  # for each feature, the total variation between these rows and the fit's
    fit_rows: int
    unreliable: dict[str, str]
    selected: bool  # were the fit's labels on rows with unusual scores?
    denied: tuple[
        float, int, int
    ]  # the graph's worst failure on the fit's labels: a strength and two concepts
    uses_soft: bool  # does the score read the concepts' probabilities, and not their values?
    # For each single change of each row: its concept, and the change in the scores that it makes.
    changed: np.ndarray
    supported: np.ndarray  # did the fit see rows like the outcome?
    on_surrogate: np.ndarray  # changes × K
    on_black_box: np.ndarray | None
    achieved: np.ndarray
    decisions: np.ndarray | None = None  # N; None for a quantity
    fidelity: tuple[float, float] | None = None  # of `predicted`, and of the best constant
    also_denied: list[tuple[float, int, int]] = field(default_factory=list)
    edited: EditedRows | None = None
    rewritten: EditedTexts | None = None
    apart: list[int] = field(default_factory=list)  # the concepts that the graph says nothing of


@dataclass(frozen=True, eq=False)
class Proposal:
    """A concept that the named ones lack. Both completeness figures are from rows that did not shape it."""

    description: str
    completeness_before: float
    completeness_after: float
    values: pd.Series = field(repr=False)  # 0 or 1 for each input: a column to add to the labels

    @property
    def gain(self) -> float:
        return self.completeness_after - self.completeness_before

    def __str__(self) -> str:
        change = f"{self.completeness_before:.2f} → {self.completeness_after:.2f}"
        return f"{self.description} (completeness {change})"
