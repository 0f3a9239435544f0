"""The part of a report about concepts that the user named."""

import warnings
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from whybox.engine.engine import Engine
from whybox.errors import WhyboxWarning, as_list
from whybox.maths.graph import SCORE, concept_edges
from whybox.outputs.numbers import counted, listed, percent
from whybox.plots.graphs import plot_graph
from whybox.reporting.choosing import CASES, sampled
from whybox.reporting.effects import (
    at_a_glance,
    effect_tables,
    largest_effects,
    ranked,
    through_the_graph,
    value_of,
)
from whybox.reporting.embedding import drawing
from whybox.reporting.named_cases import MOST_PANELS, named_cases
from whybox.reporting.panels import Panels
from whybox.reporting.uncovered import uncovered
from whybox.results import Audit
from whybox.structure.learning import FEWEST_ROWS, learn_graph

MOST_ROWS = 3000  # the mean effects' intervals hardly narrow beyond this
MOST_EDGES_DRAWN = 150
MOST_IN_SUGGESTION = 10  # concepts: the tests grow with the fifth power of their number
EXAMPLES = 4
MOST_GALLERIES = 24
MOST_WORDS = 20
MOST_VALUES = 4  # to which one concept is shown set


def summarise(scm: Any, X: Any, known: dict[str, Any], audit: Audit, rows: bool) -> dict[str, Any]:
    X, known = sampled(scm, X, known, MOST_ROWS if scm._fit.encoding.own_columns else scm._domain.sample)
    effects, values = scm.effects(X, **known), scm.transform(X, **known)
    attributions = scm.attributions(X, **known).mean().sort_values(ascending=False, kind="stable")
    about = {
        name: each
        for name, each in scm._fit.unnamed.items()
        if rows or (name in scm.rules_ and scm.rules_[name].rule)
    }
    tables, engine = effect_tables(scm, effects, about), scm._engine(X, **known)
    columns = scm.locate(X, **known) if scm._fit.encoding.own_columns else {}
    sizes = [abs(row["direct"]["effect"]) for each in tables for row in each["rows"] if not row["unreliable"]]
    outside, clear = uncovered(scm, X, known, scm.constraints_, max(sizes, default=0.0)), ranked(tables)
    if not columns:
        # Words or a part can be added to any input, however few have them. Flow counts that, as a discovery
        # does.
        clear.sort(key=lambda each: -np.nan_to_num(scm.flows_[each[1]["concept"]]))
    pictured = list(attributions.index[:MOST_GALLERIES])
    room = len(pictured) * (EXAMPLES + 2 * MOST_VALUES) + CASES * (1 + MOST_PANELS)
    panels = Panels.of(engine, room) if rows else None
    return outside | {
        "kind": "named",
        "classes": scm.classes_,
        "inputs": counted(len(values), scm._domain.noun),
        "measured_on": " and the ".join(sorted(effects["measured_on"].unique())),
        "finding": [
            largest_effects(clear, scm._output, bool(outside["first"]), scm._domain.noun),
            *through_the_graph(tables, scm._output, scm._fit.provenance["graph"]),
            *_explained(scm, audit),
        ],
        "has_graph": bool(concept_edges(scm.graph_)),
        "suggested_edges": [] if concept_edges(scm.graph_) else _suggested(scm, engine, attributions.index),
        "relies_on": at_a_glance(clear, outside["uncovered"]),
        "context": [str(each) for each in as_list(scm.context)],
        "notes": scm.notes_,
        "constraints": scm.constraints_.sentences,
        "threshold": scm._output.threshold,
        "effects": tables,
        "concepts": [
            {
                "name": name,
                "shares": values[name].value_counts(normalize=True).sort_index().to_dict(),
                "binary": scm.concept_values_[name] == [0, 1],
                "attribution": attributions[name],
                "flow": scm.flows_[name],
                "unreliable": scm.unreliable_.get(name),
                "columns": [str(each) for each in columns[name]] if columns else None,
                **_definition(scm, name, rows),
                **(
                    _gallery(scm, name, panels)
                    if panels and name in pictured
                    else {"examples": [], "edits": []}
                ),
            }
            for name in attributions.index
        ],
        "graph": _graph(scm.graph_, effects),
        **(named_cases(scm, X, scm.explain(X, **known), panels=panels) if rows else {"cases": []}),
    }


