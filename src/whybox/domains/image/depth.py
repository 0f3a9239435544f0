"""Black and white in image files of more than 8 bits, which seldom use their type's whole range."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from PIL.TiffImagePlugin import SAMPLEFORMAT

from whybox.errors import warn

DEEP_MODES = {"I", "I;16", "I;16B", "I;16L", "I;16N", "F"}
BITS = (1, 8, 10, 12, 14, 16, 24, 31, 32)
DARK = 64  # of 255: at most 14 of 16 bits are in use

Depth = tuple[float, float]
"""Black and white, as integers for files of integers."""


def deep_values(image: Image.Image) -> np.ndarray:
    """Upright. Pillow takes a TIFF's unsigned 32 bits for signed ones."""
    unsigned = (
        image.mode == "I" and image.format == "TIFF" and vars(image)["tag_v2"].get(SAMPLEFORMAT, (1,))[0] == 1
    )
    values = np.asarray(ImageOps.exif_transpose(image))
    return values.view(np.uint32) if unsigned else values


def depth_of(images: Iterable[np.ndarray], fit: Depth | None, path: Path) -> Depth | None:
    """One range for all the files: the fit's if they keep within it, or else the least usual one."""
    extremes = [each.item() for values in images for each in (values.min(), values.max())]
    if not extremes:
        return None
    low, high, whole = min(extremes), max(extremes), all(isinstance(each, int) for each in extremes)
    if fit and isinstance(fit[1], int) == whole:
        slack = (fit[1] - fit[0]) / 10  # a range that was measured may be passed a little
        if fit[0] - slack <= low and high <= fit[1] + slack:
            return fit
    if low < 0:
        depth = (low, max(high, 0))
    elif whole:
        depth = (0, next(2**bits - 1 for bits in BITS if high < 2**bits))
    else:
        depth = (0, 1 if high <= 1 else 255 if 127 < high <= 255 else high)
    depth = depth if whole else (float(depth[0]), float(depth[1]))
    if fit or depth != ((0, 65535) if whole else (0, 1)):
        warn(
            f"The images of over 8 bits in {path} range from {low:,} to {high:,}, so {depth[0]:,} is read as "
            f"black and {depth[1]:,} as white"
            + (f", where the fit's white was {fit[1]:,}." if fit else ".")
            + " For another range, give the images as a .npy array."
        )
    return depth


def is_cut_short(image: Image.Image) -> bool:
    """Whether this is dark colour in 16 bits, of which Pillow keeps only the upper 8."""
    deep = any(";16" in str(tile[3]) for tile in getattr(image, "tile", ()) if "RGB" in str(tile[3]))
    return deep and 0 < np.asarray(image)[..., :3].max() < DARK
