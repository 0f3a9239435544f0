"""Plot marked texts, in letters of one width."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure

from whybox.core.views import Segment
from whybox.plots.style import INK, LOWERS, RAISES, figure, label, width_of, wrapped

LETTERS, MOST_LINES = 110, 90  # of nine points, across nine inches
STYLES: dict[str, dict[str, Any]] = {
    "mark": {"color": INK, "bbox": {"facecolor": "#FFEB3C", "linewidth": 0, "pad": 1}},
    "del": {"color": RAISES},  # and struck through
    "ins": {"color": LOWERS, "weight": "bold"},
    "heading": {"color": INK, "weight": "bold"},
}


def passages(title: str, texts: Mapping[str, Sequence[Segment]]) -> Figure:
    words, line = [], -1.0
    for heading, segments in texts.items():
        words.append((0, line + 1.5, "heading", heading))
        column, line, last = 0, line + 2.5, line + MOST_LINES // len(texts)
        for role, word in ((e.role, w) for e in segments for w in re.findall(r"\s|\S{1,30}", e.text)):
            column, line = (0, line + 1) if column + width_of(word) > LETTERS else (column, line)
            if line > last:
                words.append((0, line, "", "…"))
                break
            words += [(column, line, role, word)] * bool(word.strip())
            column += width_of(word)
    made = figure(9, 0.3 + 0.2 * (line + wrapped(title, 103).count("\n") + 2), title)
    axes = made.add_subplot(xlim=(0, LETTERS + 7), ylim=(line + 0.5, 0), frameon=False, xticks=[], yticks=[])
    for column, line, role, word in words:
        style = STYLES.get(role, {"color": INK})
        axes.text(column, line, label(word, LETTERS), family="monospace", size=9, in_layout=False, **style)
        if role == "del":
            axes.hlines(line - 0.2, column, column + width_of(word), color=RAISES, linewidth=1)
    return made