def _definition(scm: Any, name: str, rows: bool) -> dict[str, Any]:
    """A list of words may come from a discovery, and so be a quotation."""
    concept, table, place = scm.rules_.get(name), scm._fit.rules, scm.concept_names_.index(name)
    return {
        "rule": concept and concept.rule,
        "words": (list(concept.words[:MOST_WORDS]) if rows else []) if concept and concept.words else None,
        "unless": list(concept.unless[:MOST_WORDS]) if rows and concept and concept.unless else [],
        "from_labels": bool(concept and table) and place in table.induced,
        "group": bool(concept and table) and place in table.places and concept.rule is None,
    }


def _gallery(scm: Any, name: str, panels: Panels) -> dict[str, Any]:
    """Inputs that show the concept, and an edit to each of its values."""
    at, codes = scm.concept_names_.index(name), panels.engine.query.codes
    if at not in panels.drawn:
        return {"examples": [], "edits": []}
    values, edits = scm.concept_values_[name], []
    for code, value in enumerate(values[:MOST_VALUES]):
        # Each edit starts from the next value, so that every value is seen taken away.
        for row in np.flatnonzero(codes[:, at] == (code + 1) % len(values))[:1]:
            edits.append(panels.pair(row, at, code, f"{name} set to {value_of(scm, name, value)}"))
    located = panels.some(codes[:, at] != values.index(scm.references_[name]), EXAMPLES)
    examples = panels.real(located, {name: at})
    for row, panel in zip(located, examples, strict=True):
        panel["label"] = "" if values == [0, 1] else str(values[codes[row, at]])
    return {"examples": examples, "edits": edits}


def _graph(graph: nx.DiGraph, effects: Any) -> dict[str, Any]:
    """`order` has the concepts that have edges, each after its causes."""
    edges = [{"cause": c, "effect": e, **notes} for c, e, notes in graph.edges(data=True) if e != SCORE]
    joined = {each[end] for each in edges for end in ("cause", "effect")}
    worth = bool(edges) and graph.number_of_edges() <= MOST_EDGES_DRAWN
    return {"edges": edges, "order": [name for name in nx.topological_sort(graph) if name in joined]} | (
        drawing(plot_graph(graph, effects)) if worth else {"picture": None}
    )


def _suggested(scm: Any, engine: Engine, by_size: pd.Index) -> list[dict[str, Any]]:
    """The edges that PC finds among the weightiest concepts. Only labels and rules are evidence of one."""
    labels = pd.DataFrame(engine.query.labels, columns=scm.concept_names_)[by_size[:MOST_IN_SUGGESTION]]
    labels = labels.where(labels >= 0)
    labels = labels.loc[:, (labels.count() >= FEWEST_ROWS) & (labels.nunique() > 1)]
    if labels.shape[1] < 2 or scm._fit.selected:
        return []
    with warnings.catch_warnings(action="ignore", category=WhyboxWarning):
        graph = learn_graph(labels, n_bootstraps=0, random_state=0)
    return [{"cause": cause, "effect": effect, **notes} for cause, effect, notes in graph.edges(data=True)]


def _explained(scm: Any, audit: Audit) -> list[str]:
    """With a context, the audit's "completeness" is what the concepts add to it."""
    share = max(audit.figures.get("completeness", np.nan), 0)
    together, variation = (
        audit.figures.get("completeness_with_context"),
        "of the variation in the model's score",
    )
    if not np.isfinite(share):
        return []
    if np.size(scm.context):
        context = listed([str(each) for each in as_list(scm.context)])
        rest = f" With {context}, {percent(together)} is explained." if together else ""
        return [f"Beyond {context}, the concepts explain {percent(share)} {variation}.{rest}"]
    rest = "; the rest comes from things that they do not cover" * (share < 0.995)
    return [f"The concepts explain {percent(share)} {variation}{rest}."]
