"""Images in memory that may differ in size, each as an H × W × C array in the user's dtype and range."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from whybox.domains.image.depth import DEEP_MODES
from whybox.domains.image.files import BROKEN, GREY_MODES, upright
from whybox.domains.image.format import ImageFormat, in_dtype, tensor_form, value_range
from whybox.errors import WhyboxError
from whybox.io.arrays import LUMA, as_array
from whybox.io.limits import MAX_FILE_PIXELS

CHANNELS = (1, 3, 4)
FORMS = "Give a folder or zip of image files, an array or tensor, or a list of arrays or PIL images."


def listed(source: Any, like: ImageFormat | None = None) -> tuple[list[np.ndarray], ImageFormat]:
    """Check the images of a list, array or tensor. The format has the size of the first."""
    if hasattr(source, "shape") and len(source.shape) not in (3, 4):
        raise WhyboxError(
            f"Expected photographs, got a {type(source).__name__} of shape {tuple(source.shape)}. {FORMS}"
        )
    if not hasattr(source, "shape") and not isinstance(source, Sequence):
        raise WhyboxError(f"Expected photographs, got {type(source).__name__}. {FORMS}")
    if not len(source):
        raise WhyboxError("Expected at least one photograph, got none.")
    if hasattr(source, "shape") and source.shape[2:] in [(3,), (4,)]:
        raise WhyboxError(
            f"Expected several photographs, got shape {tuple(source.shape)}. Give one as [photo]."
        )
    images, layouts = zip(*(_one(each, at) for at, each in enumerate(source)), strict=True)
    dtypes = sorted({each.dtype.name for each in images})
    if len(dtypes) > 1:
        raise WhyboxError(f"Expected photographs of one dtype, got {' and '.join(dtypes)}. Convert them.")
    low: tuple[float, ...] = (0.0,)
    high: tuple[float, ...] = (255.0,)
    channels = min(max(each.shape[2] for each in images), 3)
    if dtypes != ["uint8"]:
        ends = [
            np.resize(end(each[..., :3], (0, 1)), channels) for each in images for end in (np.min, np.max)
        ]
        low, high = value_range(np.array(ends)[..., None, None], like)
    layout = next((each for each in layouts if each != "NHW"), "NHW")
    shape = (channels, images[0].shape[0], images[0].shape[1])
    listing = "pil" if isinstance(source[0], Image.Image) else "list"
    container = listing if isinstance(source, Sequence) else "stack"
    format = ImageFormat(shape, layout, dtypes[0], low, high, tensor_form(source[0]), container=container)
    return [_opaque(each, high[0]) for each in images], format


def with_channels(format: ImageFormat, channels: int) -> ImageFormat:
    """The format of these images once they are made grey, or colour."""
    if channels == format.shape[0]:
        return format
    return replace(
        format,
        shape=(channels, *format.shape[1:]),
        layout="NHWC" if format.layout == "NHW" else format.layout,
        low=(min(format.low),),
        high=(max(format.high),),
    )


def conformed(image: np.ndarray, channels: int, size: tuple[int, int]) -> np.ndarray:
    """An H × W × C image with these channels and this size, resized as files are."""
    if image.shape[2] != channels:
        image = image.repeat(3, axis=2) if channels == 3 else in_dtype(image @ LUMA, image.dtype)
    return resized(image, size)


def resized(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resample an H × W × C image bilinearly, with antialiasing."""
    if image.shape[:2] == size:
        return image
    if image.dtype == np.uint8 and image.shape[2] == 3:
        return np.asarray(Image.fromarray(image).resize(size[::-1], Image.Resampling.BILINEAR))
    planes = (Image.fromarray(plane.astype(np.float32)) for plane in image.transpose(2, 0, 1))
    values = np.dstack([np.asarray(each.resize(size[::-1], Image.Resampling.BILINEAR)) for each in planes])
    return in_dtype(values, image.dtype)


def _one(source: Any, position: int) -> tuple[np.ndarray, str]:
    """One image as H × W × C, and the layout that it came in."""
    image = _decoded(source, position) if isinstance(source, Image.Image) else as_array(source)
    if image.dtype.kind in "buif" and image.ndim == 2:
        image, layout = image[..., None], "NHW"
    elif image.dtype.kind in "buif" and image.ndim == 3 and image.shape[2] in CHANNELS:
        layout = "NHWC"
    elif image.dtype.kind in "buif" and image.ndim == 3 and image.shape[0] in CHANNELS:
        image, layout = image.transpose(1, 2, 0), "NCHW"
    else:
        raise WhyboxError(
            f"Expected photograph {position} as H×W, H×W×C or C×H×W numbers with 1, 3 or 4 channels, got "
            f"{type(source).__name__}{f' of shape {image.shape}' if image.ndim else ''}. {FORMS}"
        )
    _check_size(image.shape[0], image.shape[1], position)
    return image, layout


def _decoded(image: Image.Image, position: int) -> np.ndarray:
    _check_size(image.height, image.width, position)
    try:
        turned = upright(image)
    except (*BROKEN, AssertionError) as error:
        raise WhyboxError(f"Cannot read photograph {position}: {error}. Was its file closed?") from error
    if image.mode in DEEP_MODES:
        return np.asarray(turned)
    return np.asarray(turned.convert("L" if image.mode in GREY_MODES else "RGB"))


def _check_size(height: int, width: int, position: int) -> None:
    if min(height, width) < 5 or height * width > MAX_FILE_PIXELS:
        raise WhyboxError(
            f"Expected photographs from 5×5 up to {MAX_FILE_PIXELS:,} pixels, but photograph {position} is "
            f"{height}×{width}."
        )


def _opaque(image: np.ndarray, white: float) -> np.ndarray:
    if image.shape[2] < 4:
        return image
    alpha = image[..., 3:] / np.float32(white)
    return in_dtype(image[..., :3] * alpha + white * (1 - alpha), image.dtype)
