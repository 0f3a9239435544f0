"""Which class becomes which when a concept is switched, as a graph for each concept."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from whybox.errors import WhyboxError
from whybox.outputs.numbers import percent
from whybox.plots.style import INK, LOWERS, RAISES, figure, label
from whybox.results import Transitions

LEAST_SHARE = 0.1
BEND = 0.2
ALONG = 0.26  # a share stands this far along its arrow: further on, arrows across the circle meet
STYLES: list[tuple[str, Any, str]] = [(LOWERS, (0, (3, 2)), "switched off"), (RAISES, "solid", "switched on")]


def plot_transitions(transitions: Transitions, reconstructions: bool = False) -> Figure:
    count = len(transitions.concept_names)
    if not count:
        raise WhyboxError("No concept was found, so there is no transition to plot. The audit says why.")
    columns, side = min(count, 3), 3.2 if len(transitions.classes) <= 6 else 4.2
    rows = -(-count // columns)
    title = f"Share of each class that becomes another, on the {transitions.measured_on}"
    made = figure(side * columns, side * rows + 0.8, title)
    panels = made.subplots(rows, columns, squeeze=False).ravel()
    shares = transitions.decoded_shares if reconstructions else transitions.shares
    for axes, name, each in zip(panels, transitions.concept_names, shares, strict=False):
        draw_transitions(axes, transitions.classes, each)
        axes.set_title(label(name, 30), fontsize=11, weight="bold", color=INK)
    for axes in panels[count:]:
        axes.set_visible(False)
    keys = [Line2D([], [], color=colour, linestyle=dashes) for colour, dashes, _ in STYLES]
    made.legend(keys, [each[2] for each in STYLES], loc="outside lower center", ncols=2, frameon=False)
    return made


def draw_transitions(axes: Axes, classes: np.ndarray, shares: np.ndarray) -> None:
    """`shares` is 2 × K × K. Of many classes, only those with an arrow are drawn."""
    arrows = (np.nan_to_num(shares) >= LEAST_SHARE) & ~np.eye(len(classes), dtype=bool)
    shown = np.flatnonzero(arrows.any((0, 1)) | arrows.any((0, 2)) | (len(classes) <= 6))
    angles = np.pi / 2 + np.pi / max(len(shown), 1) - 2 * np.pi * np.arange(len(shown)) / max(len(shown), 1)
    places = dict(zip(shown, np.column_stack([np.cos(angles), np.sin(angles)]), strict=True))
    box = {"boxstyle": "round,pad=0.45", "facecolor": "white", "edgecolor": INK, "linewidth": 0.9}
    nodes: dict[int, Any] = {
        at: axes.text(x, y, label(classes[at], 12), ha="center", va="center", fontsize=10, bbox=box, zorder=3)
        for at, (x, y) in places.items()
    }
    for value, source, target in np.argwhere(arrows):
        colour, dashes, _ = STYLES[value]
        start, end, share = places[source], places[target], shares[value, source, target]
        bend = BEND * (2 if value == 0 and arrows[1, source, target] else 1)
        arrow = FancyArrowPatch(
            start, end, arrowstyle="-|>", connectionstyle=f"arc3,rad={bend}", mutation_scale=13, color=colour
        )
        arrow.set(linestyle=dashes, linewidth=0.8 + 1.4 * share)
        arrow.set_patchA(nodes[source].get_bbox_patch())
        arrow.set_patchB(nodes[target].get_bbox_patch())
        axes.add_patch(arrow).set_zorder(4)
        control = (start + end) / 2 + bend * np.array([end[1] - start[1], start[0] - end[0]])
        x, y = (1 - ALONG) ** 2 * start + 2 * ALONG * (1 - ALONG) * control + ALONG**2 * end
        backing = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": colour, "linewidth": 0.6}
        axes.text(x, y, percent(share), ha="center", va="center", fontsize=8.5, bbox=backing, zorder=5)
    axes.set(xlim=(-1.3, 1.3), ylim=(-1.2, 1.2), aspect="equal")
    axes.set_axis_off()


def plot_one(transitions: Transitions, concept: int) -> Figure:
    """One concept's graph alone, for a page that gives its title and key as text."""
    side = 3.0 if len(transitions.classes) <= 6 else 3.8
    made = figure(side, 0.92 * side)
    draw_transitions(made.subplots(), transitions.classes, transitions.shares[concept])
    return made
