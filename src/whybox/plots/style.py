"""What all figures share: colours that colour-blind readers can tell apart, and text that stays text."""

import textwrap
from io import BytesIO
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette.
RAISES, LOWERS, GOOD, AMBER = "#D55E00", "#0072B2", "#009E73", "#E69F00"
INK, MUTED, FAINT = "#1D2433", "#5B6472", "#D9DDE3"


class Plot(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        buffer = BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def figure(width: float, height: float, title: str | None = None) -> Figure:
    made = Plot(figsize=(width, height), dpi=110, layout="constrained", facecolor="white")
    if title:
        made.suptitle(wrapped(title, int(width * 11.5)), x=0.01, ha="left", fontsize=11, color=INK)
    return made


def label(text: Any, most: int = 40) -> str:
    """A user's name, shortened, with the dollar signs that would start a formula escaped."""
    plain = " ".join("".join(each if each.isprintable() else " " for each in str(text)).split())
    return (plain if len(plain) <= most else plain[: most - 1] + "…").replace("$", r"\$")


def wrapped(text: Any, width: int) -> str:
    return "\n".join(
        label(line, width) for line in textwrap.wrap(str(text), width, max_lines=6, placeholder=" …")
    )


def quiet(axes: Axes, grid: Any = "x") -> Axes:
    """Only the lines that carry a scale."""
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(FAINT)
    axes.tick_params(length=0, labelsize=9, labelcolor=INK)
    axes.grid(axis=grid, color=FAINT, linewidth=0.6)
    axes.set_axisbelow(True)
    return axes


def name_rows(axes: Axes, names: list[Any]) -> None:
    """One name a row, from the top down."""
    axes.set_yticks(range(len(names)), [label(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
