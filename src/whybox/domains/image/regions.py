"""The pieces of one image are regions of like colour, found by Ward's clustering of neighbouring pixels."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage
from sklearn.cluster import ward_tree
from sklearn.feature_extraction.image import grid_to_graph

from whybox.core.segments import Segments
from whybox.domains.image.images import Edit, Images
from whybox.domains.image.lists import resized
from whybox.domains.image.parts.describing import describe
from whybox.domains.image.parts.editing import MARGIN, wrong_shift
from whybox.domains.image.parts.filling import filled
from whybox.domains.image.parts.filters import softened, stretched
from whybox.domains.image.parts.reader import SIDE

REGIONS = 96  # with more, the smallest edit is specks that mean nothing
NEARNESS = 1.0  # the width of the picture, as a difference of colour; it keeps regions compact
OPPONENTS = np.array([[0.3, 0.6, 0.1], [1, -1, 0], [0.5, 0.5, -1]])  # so that shade counts less than hue
LARGEST_FILL = 256  # pixels a side; a fill is smooth, so a larger one would only take longer


@dataclass(frozen=True, eq=False)
class Regions(Segments[Images]):
    image: Images
    map: np.ndarray  # SIDE × SIDE: the region of each pixel
    descriptions: list[str]
    shares: np.ndarray
    joints: np.ndarray

    queries = 140

    @classmethod
    def of(cls, image: Images) -> Self:
        picture = image.picture(0)
        size = min(picture.shape[0], SIDE // 2), min(picture.shape[1], SIDE // 2)
        colours = np.broadcast_to(resized(picture, size), (*size, 3)).reshape(-1, 3) @ OPPONENTS.T
        places = NEARNESS * np.indices(size).reshape(2, -1).T / size
        # Each cluster is a run of pixels, and each joint has the turn at which its two sides were merged.
        runs = {at: ([at], list[int]()) for at in range(len(places))}
        merges = ward_tree(np.hstack([colours, places]), connectivity=grid_to_graph(*size))[0]
        for turn, (left, right) in enumerate([runs.pop(at) for at in pair] for pair in merges.tolist()):
            runs[len(places) + turn] = left[0] + right[0], [*left[1], turn, *right[1]]
        order, joints = map(np.array, runs.popitem()[1])
        cuts = joints > len(joints) - min(REGIONS, len(places) // 4)
        found = stretched(np.r_[0, cuts.cumsum()][np.argsort(order)].reshape(size), (SIDE, SIDE))
        shares = np.bincount(found.ravel()) / found.size
        return cls(image, found, [f"region {at}" for at in range(len(shares))], shares, joints[cuts])

    def without(self, inputs: Images, gone: np.ndarray) -> Images:
        return self._hiding(inputs, map(self._hole, gone))

    def control_edit(self, inputs: Images, current: np.ndarray, wanted: np.ndarray) -> Images:
        return self._hiding(
            inputs, (np.roll(e, wrong_shift(e), (0, 1)) for e in map(self._hole, wanted == 0))
        )

    def alone(self, inputs: Images, current: np.ndarray, kept: np.ndarray) -> Images:
        """All else has the picture's median colour, which is that of a plain background."""
        colour = np.median(self.image.picture(0, self.map.shape), axis=(0, 1))
        plain = np.broadcast_to(colour, self.image.raw(0).shape)
        return inputs.edited(Edit(plain, ~self.place(each)) for each in kept)

    def place(self, marked: np.ndarray) -> np.ndarray:
        return stretched(self._hole(marked), self.image.raw(0).shape)

    def named(self, marked: np.ndarray) -> list[str]:
        count = ndimage.label(hole := self._hole(marked))[1]
        words, _, size = describe(self.image, hole[None], "part" + "s" * (count > 1)).rpartition(", ")
        return [f"{count if count > 1 else 'the'} {words} ({size})"]

    def _hole(self, marked: np.ndarray) -> np.ndarray:
        """A little larger than the regions, so that no rim of them is left."""
        return ndimage.binary_dilation(marked[self.map], iterations=MARGIN)

    def _hiding(self, inputs: Images, holes: Iterable[np.ndarray]) -> Images:
        picture = self.image.picture(0)
        masks = (stretched(each, picture.shape) for each in holes)
        return inputs.edited(Edit(hidden(picture, each), each) for each in masks)


def hidden(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The picture (H × W × C, from 0 to 1) with the mask filled from what lies around it."""
    step = -(-max(mask.shape) // LARGEST_FILL)
    small, hole = np.ascontiguousarray(picture[::step, ::step]), mask[::step, ::step]
    colours = np.broadcast_to(filled(small, hole, (~hole).astype(np.float32)), small.shape)
    result, where = picture.copy(), np.nonzero(mask)
    near = where[0] // step, where[1] // step
    result[where] += softened(hole)[near] * (colours[near] - picture[where])
    return result
