"""What all figures share: colours that colour-blind readers can tell apart, and text that stays text."""

import textwrap
from bisect import bisect_left
from io import BytesIO
from itertools import accumulate
from typing import Any
from unicodedata import east_asian_width

from matplotlib.figure import Figure

from whybox.core.views import BLUE, ORANGE

# Okabe and Ito's palette.
RAISES, LOWERS, GOOD, AMBER = ORANGE, BLUE, "#009E73", "#E69F00"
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


def width_of(text: str) -> int:
    """In Latin letters. A Chinese or Japanese one is as wide as two."""
    return sum(2 if east_asian_width(each) in "WF" else 1 for each in text)


def label(text: Any, most: int = 40) -> str:
    """A user's name, shortened, with the dollar signs that would start a formula escaped."""
    plain = " ".join("".join(each if each.isprintable() else " " for each in str(text)).split())
    ends = list(accumulate(map(width_of, plain)))
    fitting = plain if not plain or ends[-1] <= most else plain[: bisect_left(ends, most)] + "…"
    return fitting.replace("$", r"\$")


def wrapped(text: Any, width: int, lines: int = 6) -> str:
    letters = round(width * (len(str(text)) + 1) / (width_of(str(text)) + 1))
    kept = textwrap.wrap(str(text), letters, max_lines=lines, placeholder=" …")
    return "\n".join(label(line, 2 * width) for line in kept)
