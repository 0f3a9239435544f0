"""The small picture that the generator works on, its filters, and the way back to the user's image."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d
from torch import Tensor
from torch.nn.functional import interpolate, max_pool2d

from whybox.domains.image.aligned.alignment import SIDE
from whybox.domains.image.aligned.domain import VALUES_AT_ONCE
from whybox.domains.image.images import Images
from whybox.tags import stored

Shape = tuple[int, int, int]


@stored("canvas")
@dataclass(frozen=True)
class Canvas:
    """On the canvas, 0 is the paper and 1 the strongest ink, whichever of the two is darker in the image."""

    shape: Shape
    full: Shape
    paper: float
    ink: float

    @classmethod
    def of(cls, images: Images, paper_networks: bool) -> Self:
        """The default's canvas has as many values as the published networks' input has in colour."""
        channels, height, width = full = images.format.shape
        scale = min(1.0, math.sqrt(3 * SIDE**2 / math.prod(full)))
        size = (max(1, int(height * scale + 1e-6)), max(1, int(width * scale + 1e-6)))
        count = min(len(images), 1000, 4 * VALUES_AT_ONCE // math.prod(full) + 1)
        sample = images[np.linspace(0, len(images) - 1, count).astype(int)].pixels
        low, high = float(sample.min()), float(sample.max())
        if high == low:
            low, high = 0.0, 1.0
        border = np.concatenate([sample[..., [0, -1], :].ravel(), sample[..., [0, -1]].ravel()])
        paper, ink = (high, low) if np.median(border) > (low + high) / 2 else (low, high)
        return cls((channels, *((SIDE, SIDE) if paper_networks else size)), full, paper, ink)

    @property
    def reduces(self) -> bool:
        return math.prod(self.full) > math.prod(self.shape)

    def chunks(self, count: int) -> list[np.ndarray]:
        """Split `count` rows into as many as may be held at full size at once."""
        size = max(1, VALUES_AT_ONCE // math.prod(self.full))
        return np.split(np.arange(count), range(size, count, size))

    def read(self, images: Images) -> Tensor:
        return torch.cat([self.shrink(torch.tensor(images[at].pixels)) for at in self.chunks(len(images))])

    def shrink(self, pixels: Tensor) -> Tensor:
        return ((resize(pixels, self.shape[1:]) - self.paper) / (self.ink - self.paper)).clamp(0, 1)

    def enlarge(self, small: Tensor) -> Tensor:
        return self.tone(resize(small, self.full[1:])).clamp(0, 1)

    def tone(self, small: Tensor) -> Tensor:
        """Return a picture on the canvas in the images' own light and dark."""
        return self.paper + small * (self.ink - self.paper)

    def blend(self, pixels: Tensor, small: Tensor, edited: Tensor) -> Tensor:
        """Carry the change from `small` to `edited` over to the full image."""
        change = edited - small
        blended = pixels + resize(change, self.full[1:]) * (self.ink - self.paper)
        if self.reduces:
            # Where the edit replaces what was there, the fine detail goes too, or its outline would remain.
            replaced = (4 * blur(change.abs().amax(1, keepdim=True)) - 0.4).clamp(0, 1)
            blended -= resize(replaced, self.full[1:]) * (pixels - self.enlarge(small))
        return blended.clamp(0, 1)


def blur(images: Tensor) -> Tensor:
    """Apply a 3 × 3 box filter, as two matrices: their gradient is four times as fast as a pooling's."""
    rows, columns = (uniform_filter1d(np.eye(size), 3, axis=0) for size in images.shape[-2:])
    return images.new_tensor(rows) @ (images @ images.new_tensor(columns).T)


def dilate(masks: Tensor) -> Tensor:
    return max_pool2d(masks, 3, 1, 1)


def resize(images: Tensor, size: tuple[int, ...]) -> Tensor:
    if images.shape[-2:] == size:
        return images
    return interpolate(images, size, mode="bilinear", antialias=any(np.less(size, images.shape[-2:])))
