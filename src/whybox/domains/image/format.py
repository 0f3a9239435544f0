"""The form in which images are held, and the way between it and pixels from 0 to 1."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image

from whybox.errors import WhyboxError
from whybox.io.arrays import in_layout
from whybox.lazy import is_tensor
from whybox.tags import stored

STANDARDS = (  # the means and deviations of ImageNet, of CLIP, and of pixels from −1 to 1
    ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    ((0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)),
    ((0.5, 0.5, 0.5), (0.5, 0.5, 0.5)),
)


@stored("image-format")
@dataclass(frozen=True)
class ImageFormat:
    """Images that keep their own sizes are drawn at the size of their format."""

    shape: tuple[int, int, int]  # channels, height, width
    layout: str = "NCHW"  # or "NHWC", "NHW"
    dtype: str = "float32"
    low: tuple[float, ...] = (0.0,)  # black and white: one value, or one for each channel
    high: tuple[float, ...] = (1.0,)
    tensor: bool | str = False  # or "bfloat16", which NumPy lacks and so holds as float32
    depth: tuple[float, float] | None = field(default=None, compare=False)  # in files of over 8 bits
    container: str = "stack"  # one array or tensor; or "list" of those, or "pil"

    def scaled(self, raw: np.ndarray) -> np.ndarray:
        """Convert the user's values, with channels last, to float32 from 0 to 1."""
        (low, span), values = self._range(), raw.astype(np.float32)
        if low.any():
            values -= low
        values /= span
        return values.clip(0, 1, out=values)

    def unscaled(self, values: np.ndarray) -> np.ndarray:
        """Reverse `scaled`."""
        low, span = self._range()
        return in_dtype(values.clip(0, 1) * span + low, self.dtype)

    def held(self, images: np.ndarray | Sequence[np.ndarray]) -> Any:
        """Put H × W × C images in this container and layout."""
        if self.container == "pil":
            return [as_pil(each) for each in images]
        if self.container == "list":
            return [self._stack(each[None])[0] for each in images]
        return self._stack(np.asarray(images))

    def restore(self, pixels: np.ndarray) -> Any:
        """Convert N × C × H × W pixels from 0 to 1 to the user's type, layout, dtype and range."""
        return self.held(self.unscaled(pixels.transpose(0, 2, 3, 1)))

    def restore_differentiably(self, pixels: Any) -> Any:
        """Convert a tensor to the user's layout and range, without rounding, so that a gradient can pass."""
        low, span = (pixels.new_tensor(each).view(-1, 1, 1) for each in self._range())
        return in_layout(pixels * span + low, self.layout).contiguous()

    def _stack(self, images: np.ndarray) -> Any:
        raw = np.array(in_layout(images.transpose(0, 3, 1, 2), self.layout), self.dtype, order="C")
        if not self.tensor:
            return raw
        import torch

        return torch.from_numpy(raw).bfloat16() if self.tensor == "bfloat16" else torch.from_numpy(raw)

    def _range(self) -> tuple[np.ndarray, np.ndarray]:
        low, high = np.array([self.low, self.high], np.float32)
        return low, high - low


def as_pil(image: np.ndarray) -> Image.Image:
    return Image.fromarray(image[..., 0] if image.shape[2] == 1 else image)


def in_dtype(values: np.ndarray, dtype: np.dtype | str) -> np.ndarray:
    return (values if np.dtype(dtype).kind == "f" else values.round()).astype(dtype)


def tensor_form(images: Any) -> bool | str:
    """What `ImageFormat.tensor` is for these images."""
    return is_tensor(images) and ("bfloat16" if str(images.dtype) == "torch.bfloat16" else True)


def standard_range(lows: Any, highs: Any) -> tuple[tuple[float, ...], tuple[float, ...]] | None:
    """Black and white, if a usual standardisation makes the channels' extremes black and white, or bytes."""
    for mean, std in STANDARDS if len(lows) == 3 else ():
        ends = 255 * (np.array([lows, highs]) * std + mean)
        if np.allclose(ends, [[0], [255]], atol=3) or np.allclose(ends, ends.round().clip(0, 255), atol=0.02):
            black, white = ((np.array([[0], [1]]) - mean) / std).tolist()
            return tuple(black), tuple(white)
    return None


def value_range(images: np.ndarray, like: ImageFormat | None) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Black and white. Standardised images have a pair for each channel."""
    lows, highs = images.min(axis=(0, 2, 3)).astype(float), images.max(axis=(0, 2, 3)).astype(float)
    low, high = float(lows.min()), float(highs.max())
    if not np.isfinite([low, high]).all():
        raise WhyboxError("Expected finite pixels, got NaN or infinity. Fill or drop those images.")
    if like and (images.dtype.kind == "f") == (np.dtype(like.dtype).kind == "f"):
        slack = (max(like.high) - min(like.low)) / 2
        if low < min(like.low) - slack or high > max(like.high) + slack:
            raise WhyboxError(
                f"Expected pixels from {min(like.low):.3g} to {max(like.high):.3g}, as in the fit, got "
                f"{low:.3g} to {high:.3g}. Scale them as the fit's images were."
            )
        return like.low, like.high
    if low >= 0 and high <= 1:
        return (0.0,), (1.0,)
    if low >= 0:
        return (0.0,), (255.0 if images.dtype == np.uint8 or 127 < high <= 255 else high,)
    own = tuple(lows.tolist()), tuple(np.where(highs > lows, highs, lows + 1).tolist())
    return standard_range(lows, highs) or own
