"""From a photograph to its part map: the part that each pixel belongs to."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from whybox.concepts.parts.encoder import GRID, Cache, Encoder
from whybox.concepts.parts.filters import guided
from whybox.concepts.parts.marks import EDGE, Marks, unit
from whybox.errors import WhyboxError
from whybox.modalities.photos import Photos
from whybox.tags import stored

SIDE = 112  # of a map, whatever the photograph's size and shape
NOTHING = 255  # on a map, where a part was removed
FEWEST_PATCHES = 5  # of a part that is no mark
SOFTNESS = 0.1  # in cosines: a patch on the edge between two parts is shared by them
CACHE_BYTES = 2**27


class Layout(NamedTuple):
    """What an edit knows of its result."""

    reader: "Reader"
    map: np.ndarray


@stored("part-reader")
@dataclass(frozen=True, eq=False)
class Reader:
    """Parts are numbered with the marks first, and then the clusters."""

    encoder: Encoder
    usual: np.ndarray  # patches × features: what is taken off each place, lest parts follow position
    axes: np.ndarray  # features × principal axes
    centres: np.ndarray  # clusters × axes
    marks: Marks

    @property
    def mark_count(self) -> int:
        return len(self.marks.thresholds)

    @property
    def count(self) -> int:
        return self.mark_count + len(self.centres)

    @cached_property
    def _cache(self) -> Cache[np.ndarray]:
        return Cache(CACHE_BYTES)

    def maps(self, photos: Photos) -> Iterator[np.ndarray]:
        """Yield a SIDE × SIDE map for each photograph. Only those that were never seen are encoded."""
        notes = [photos.note(at) for at in range(len(photos))]
        known = [each.map if isinstance(each, Layout) and each.reader is self else None for each in notes]
        keys = {at: photos.key(at) for at, each in enumerate(known) if each is None}
        known = [self._cache.held.get(keys[at]) if at in keys else each for at, each in enumerate(known)]
        new = np.flatnonzero([each is None for each in known])
        patches = self.encoder.patches(photos.take(new))
        for at, found in enumerate(known):
            if found is None:
                found = self._map(next(patches), photos.picture(at, (SIDE, SIDE)))
                self._cache.put(keys[at], found, found.nbytes)
            yield found

    def _map(self, patches: np.ndarray, picture: np.ndarray) -> np.ndarray:
        if patches.shape != self.usual.shape:
            raise WhyboxError(
                f"Expected {self.usual.shape[1]} features for each patch, as in the fit, got "
                f"{patches.shape[1]}. Pass the fit's encoder."
            )
        patches = patches - self.usual
        scores, cosines = self.marks.scores(patches), unit(patches @ self.axes) @ self.centres.T
        marks = np.flatnonzero(scores.max(axis=0) > self.marks.thresholds)
        marked = (0.5 * scores[:, marks] / (EDGE * scores[:, marks].max(axis=0))).clip(0, 1)
        free = 1 - marked.max(axis=1, initial=0, keepdims=True)
        sizes = np.bincount(cosines.argmax(axis=1), free[:, 0], len(self.centres))
        clusters = np.flatnonzero(sizes >= min(FEWEST_PATCHES, sizes.max()))
        shares = np.hstack([marked, softmax(cosines[:, clusters] / SOFTNESS, axis=1)])
        sharp = guided(shares.T.reshape(-1, GRID, GRID).astype(np.float32), picture)
        found = (self.mark_count + clusters)[sharp[len(marks) :].argmax(axis=0)].astype(np.uint8)
        for mark, share in zip(marks[::-1], sharp[: len(marks)][::-1], strict=True):
            found[share >= 0.5 * share.max()] = mark
        return found
