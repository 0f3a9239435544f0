"""Draw images, with the places of concepts outlined."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from PIL import Image
from scipy.ndimage import binary_dilation

from whybox.core.views import Picture, View

OUTLINE = (255, 235, 60)
FEWEST_PIXELS = 112  # across, for each pixel of the line: a smaller picture is enlarged, or the line hides it


def pictures(pixels: np.ndarray, places: Iterable[Any]) -> list[View]:
    """`pixels` is N × C × H × W, and each place has a mask for each image."""
    drawn = [Picture.of(each) for each in pixels]
    for masks in places:
        drawn = [_outlined(*each) for each in zip(drawn, masks, strict=True)]
    return list(drawn)


def _outlined(picture: Picture, mask: np.ndarray) -> Picture:
    """A yellow line around the mask, edged in black so that it shows on any colour."""
    zoom = max(FEWEST_PIXELS // max(picture.pixels.shape), 1)
    pixels = picture.pixels.repeat(zoom, axis=0).repeat(zoom, axis=1)
    inside = np.asarray(Image.fromarray(mask).resize(pixels.shape[1::-1], Image.Resampling.NEAREST))
    width = max(round(max(inside.shape) / FEWEST_PIXELS), 1)
    line, edge = (binary_dilation(inside, iterations=each) & ~inside for each in (width, 2 * width))
    return Picture(np.where(line[..., None], OUTLINE, np.where(edge[..., None], 0, pixels)).astype(np.uint8))
