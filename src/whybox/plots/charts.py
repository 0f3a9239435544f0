"""The two layouts that most plots share: a chart of dots with intervals, and a gallery of pictures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from whybox.core.views import Picture
from whybox.plots.style import AMBER, FAINT, GOOD, INK, LOWERS, MUTED, RAISES, figure, label, wrapped

MOST_ROWS = 40
NARROWEST = 5.7  # inches, of a gallery
MARKS = [(RAISES, "o"), (LOWERS, "s"), (GOOD, "^"), (INK, "D"), (AMBER, "v"), (MUTED, "P")]


@dataclass(frozen=True)
class Dots:
    """One panel. Each series has a line for each name: a figure, and perhaps the two ends of its interval."""

    names: Sequence[Any]
    series: Mapping[str, Any]
    scale: str
    heading: str = ""
    rules: Mapping[str, float] = field(default_factory=lambda: {"": 0.0})  # vertical lines, by their names
    share: bool = False

    @property
    def labels(self) -> list[str]:
        return [wrapped(name, 60) for name in self.names]

    @property
    def height(self) -> float:
        """In inches."""
        lines = max((each.count("\n") + 1 for each in self.labels), default=1)
        row = max(0.1 + 0.15 * lines, min(0.12 + 0.1 * len(self.series), 0.8))
        return 0.9 + 0.18 * len(wrapped(self.heading, 105).splitlines()) + row * len(self.names)


def dot_chart(title: str, *panels: Dots) -> Figure:
    """The panels stand one above the other, on one scale."""
    heights = [each.height for each in panels]
    made = figure(9, 0.5 + sum(heights), title)
    grid = made.subplots(len(panels), sharex=True, squeeze=False, height_ratios=heights)
    for axes, panel in zip(grid[:, 0], panels, strict=True):
        _draw(axes, panel)
    return made


def _draw(axes: Axes, panel: Dots) -> None:
    count, keys = len(panel.names), {}
    for (name, at), dashes in zip(panel.rules.items(), cycle("-:")):
        keys[name] = axes.axvline(at, color=MUTED, linewidth=1, linestyle=dashes)
    offsets = np.linspace(-0.4, 0.4, len(panel.series) + 2)[1:-1]
    for (name, figures), offset, (colour, marker) in zip(panel.series.items(), offsets, cycle(MARKS)):
        (values, *ends), places = np.atleast_2d(np.asarray(figures, float).T), np.arange(count) + offset
        (keys[name],) = axes.plot(values, places, marker, color=colour, markersize=5)
        if ends:
            axes.hlines(places, *ends, color=colour, linewidth=1.4)
    axes.set_yticks(range(count), panel.labels, multialignment="right")
    axes.set_yticks(np.arange(1, count) - 0.5, minor=True)
    axes.set_ylim(max(count, 1) - 0.5, -0.5)
    axes.grid(axis="y", which="minor", color=FAINT, linewidth=0.6)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(which="both", length=0, labelsize=9, labelcolor=INK, labelbottom=True)
    axes.set_xlabel(label(panel.scale, 90), fontsize=9)
    axes.set_title(wrapped(panel.heading, 105), loc="right", multialignment="left", fontsize=9.5, color=INK)
    if panel.share:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    if named := {label(name): key for name, key in keys.items() if name}:
        axes.legend(named.values(), named, fontsize=8, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


class Cell(NamedTuple):
    picture: Picture
    title: str = ""
    caption: str = ""
    marked: bool = False  # by a heavy frame and a bold caption


def gallery(title: str, strips: Sequence[tuple[str, Sequence[Cell]]], side: float = 1.45) -> Figure:
    """Each strip is a heading, and a row of pictures of this `side` in inches."""
    columns = max(int(np.ceil(NARROWEST / side)), *(len(cells) for _, cells in strips))
    headings = [wrapped(heading, 18 * columns) for heading, _ in strips]
    heights = [
        side + 0.05 + 0.18 * len(heading.splitlines()) + 0.4 * any(cell.title for cell in cells)
        for heading, (_, cells) in zip(headings, strips, strict=True)
    ]
    made = figure(side * columns, 0.4 + 0.2 * (len(title) // (10 * side * columns)) + sum(heights), title)
    panels = made.subfigures(len(strips), squeeze=False, height_ratios=heights)[:, 0]
    for panel, heading, (_, cells) in zip(panels, headings, strips, strict=True):
        panel.suptitle(heading, x=0.01, ha="left", fontsize=9.5, color=INK)
        grid = panel.add_gridspec(1, columns)
        for at, cell in enumerate(cells):
            axes = panel.add_subplot(grid[0, at], xticks=[], yticks=[])
            axes.imshow(cell.picture.pixels)
            axes.spines[:].set(color=RAISES if cell.marked else FAINT, linewidth=2.5 if cell.marked else 0.8)
            axes.set_title(wrapped(cell.title, 22), fontsize=8, color=INK)
            axes.set_xlabel(wrapped(cell.caption, 20), fontsize=8, weight="bold" if cell.marked else "normal")
    return made
