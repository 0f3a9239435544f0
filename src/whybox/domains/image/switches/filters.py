"""Small image filters on N × C × H × W tensors."""

from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.functional import interpolate, max_pool2d


def blur(images: Tensor, side: float = 1 / 3, down: int = 0, right: int = 0) -> Tensor:
    """Filter with (side, 1 − 2·side, side) each way, then shift. Matrices are faster than a convolution."""
    rows = _band(images.shape[-2], side, down).to(images)
    columns = _band(images.shape[-1], side, right).to(images)
    return rows @ (images @ columns.T)


@lru_cache(maxsize=256)
def _band(size: int, side: float, shift: int) -> Tensor:
    positions, eye = torch.arange(size) - shift, torch.eye(size)
    taps = zip((-1, 0, 1), (side, 1 - 2 * side, side), strict=True)
    return torch.stack([weight * eye[(positions + tap).clamp(0, size - 1)] for tap, weight in taps]).sum(0)


def dilate(masks: Tensor) -> Tensor:
    return max_pool2d(masks, 3, 1, 1)


def resize(images: Tensor, size: tuple[int, ...]) -> Tensor:
    if images.shape[-2:] == size:
        return images
    rows, columns = (_resampling(*pair).to(images) for pair in zip(images.shape[-2:], size, strict=True))
    return rows @ (images @ columns.T)


@lru_cache(maxsize=64)
def _resampling(old: int, new: int) -> Tensor:
    """Bilinear resampling of one axis, as a matrix."""
    return interpolate(torch.eye(old)[None, None], (new, old), mode="bilinear", antialias=new < old)[0, 0]
