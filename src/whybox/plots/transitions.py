"""Plot which class becomes which when a concept is switched, as a graph for each concept."""

from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from whybox.errors import WhyboxError
from whybox.outputs.numbers import percent
from whybox.plots.style import INK, LOWERS, RAISES, figure, label, wrapped
from whybox.results import Transitions
from whybox.results.images import LEAST_SHARE
from whybox.results.sentences import labelled

# Of switching a concept off, and on.
ARROWS = [(LOWERS, "dashed", "arc3,rad=0.4"), (RAISES, "solid", "arc3,rad=0.15")]


def plot_transitions(transitions: Transitions, reconstructions: bool = False) -> Figure:
    if not (count := len(transitions.concept_names)):
        raise WhyboxError("No concept was found, so there is no transition to plot. The audit says why.")
    columns, rows = min(count, 3), -(-count // 3)
    title = f"Share of each class that becomes another, on the {transitions.measured_on}."
    binary = all(each == [0, 1] for each in transitions.values)
    key = "Solid: switched on. Dashed: switched off." * binary
    made = figure(3.8 * columns, 3.8 * rows + 0.8, f"{title} {key}")
    for at, shares in enumerate(transitions.decoded_shares if reconstructions else transitions.shares):
        axes, name = made.add_subplot(rows, columns, at + 1), transitions.concept_names[at]
        first, *_, last = values = transitions.values[at]
        ends = [] if binary else [f"dashed: {first or 'without'}", f"solid: {'with' if last == 1 else last}"]
        lines = [wrapped(each, 40) for each in (labelled(name, transitions.descriptions), *ends)]
        axes.set_title("\n".join(lines), fontsize=10, color=INK)
        between = np.nan_to_num(shares[[0, len(values) - 1]]) * (1 - np.eye(len(transitions.classes)))
        _draw(axes, transitions.classes, between)
    return made


def _draw(axes: Axes, classes: np.ndarray, shares: np.ndarray) -> None:
    """`shares` is 2 × K × K. Only the classes with an arrow are drawn."""
    graphs = [nx.DiGraph(np.argwhere(each >= LEAST_SHARE).tolist()) for each in shares]
    places = nx.circular_layout(sorted({*graphs[0], *graphs[1]}))
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": INK}
    for at, (x, y) in places.items():
        axes.text(x, y, label(classes[at], 12), ha="center", va="center", fontsize=10, bbox=box)
    axes.set(xlim=(-1.4, 1.4), ylim=(-1.4, 1.4), aspect="equal")
    for graph, own, (colour, dashes, bend) in zip(graphs, shares, ARROWS, strict=True):
        style: dict[str, Any] = {"ax": axes, "connectionstyle": bend, "node_size": 1500}
        nx.draw_networkx_edges(graph, places, edge_color=colour, style=dashes, width=1.5, **style)
        words = {edge: percent(own[edge]) for edge in graph.edges}
        nx.draw_networkx_edge_labels(graph, places, words, 0.3, 9, colour, rotate=False, **style)
    axes.set_axis_off()
