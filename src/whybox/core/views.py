"""The forms in which an input is shown to a reader. `Inputs.render` gives one of them for each input."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

ORANGE, BLUE = "#D55E00", "#0072B2"  # of Okabe and Ito's palette


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: np.ndarray  # H × W × 3 bytes

    @classmethod
    def of(cls, image: np.ndarray) -> Self:
        """From C × H × W, as bytes or from 0 to 1."""
        values = image if image.dtype == np.uint8 else (image.clip(0, 1) * 255).round().astype(np.uint8)
        return cls(np.broadcast_to(values, (3, *values.shape[1:])).transpose(1, 2, 0))

    @classmethod
    def of_change(cls, change: np.ndarray) -> Self:
        """From a signed C × H × W: orange is brighter and blue darker, stretched so that a tint shows too."""
        strongest = np.take_along_axis(change, np.abs(change).argmax(0)[None], 0)[0, ..., None]
        strength = np.abs(strongest) / max(np.abs(strongest).max(), 4 / 255)
        colour = np.where(strongest > 0, bytearray.fromhex(ORANGE[1:]), bytearray.fromhex(BLUE[1:]))
        return cls((255 - strength * (255 - colour)).round().astype(np.uint8))


class Segment(NamedTuple):
    role: str  # "" as it is, "mark" for a concept's place, "del" for what an edit took out, "ins" put in
    text: str
    concepts: str = ""  # the names of those that end here, where several are marked


@dataclass(frozen=True)
class MarkedText:
    segments: list[Segment]


@dataclass(frozen=True)
class NamedCells:
    cells: dict[str, MarkedText]


@dataclass(frozen=True, eq=False)
class Line:
    """Numbers in their order, such as a time series."""

    values: np.ndarray
    marked: np.ndarray  # whether each lies in a concept's place
    real: np.ndarray | None = None  # what an edit started from


View = Picture | MarkedText | NamedCells | Line


def lines(values: np.ndarray, places: Iterable[object], real: np.ndarray | None) -> list[View]:
    """A line for each row of a 2-D array. Of the places, those that are masks of its shape are marked."""
    masks = [each for each in places if isinstance(each, np.ndarray) and each.shape == values.shape]
    marked = np.any([np.zeros(values.shape, bool), *masks], axis=0)
    return [Line(row, marked[at], None if real is None else real[at]) for at, row in enumerate(values)]
