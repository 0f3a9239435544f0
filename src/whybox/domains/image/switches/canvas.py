"""The small picture that the generator works on, and the way back to the user's image."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from whybox.domains.image.images import Images
from whybox.domains.image.switches.filters import blur, resize
from whybox.domains.image.switches.networks import Shape
from whybox.tags import stored

MOST_VALUES = 3 * 32 * 32
PAPER_SIDE = 32
# The most pixel values that are held at full size at once.
CHUNK_VALUES = 2**24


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
        channels, height, width = full = images.format.shape
        scale = min(1.0, math.sqrt(MOST_VALUES / math.prod(full)))
        size = (max(1, int(height * scale + 1e-6)), max(1, int(width * scale + 1e-6)))
        count = min(len(images), 1000, chunk_rows(full))
        sample = images[np.linspace(0, len(images) - 1, count).astype(int)].pixels
        low, high = float(sample.min()), float(sample.max())
        if high == low:
            low, high = 0.0, 1.0
        border = np.concatenate([sample[..., [0, -1], :].ravel(), sample[..., [0, -1]].ravel()])
        paper, ink = (high, low) if np.median(border) > (low + high) / 2 else (low, high)
        return cls((channels, *((PAPER_SIDE,) * 2 if paper_networks else size)), full, paper, ink)

    @property
    def reduces(self) -> bool:
        return math.prod(self.full) > math.prod(self.shape)

    def read(self, images: Images) -> Tensor:
        rows = np.arange(len(images))
        chunks = np.array_split(rows, len(rows) // chunk_rows(self.full) + 1)
        return torch.cat([self.shrink(torch.tensor(images[chunk].pixels)) for chunk in chunks])

    def shrink(self, pixels: Tensor) -> Tensor:
        return ((resize(pixels, self.shape[1:]) - self.paper) / (self.ink - self.paper)).clamp(0, 1)

    def enlarge(self, small: Tensor) -> Tensor:
        return self.tone(resize(small, self.full[1:])).clamp(0, 1)

    def tone(self, small: Tensor) -> Tensor:
        """A picture on the canvas, in the images' own light and dark."""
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


def chunk_rows(shape: Shape) -> int:
    return max(1, CHUNK_VALUES // math.prod(shape))
