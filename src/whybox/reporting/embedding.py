"""Views as JSON values, small enough that the report is one file."""

from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO
from itertools import product
from typing import Any

import numpy as np
from PIL import Image

from whybox.core.views import Line, MarkedText, NamedCells, Picture, View
from whybox.reporting.limits import EXAMPLES, MOST_ITEMS, MOST_LINES

PICTURE_BYTES = 2_400_000  # with base64's extra third and the text, this keeps a page under 5 MB
LARGEST_SIDE = 160
MOST_SHOWN = 1200  # characters of a text, or points of a line
JPEG = {"format": "jpeg", "subsampling": 0, "optimize": True}
ENCODINGS: list[dict[str, Any]] = [{"format": "png"}, *(JPEG | {"quality": each} for each in (85, 55))]
# The leading concepts have three galleries each, and each case has one. They take two thirds of the room.
PICTURES = 3 * (3 * MOST_ITEMS + MOST_ITEMS + EXAMPLES) * EXAMPLES // 2


@dataclass(frozen=True)
class Embedder:
    """Turns a view into what the page holds. `count` pictures share the page's budget."""

    count: int = PICTURES
    characters: int = MOST_SHOWN

    def __call__(self, view: View) -> dict[str, Any]:
        match view:
            case Picture():
                return {"picture": self._thumbnail(view.pixels)}
            case MarkedText():
                return {"text": _shortened(view, self.characters)}
            case NamedCells():
                cells = list(view.cells.items())[:MOST_LINES]
                return {"cells": {name: _shortened(cell, MOST_SHOWN // 2) for name, cell in cells}}
            case Line():
                return _thinned(view)

    def _thumbnail(self, pixels: np.ndarray) -> str:
        """As large as fits the budget in a good encoding."""
        image = Image.fromarray(np.ascontiguousarray(pixels))
        for side, encoding in product(np.geomspace(LARGEST_SIDE, LARGEST_SIDE // 8, 7), ENCODINGS):
            image.thumbnail((side, side))
            image.save(buffer := BytesIO(), **encoding)
            if buffer.tell() <= PICTURE_BYTES // self.count:
                break
        return f"data:image/{encoding['format']};base64,{b64encode(buffer.getvalue()).decode()}"


def _shortened(view: MarkedText, room: int) -> list[list[str]]:
    """The segments share the room. A long one loses its middle, so that no mark or change is cut off."""
    segments, kept = view.segments[: 2 * MOST_LINES + 1], []
    side = max(room // (2 * len(segments) + 1), 20)
    fits = sum(len(each.text) for each in segments) <= room
    for role, text, concepts in segments:
        short = text if fits or len(text) <= 3 * side else f"{text[:side]} […] {text[-side:]}"
        kept.append([role, short.encode(errors="replace").decode(), concepts])
    return kept + [["", " […]", ""]] * (len(segments) < len(view.segments))


def _thinned(view: Line) -> dict[str, Any]:
    """Of each stretch of a long line, the point that lies furthest out."""
    stretches = np.array_split(np.arange(len(view.values)), min(len(view.values), MOST_SHOWN // 4))

    def points(values: np.ndarray) -> list[float]:
        values = np.nan_to_num(values.astype(float))
        far = np.abs(values - np.median(values))
        return [float(f"{values[each[far[each].argmax()]]:.4g}") for each in stretches]

    marked = [at for at, each in enumerate(stretches) if view.marked[each].any()]
    real = [] if view.real is None else points(view.real)
    return {"line": points(view.values), "marked": marked, "real": real}
