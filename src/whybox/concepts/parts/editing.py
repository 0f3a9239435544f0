"""Edits of one photograph and its part map: remove, add, or do either in the wrong place."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np
from scipy import ndimage

from whybox.concepts.parts.donors import Donor, box_of
from whybox.concepts.parts.filters import grain, grown, push_pull, softened, stretched
from whybox.concepts.parts.reader import NOTHING, SIDE

MARGIN = 1  # pixels of the map by which a removal exceeds its part, so that no rim of it is left
SHIFTS = 6
AROUND, OPEN = 13, 0.1
OBJECT_WEIGHT = 0.02


@dataclass
class Draft:
    """A photograph that is being edited."""

    picture: np.ndarray
    map: np.ndarray
    main: np.ndarray  # the main object before any edit, on the map
    where: np.ndarray  # the pixels that have changed

    def remove(self, place: np.ndarray, of_object: bool) -> None:
        """Fill a place on the map from around it. Where the main object is cut open, its background shows."""
        shunned = self.main & ~_enclosing(place, self.main) if of_object else np.zeros_like(place)
        mask, weights = (
            stretched(each, self.picture.shape)
            for each in (place, ~place * np.where(shunned, OBJECT_WEIGHT, 1))
        )
        fill = push_pull(self.picture, weights if weights.any() else weights + 1e-6)
        self.paint(fill + grain(self.picture, weights == 1, mask), mask)

    def add(self, part: int, donor: Donor, follows: bool, within: np.ndarray, shift: tuple[int, int]) -> None:
        """Paste a donor `within` a place on the map. If it `follows`, it is placed by the main object."""
        box, size = donor.place(box_of(self.main) if follows else None), self.picture.shape
        mask, drawn = donor.outline(box, size) & stretched(within, size), donor.drawn(box, self.picture)
        steps = (round(shift[0] * size[0] / SIDE), round(shift[1] * size[1] / SIDE))
        self.paint(np.roll(drawn, steps, (0, 1)), np.roll(mask, steps, (0, 1)))
        self.map[np.roll(donor.outline(box, self.map.shape) & within, shift, (0, 1))] = part

    def paint(self, colours: np.ndarray, mask: np.ndarray) -> None:
        self.picture += softened(mask) * (colours - self.picture)
        self.where |= mask


def _enclosing(place: np.ndarray, main: np.ndarray) -> np.ndarray:
    """The surroundings of those pieces of a place that lie within the main object, such as a print on a shirt."""
    pieces, count = ndimage.label(place)
    near = ndimage.maximum_filter(pieces, AROUND) * ~place
    return (
        np.bincount(near[~main], minlength=count + 1) < OPEN * np.bincount(near.ravel(), minlength=count + 1)
    )[near] & (near > 0)


def place_of(found: np.ndarray, parts: np.ndarray | list[int]) -> np.ndarray:
    """Where the removal of these parts falls on a map."""
    return grown(on_map(found, parts), MARGIN)


def on_map(found: np.ndarray, parts: np.ndarray | list[int]) -> np.ndarray:
    chosen = np.zeros(NOTHING + 1, bool)
    chosen[parts] = True
    return chosen[found]


def wrong_shift(place: np.ndarray) -> tuple[int, int]:
    """Of a few shifts around the picture, drawn by the place itself, the one that overlaps it least."""
    shifts = np.random.default_rng(crc32(place.tobytes())).integers(SIDE, size=(SHIFTS, 2)).tolist()
    down, right = min(shifts, key=lambda shift: np.count_nonzero(np.roll(place, shift, (0, 1)) & place))
    return down, right
