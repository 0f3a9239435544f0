"""The built-in image encoder: a dictionary of small patches (Coates, Ng and Lee, 2011), then principal axes.

It is learned without labels. So it serves few labels as well as many, and cross-fitting on it stays honest.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
import torch
from sklearn.cluster import KMeans
from sklearn.utils.extmath import randomized_svd
from torch import Tensor
from torch.nn import functional

from whybox.core.domain import Inputs
from whybox.core.features import Features
from whybox.domains.image.images import Images
from whybox.tags import stored

SIDE, PATCH, FILTERS, GRID, AXES = 48, 5, 48, 4, 192
IMAGES_TO_LEARN_FROM = 3000
AT_ONCE = 128


@stored("patch-encoder")
@dataclass(frozen=True)
class PatchEncoder:
    filters: np.ndarray  # filters × channels × PATCH × PATCH, with the whitening folded in
    centre: np.ndarray
    axes: np.ndarray
    features: Features
    own_columns: ClassVar[bool] = False

    @classmethod
    def of(cls, images: Images, rng: np.random.Generator) -> "PatchEncoder":
        images = images[np.sort(rng.permutation(len(images))[:IMAGES_TO_LEARN_FROM])]
        filters = _dictionary(_small(images[np.sort(rng.permutation(len(images))[:AT_ONCE])]), rng)
        pooled = np.vstack([*_pooled(images, filters)]).astype(float)
        centre, spread = pooled.mean(axis=0), pooled.std(axis=0)
        spread += 0.1 * spread.mean() + 1e-9
        count = min(AXES, max(len(images) // 4, 1))
        axes = randomized_svd((pooled - centre) / spread, count, random_state=0)[2]
        found = (pooled - centre) @ (axes / spread).T
        return cls(filters, centre, (axes / spread).T, Features.of(pd.DataFrame(found)))

    def values(self, inputs: Inputs) -> np.ndarray:
        found = np.vstack([(each - self.centre) @ self.axes for each in _pooled(inputs.source, self.filters)])
        return self.features.values(pd.DataFrame(found))


def _small(images: Images) -> Tensor:
    pixels = torch.as_tensor(images.pixels)
    size = [int(np.clip(side, 2 * PATCH, SIDE)) for side in pixels.shape[2:]]
    return functional.interpolate(pixels, size, mode="area")


def _dictionary(pixels: Tensor, rng: np.random.Generator) -> np.ndarray:
    patches = functional.unfold(pixels, PATCH).transpose(1, 2).flatten(0, 1).double().numpy()
    patches = patches[rng.permutation(len(patches))[:20_000]]
    patches = patches - patches.mean(axis=0) + rng.normal(0, 1e-3, patches.shape)
    variances, axes = np.linalg.eigh(np.cov(patches.T))
    whitening = axes / np.sqrt(variances + 0.1 * variances.mean()) @ axes.T
    centres = KMeans(FILTERS, n_init=1, max_iter=15, random_state=0).fit(patches @ whitening).cluster_centers_
    centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9
    return (centres @ whitening).reshape(FILTERS, -1, PATCH, PATCH).astype(np.float32)


def _pooled(images: Images, filters: np.ndarray) -> Iterator[np.ndarray]:
    """Each filter's positive and negative response on a coarse grid and at its peak, and a thumbnail."""
    yield np.zeros((0, 2 * FILTERS * (GRID**2 + 1) + filters.shape[1] * 4 * GRID**2))  # for no images
    for start in range(0, len(images), AT_ONCE):
        pixels = _small(images[start : start + AT_ONCE])
        response = functional.conv2d(pixels - 0.5, torch.tensor(filters), stride=1 + (pixels.shape[2] > 32))
        halves = torch.cat([response, -response], dim=1).relu_()
        grid = functional.adaptive_avg_pool2d(halves, GRID).flatten(1)
        thumbnail = functional.adaptive_avg_pool2d(pixels, 2 * GRID).flatten(1)
        yield torch.cat([grid, halves.amax(dim=(2, 3)), thumbnail], dim=1).numpy()
