"""Matplotlib figures of results."""

from collections.abc import Callable
from inspect import signature
from typing import Any

import networkx as nx
import pandas as pd
from matplotlib.figure import Figure

from whybox.errors import WhyboxError, unknown
from whybox.plots import dots
from whybox.plots.advice import plot_reasons, plot_recourse
from whybox.plots.audit import plot_audit
from whybox.plots.cases import plot_explanations, plot_what_if
from whybox.plots.fonts import with_fallback_fonts
from whybox.plots.frames import plot_attributions, plot_concepts, plot_effects
from whybox.plots.galleries import plot_flips, plot_variants
from whybox.plots.graphs import plot_graph
from whybox.plots.transitions import plot_transitions
from whybox.results import (
    EFFECT_COLUMNS,
    REASON_COLUMNS,
    Audit,
    Decisive,
    Explanation,
    Explanations,
    Flips,
    Recourse,
    Transitions,
    Variants,
    WhatIf,
)

__all__ = ["plot"]

PLOTS: dict[Any, Callable[..., Figure]] = {
    Explanation: plot_explanations,
    Explanations: plot_explanations,
    WhatIf: plot_what_if,
    Recourse: plot_recourse,
    Flips: plot_flips,
    Transitions: plot_transitions,
    Variants: plot_variants,
    Audit: plot_audit,
    Decisive: dots.plot_decisive,
    nx.DiGraph: plot_graph,
}
# A frame is known by its columns. The first that fits is taken.
FRAMES: dict[tuple[str, ...], Callable[..., Figure]] = {
    ("group", *EFFECT_COLUMNS): dots.plot_groups,
    tuple(EFFECT_COLUMNS): plot_effects,
    tuple(REASON_COLUMNS): plot_reasons,
    ("concept", "value", "class", "effect", "other", "difference", "lower", "upper"): dots.plot_comparison,
    ("group", "against", "class", "gap", "concept", "share", "lower", "upper"): dots.plot_gaps,
    ("concept", "description", "mended", "control", "broken"): dots.plot_mistakes,
    ("description", "changed", "control"): dots.plot_removals,
}


def plot(result: Any, **options: Any) -> Figure:
    """A figure of any result. It is not registered with pyplot: show it in a notebook, or `savefig` it.

    Options: `rows=` caps the cases drawn; `reconstructions=True` draws flips and transitions on the
    generator's images, as Tran et al. do; `effects=` writes a frame of effects on a graph.
    """
    draw = _drawer(result)
    known = list(signature(draw).parameters)[1:]
    for name in options.keys() - known:
        raise unknown("option for this plot:", name, known)
    return with_fallback_fonts(draw(result, **options))


def _drawer(result: Any) -> Callable[..., Figure]:
    if isinstance(result, pd.DataFrame):
        if result.empty:
            raise WhyboxError("Expected a result with rows and concepts to plot, got an empty frame.")
        for columns, draw in FRAMES.items():
            if set(columns) <= set(result.columns):
                return draw
        continuous = all(dtype.kind == "f" for dtype in result.dtypes) and not (result % 1 == 0).all(
            axis=None
        )
        return (
            plot_attributions if result.attrs.get("kind") == "attributions" or continuous else plot_concepts
        )
    if isinstance(result, list) and result and all(isinstance(each, Explanation) for each in result):
        return plot_explanations
    for kind, draw in PLOTS.items():
        if isinstance(result, kind):
            return draw
    raise WhyboxError(
        f"Expected a result to plot, such as explainer.explain(X) or explainer.effects(X), got a "
        f"{type(result).__name__}."
    )
