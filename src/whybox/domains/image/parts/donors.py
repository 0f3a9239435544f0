"""Real examples of each part, and how one is pasted into another photograph."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import ndimage

from whybox.domains.image.lists import resized
from whybox.domains.image.parts.filling import push_pull
from whybox.domains.image.parts.filters import stretched
from whybox.tags import stored

DONORS = 7  # of each part
LONGEST = 256  # side of the photograph that a donor is cut from
FAINTEST, OPAQUE = 0.04, 0.2  # differences of colour between a mark and what lies under it
GREY = 128
Box = tuple[float, float, float, float]
"""Top, left, height and width, as shares of the picture's."""


@stored("part-donor")
@dataclass(frozen=True, eq=False)
class Donor:
    pixels: np.ndarray  # uint8, h × w × C
    mask: np.ndarray  # h × w
    box: Box
    around: Box  # of the main object in its photograph
    opacity: np.ndarray | None = None  # uint8, h × w × 1, of a mark through which the picture shows

    @classmethod
    def cut(cls, picture: np.ndarray, mask: np.ndarray, main: np.ndarray, is_stamp: bool) -> Self:
        """Cut a part out. A stamp leaves behind the ground that it lay on."""
        picture = resized(picture, (min(picture.shape[0], LONGEST), min(picture.shape[1], LONGEST)))
        mask = stretched(mask, picture.shape)

        rows, columns = _bounds(mask)
        pixels = (255 * picture[rows, columns] * mask[rows, columns, None]).round().astype(np.uint8)
        donor = cls(pixels, mask[rows, columns], box_of(mask), box_of(main))
        if not is_stamp or mask.all():
            return donor
        apart = np.abs(picture - push_pull(picture, ~mask))[rows, columns].max(axis=2, keepdims=True)
        return replace(donor, opacity=np.interp(apart, (FAINTEST, OPAQUE), (0, 255)).astype(np.uint8))

    @property
    def cutout(self) -> np.ndarray:
        """Itself, in the middle of a grey square."""
        side, shown = max(self.mask.shape), np.where(self.mask[..., None], self.pixels, np.uint8(GREY))
        margins = [((side - each) // 2, (side - each + 1) // 2) for each in self.mask.shape]
        return np.pad(shown, [*margins, (0, 0)], constant_values=GREY) * np.ones(3, np.uint8)

    def place(self, around: Box | None) -> Box:
        """Where it lies by a main object in this box, at that object's scale; by default, where it was."""
        box, old, new = (np.reshape(each, (2, 2)) for each in (self.box, self.around, around or self.around))
        if around is None or box[0].min() == 0 or box.sum(axis=0).max() > 0.999:
            return self.box  # one that the frame cut off would show its straight edge elsewhere
        scale = np.sqrt(new[1].prod() / old[1].prod()).clip(0.7, 1.3)
        size = box[1] * min(scale, 1 / box[1].max())
        centre = new[0] + (box[0] + box[1] / 2 - old[0]) / old[1] * new[1]
        top, left = (centre - size / 2).clip(0, 1 - size)
        return top, left, size[0], size[1]

    def outline(self, box: Box, size: tuple[int, ...]) -> np.ndarray:
        """Its mask in a picture of this size."""
        mask, window = np.zeros(size[:2], bool), _window(box, size)
        mask[window] = stretched(self.mask, mask[window].shape)
        return mask

    def drawn(self, box: Box, under: np.ndarray) -> np.ndarray:
        """Its colours in that box of a picture. They are right only inside its outline."""
        picture, window = under.copy(), _window(box, under.shape)
        height, width, _ = picture[window].shape
        weight = resized(255 * self.mask[..., None].astype(np.uint8), (height, width))
        opacity = 1 if self.opacity is None else resized(self.opacity, (height, width)) / 255
        picture[window] += opacity * (resized(self.pixels, (height, width)) / weight.clip(1) - under[window])
        return picture


def box_of(mask: np.ndarray) -> Box:
    """The box around a mask, or the whole picture if it is empty."""
    (height, width), (rows, columns) = mask.shape, _bounds(mask)
    top, left = rows.start, columns.start
    return top / height, left / width, (rows.stop - top) / height, (columns.stop - left) / width


def _bounds(mask: np.ndarray) -> tuple[slice, ...]:
    return ndimage.find_objects((mask | ~mask.any()).astype(np.uint8))[0]


def _window(box: Box, size: tuple[int, ...]) -> tuple[slice, ...]:
    lengths = [int(np.clip(round(box[2 + axis] * size[axis]), 1, size[axis])) for axis in (0, 1)]
    starts = [min(round(box[axis] * size[axis]), size[axis] - lengths[axis]) for axis in (0, 1)]
    return tuple(slice(start, start + length) for start, length in zip(starts, lengths, strict=True))
