"""Edits of one photograph and its part map: remove a part or add one, in its place or in the wrong one."""

from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np
from scipy import ndimage

from whybox.domains.image.images import Edit
from whybox.domains.image.parts.donors import Box, Donor, box_of
from whybox.domains.image.parts.filling import filled
from whybox.domains.image.parts.filters import softened, stretched
from whybox.domains.image.parts.reader import NOTHING, SIDE, Layout, Reader

MARGIN = 1  # pixels of the map by which a removal exceeds its part, so that no rim of it is left
SHIFTS = 6  # that a control chooses among
AROUND = 13  # the side of the window in which a hole's surroundings lie
OPEN = 0.1  # a hole with less background than this around it lies within the main object
SHUNNED = 0.02  # the weight of pixels that a fill draws on only if there are no others
ROOM = 0.1  # of a photograph, that a background needs to be pasted behind the main object
MOST_HIDDEN = 0.6  # of any part of the main object, by an addition


@dataclass
class Draft:
    """A photograph that is being edited."""

    reader: Reader
    picture: np.ndarray
    map: np.ndarray
    main: np.ndarray  # the main object before any edit, on the map
    where: np.ndarray  # the pixels that have changed

    @classmethod
    def of(cls, reader: Reader, picture: np.ndarray, found: np.ndarray) -> Self:
        main = on_map(found, reader.on_object)
        return cls(reader, picture, found.copy(), main, np.zeros(picture.shape[:2], bool))

    @property
    def finished(self) -> Edit:
        return Edit(self.picture, self.where, Layout(self.reader, self.map))

    def remove(self, parts: list[int], control: bool = False) -> None:
        if not parts or not (place := place_of(self.map, parts)).any():
            return
        if control:
            place = np.roll(place, wrong_shift(place), (0, 1))
        # What lies under a mark is whatever lies around it.
        self.fill(place, cuts=max(parts) >= self.reader.mark_count)
        self.map[place if control else on_map(self.map, parts)] = NOTHING

    def fill(self, place: np.ndarray, cuts: bool = True) -> None:
        """Fill a place on the map from around it. If it `cuts` the main object, the background shows."""
        shunned = self.map < self.reader.mark_count
        if cuts:
            shunned |= self.main & ~_enclosing(place, self.main)
        weights = np.where(shunned, np.float32(SHUNNED), np.float32(1)) * ~place
        mask, weights = (stretched(each, self.picture.shape) for each in (place, weights))
        self.paint(filled(self.picture, mask, weights), mask)

    def add(self, part: int, donors: list[Donor], control: bool = False) -> None:
        """Paste the first donor that hides little of the other parts, or else the one that hides least.

        The `control` pastes another piece of this same photograph into that outline.
        """
        around, within = box_of(self.main) if part in self.reader.on_object else None, self._room(part)
        tried: list[tuple[float, Donor, Box, np.ndarray]] = []
        for donor in donors:
            box = donor.place(around)
            outline = donor.outline(box, within.shape) & within
            tried.append((self._hidden(outline) + (not outline.any()), donor, box, outline))
            if tried[-1][0] <= MOST_HIDDEN:
                break
        _, donor, box, outline = min(tried, key=lambda each: each[0])
        size = self.picture.shape
        mask = donor.outline(box, size) & stretched(within, size)
        if control:
            steps = np.multiply(wrong_shift(outline), size[:2]) // SIDE
            self.paint(np.roll(self.picture, steps, (0, 1)), mask)
        else:
            self.paint(donor.drawn(box, self.picture), mask)
        self.map[outline] = NOTHING if control else part

    def paint(self, colours: np.ndarray, mask: np.ndarray) -> None:
        self.picture += softened(mask) * (colours - self.picture)
        self.where |= mask

    def _room(self, part: int) -> np.ndarray:
        """Where a part may go: marks lie over everything, and a background lies behind the main object."""
        if part < self.reader.mark_count:
            return np.ones_like(self.main)
        unmarked = self.map >= self.reader.mark_count
        behind = unmarked & ~on_map(self.map, self.reader.on_object)
        return behind if part not in self.reader.on_object and behind.mean() > ROOM else unmarked

    def _hidden(self, outline: np.ndarray) -> float:
        """The largest share of a mark, or of a part of the main object, that lies under the outline."""
        under, whole = (
            np.bincount(each.ravel(), minlength=NOTHING + 1) for each in (self.map[outline], self.map)
        )
        held = np.r_[: self.reader.mark_count, self.reader.on_object]
        return float((under / whole.clip(1))[held].max(initial=0))


def place_of(found: np.ndarray, parts: np.ndarray | list[int]) -> np.ndarray:
    """Where the removal of these parts falls on a map."""
    return ndimage.binary_dilation(on_map(found, parts), iterations=MARGIN)


def on_map(found: np.ndarray, parts: np.ndarray | list[int]) -> np.ndarray:
    chosen = np.zeros(NOTHING + 1, bool)
    chosen[parts] = True
    return chosen.take(found)


def wrong_shift(place: np.ndarray) -> tuple[int, int]:
    """Of a few shifts around the picture, drawn by the place itself, the one that overlaps it least."""
    shifts = np.random.default_rng(crc32(place.tobytes())).integers(SIDE, size=(SHIFTS, 2)).tolist()
    down, right = min(shifts, key=lambda shift: np.count_nonzero(np.roll(place, shift, (0, 1)) & place))
    return down, right


def _enclosing(place: np.ndarray, main: np.ndarray) -> np.ndarray:
    """The surroundings of the holes that lie within the main object, as a print does on a shirt."""
    holes, count = ndimage.label(place)
    near = ndimage.maximum_filter(holes, AROUND) * ~place
    outside, whole = (np.bincount(each.ravel(), minlength=count + 1) for each in (near[~main], near))
    return (outside < OPEN * whole)[near] & (near > 0)
