"""Matplotlib figures of results."""

from collections.abc import Callable, Sized
from inspect import signature
from typing import Any

import networkx as nx
import pandas as pd
from matplotlib.figure import Figure

from whybox import results
from whybox.errors import WhyboxError, check_count, unknown
from whybox.plots import cases, frames, galleries
from whybox.plots.fonts import with_fallback_fonts
from whybox.plots.graphs import plot_graph
from whybox.plots.transitions import plot_transitions

__all__ = ["plot"]

PLOTS: dict[type, Callable[..., Figure]] = {
    results.Explanation: cases.plot_explanations,
    results.Explanations: cases.plot_explanations,
    results.WhatIf: cases.plot_what_if,
    results.Recourse: cases.plot_recourse,
    results.Drivers: cases.plot_drivers,
    results.Decisive: cases.plot_decisive,
    results.Why: cases.plot_why,
    results.Flips: galleries.plot_flips,
    results.Variants: galleries.plot_variants,
    results.Transitions: plot_transitions,
    results.Audit: frames.plot_audit,
    nx.DiGraph: plot_graph,
}
# A frame is known by its columns.
FRAMES: dict[tuple[str, ...], Callable[..., Figure]] = {
    tuple(results.EFFECT_COLUMNS): frames.plot_effects,
    tuple(results.REASON_COLUMNS): frames.plot_reasons,
    ("concept", "value", "class", "effect", "other", "difference", "lower", "upper"): frames.plot_comparison,
    ("group", "against", "class", "gap", "concept", "value", "share", "lower", "upper"): frames.plot_gaps,
    ("concept", "description", "mended", "control", "broken"): frames.plot_removals,
    ("concept", "effect", "supported", "lower", "upper"): frames.plot_mistakes,
    ("concept", "class", "change", "lower", "upper"): frames.plot_shift,
    ("description", "changed", "control"): frames.plot_removals,
}


def plot(result: Any, **options: Any) -> Figure:
    """Draw any result.

    Args:
        result: What a method of an explainer, `audit` or `compare` returns, or a graph.
        **options: `rows=` caps the inputs or concepts that are drawn. `reconstructions=True` draws flips and
            transitions on the generator's images, as Tran et al. do. `effects=` writes effects on a graph.

    Returns:
        A Matplotlib figure. It is not registered with pyplot: show it in a notebook, or `savefig` it.

    Example:
        >>> import whybox as wb
        >>> X, _ = wb.samples.planted_lending(200)
        >>> model = lambda rows: 0.2 + 0.6 * (rows["arrears"] == "yes")
        >>> scm = wb.ConceptSCM(model).fit(X, {"late": "arrears == 'yes'"})
        >>> wb.plot(scm.effects(X)).axes[0].get_xlabel()
        'effect on class 1'
    """
    if isinstance(result, Sized) and getattr(result, "empty", not len(result)):
        raise WhyboxError(f"Expected something to plot, got an empty {type(result).__name__}.")
    draw = _drawer(result)
    known = list(signature(draw).parameters)[1:]
    for name in options.keys() - known:
        raise unknown("option for this plot:", name, known)
    check_count("rows", options.get("rows", 1), 1, 100)
    return with_fallback_fonts(draw(result, **options))


def _drawer(result: Any) -> Callable[..., Figure]:
    if isinstance(result, pd.DataFrame):
        for columns, draw in FRAMES.items():
            if set(columns) <= set(result.columns):
                return draw
        graded = all(each.kind == "f" for each in result.dtypes) and not (result % 1 == 0).all(axis=None)
        is_attributions = graded or result.attrs.get("kind") == "attributions"
        return frames.plot_attributions if is_attributions else frames.plot_concepts
    if isinstance(result, list) and all(isinstance(each, results.Explanation) for each in result):
        return cases.plot_explanations
    for kind, draw in PLOTS.items():
        if isinstance(result, kind):
            return draw
    raise WhyboxError(f"Expected a result to plot, such as that of explain, got {type(result).__name__}.")
