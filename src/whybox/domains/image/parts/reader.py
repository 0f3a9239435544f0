"""From a photograph to its part map: the part that each pixel belongs to."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from scipy.ndimage import binary_fill_holes
from scipy.special import softmax

from whybox.domains.image.files import CACHE_BYTES
from whybox.domains.image.parts.clusters import FEWEST_PATCHES, Clusters, departures
from whybox.domains.image.parts.encoder import GRID, Cache, Encoder
from whybox.domains.image.parts.filters import by_colour, enlarged, guided
from whybox.domains.image.parts.marks import Marks, unit
from whybox.domains.image.photos import Photos
from whybox.errors import WhyboxError
from whybox.tags import stored

SIDE = 112  # of a map, whatever the photograph's size and shape
NOTHING = 255  # on a map, where a part was removed
SMALLEST = 0.008  # the share of a map that a part needs, unless it is a mark
SOFTNESS = 0.1  # in cosines: a patch on the edge between two parts is shared by them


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
    clusters: Clusters
    marks: Marks

    @property
    def mark_count(self) -> int:
        return len(self.marks.thresholds)

    @property
    def count(self) -> int:
        return self.mark_count + len(self.clusters.owners)

    @cached_property
    def on_object(self) -> np.ndarray:
        """The parts that make up the main object."""
        return self.mark_count + np.flatnonzero(self.clusters.on_object[self.clusters.owners])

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
        (marks, marked), points = self.marks.shares(patches), unit(patches @ self.axes)
        cosines, owners = points @ self.clusters.centres.T, self.clusters.owners
        sizes = np.bincount(cosines.argmax(axis=1), 1 - marked.max(axis=1, initial=0), cosines.shape[1])
        clusters = np.flatnonzero(sizes >= min(FEWEST_PATCHES, sizes.max()))
        shares = softmax(cosines[:, clusters] / SOFTNESS, axis=1)
        parts = np.flatnonzero(np.isin(owners, clusters))
        owners = np.searchsorted(clusters, owners[parts])
        leanings = departures(points @ self.clusters.leanings[parts].T, shares[:, owners])
        sharp = guided(_planes(marked, shares), picture)
        sharp[len(marks) :] = by_colour(sharp[len(marks) :], picture)
        plain = enlarged(torch.from_numpy(_planes(marked, leanings)), SIDE).numpy()
        # The leanings are scaled down so far that they only choose among the pieces of one cluster.
        found = (
            self.mark_count + parts[_winners(sharp[len(marks) + owners] + 1e-4 * plain[len(marks) :])]
        ).astype(np.uint8)
        # The gaps between a watermark's letters count as the watermark.
        covered = np.maximum(sharp[: len(marks)], plain[: len(marks)] - 0.05)
        for mark, share in zip(marks[::-1], covered[::-1], strict=True):
            found[_solid(share >= min(0.45, share.max()))] = mark
        return found


def _solid(mask: np.ndarray) -> np.ndarray:
    """Without its holes, unless it is mostly hole, as a border is."""
    whole = binary_fill_holes(mask)
    return whole if whole.sum() < 1.5 * mask.sum() else mask


def _planes(*columns: np.ndarray) -> np.ndarray:
    return np.hstack(columns).T.reshape(-1, GRID, GRID).astype(np.float32)


def _winners(scores: np.ndarray) -> np.ndarray:
    """At each pixel, the best of the parts that win enough pixels."""
    best = scores.argmax(axis=0)
    kept = np.bincount(best.ravel(), minlength=len(scores)) >= SMALLEST * best.size
    lost = ~kept[best]
    best[lost] = np.flatnonzero(kept)[scores[:, lost][kept].argmax(axis=0)]
    return best
