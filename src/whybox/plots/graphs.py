"""The causal graph over concepts, with their effects on it."""

from itertools import pairwise
from typing import Any

import networkx as nx
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, PathPatch
from matplotlib.path import Path

from whybox.errors import WhyboxError
from whybox.maths.graph import SCORE, check_acyclic
from whybox.outputs.numbers import signed
from whybox.plots.frames import by_class, concept_label, is_unbounded
from whybox.plots.layering import Place, layered
from whybox.plots.style import FAINT, INK, LOWERS, MUTED, RAISES, figure, label, wrapped
from whybox.results import EFFECT_COLUMNS

COLUMN, ROW = 2.25, 0.95  # inches
HALF = 0.39  # of a node's width in columns, and of its height in rows


def plot_graph(graph: nx.DiGraph, effects: pd.DataFrame | None = None) -> Figure:
    check_acyclic(graph)
    places, routes = layered(graph)
    xs, ys = zip(*places.values(), *(place for route in routes.values() for place in route), strict=True)
    made = figure(max(COLUMN * (max(xs) + 1), 6), ROW * (max(ys) - min(ys) + 1.1) + 0.5)
    axes = made.subplots()
    margin = max(0.42, (6 / COLUMN - max(xs)) / 2)
    axes.set(xlim=(-margin, max(xs) + margin), ylim=(max(ys) + 0.5, min(ys) - 0.5))
    axes.set_axis_off()
    subject, notes = (None, {}) if effects is None else _notes(effects)
    largest = max((abs(direct) for _, direct in notes.values()), default=0) or 1
    for (cause, effect), route in routes.items():
        style: dict[str, Any] = {"color": INK, "linewidth": 1.2}
        if effect == SCORE:
            direct = notes.get(cause, ("", 0))[1]
            colour = (RAISES if direct > 0 else LOWERS) if abs(direct) > 0.02 * largest else FAINT
            style = {"color": colour if notes else MUTED, "linewidth": 1 + 3.5 * abs(direct) / largest}
        _edge(axes, route, graph.edges[cause, effect].get("oriented", True), style)
    for node, place in places.items():
        about = f"for {subject}" if notes and node == SCORE else ""
        name = node if effects is None else concept_label(effects, node)
        _node(axes, place, name, notes.get(node, (about, 0))[0])
    _legend(made, graph, bool(notes))
    return made


def _notes(effects: pd.DataFrame) -> tuple[Any, dict[str, tuple[str, float]]]:
    """The class that is moved most, and each concept's words and direct effect for that class."""
    if not isinstance(effects, pd.DataFrame) or effects.empty or set(EFFECT_COLUMNS) - set(effects.columns):
        raise WhyboxError("Expected effects= to be the frame that explainer.effects(X) returns.")
    ((subject, effects),) = by_class(effects, "effect", 1).items()
    notes = {}
    for concept, own in effects.groupby("concept", sort=False):
        if is_unbounded(own).any():
            notes[str(concept)] = ("no reliable estimate", 0.0)
            continue
        top = max(own[own["kind"] != "direct"].to_dict("records"), key=lambda row: abs(row["effect"]))
        same = own[(own["kind"] == "direct") & (own["value"] == top["value"])]
        direct = float(same["effect"].iloc[0]) if len(same) else top["effect"]
        about = f"= {label(top['value'], 20)}\n" if own["value"].astype(str).ne("1").any() else ""
        notes[str(concept)] = (f"{about}total {signed(top['effect'])}, direct {signed(direct)}", direct)
    return label(subject, 24), notes


def _edge(axes: Axes, route: list[Place], oriented: bool, style: dict[str, Any]) -> None:
    points: list[Place] = []
    codes: list[Any] = []
    for (x, y), (next_x, next_y) in pairwise(route):
        start, end = x + HALF, next_x - HALF - 0.02
        points += [(start, y), ((start + end) / 2, y), ((start + end) / 2, next_y), (end, next_y)]
        codes += [Path.LINETO if codes else Path.MOVETO, Path.CURVE4, Path.CURVE4, Path.CURVE4]
    order = 2 if style["color"] == INK else 1
    dashes = "solid" if oriented else (0, (3, 2))
    axes.add_patch(PathPatch(Path(points, codes), fill=False, linestyle=dashes, zorder=order, **style))
    if oriented:
        axes.plot(*points[-1], marker=">", color=INK, markersize=6, zorder=3)


def _node(axes: Axes, place: Place, name: Any, note: str) -> None:
    x, y = place
    corner, score = (x - HALF, y - HALF), name == SCORE
    box = FancyBboxPatch(corner, 2 * HALF, 2 * HALF, "round,pad=0,rounding_size=0.03", zorder=4)
    box.set(
        facecolor=INK if score else "#F4F6F8", edgecolor=MUTED, linewidth=0.8, mutation_aspect=COLUMN / ROW
    )
    axes.add_patch(box)
    words: dict[str, Any] = {"ha": "center", "va": "center", "zorder": 5}
    words["color"] = "white" if score else INK
    axes.text(x, y - 0.16 * bool(note), wrapped(name, 24, 2), weight="bold", fontsize=8, **words)
    axes.text(x, y + 0.19, note, fontsize=7.5, **words)


def _legend(made: Figure, graph: nx.DiGraph, with_effects: bool) -> None:
    keys = {}
    if not all(oriented for _, _, oriented in graph.edges(data="oriented", default=True)):
        keys["direction unknown"] = Line2D([], [], color=INK, linestyle=(0, (3, 2)))
    if with_effects:
        keys["raises the score directly"] = Line2D([], [], color=RAISES, linewidth=3)
        keys["lowers it directly"] = Line2D([], [], color=LOWERS, linewidth=3)
    if keys:
        made.legend(keys.values(), keys, loc="outside lower center", ncols=3, frameon=False, fontsize=9)
