"""The form in which a user holds images, and the way between it and N × C × H × W pixels from 0 to 1."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from whybox.errors import WhyboxError
from whybox.tags import stored

STANDARDS = (  # the means and deviations of ImageNet, of CLIP, and of pixels from −1 to 1
    ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    ((0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)),
    ((0.5, 0.5, 0.5), (0.5, 0.5, 0.5)),
)


@stored("image-format")
@dataclass(frozen=True)
class ImageFormat:
    shape: tuple[int, int, int]  # channels, height, width
    layout: str = "NCHW"  # or "NHWC", "NHW"
    dtype: str = "float32"
    low: tuple[float, ...] = (0.0,)  # black and white: one value, or one for each channel
    high: tuple[float, ...] = (1.0,)
    tensor: bool | str = False  # or "bfloat16", which NumPy lacks and so holds as float32
    depth: tuple[float, float] | None = field(default=None, compare=False)  # in files of over 8 bits

    def pixels(self, raw: np.ndarray) -> np.ndarray:
        """From the user's values to float32 pixels."""
        low, span = self._range()
        values = np.array(channels_first(raw, self.layout), dtype=np.float32, order="C")
        values -= low
        values /= span
        return values.clip(0, 1, out=values)

    def restore(self, pixels: np.ndarray | Tensor) -> Any:
        """From pixels to the user's type, layout, dtype and range."""
        low, span = self._range()
        values = pixels.detach().cpu().numpy() if isinstance(pixels, Tensor) else pixels
        values = values.clip(0, 1) * span + low
        if np.dtype(self.dtype).kind != "f":
            values = values.round()
        return self.typed(np.ascontiguousarray(in_layout(values, self.layout), dtype=self.dtype))

    def spread(self, pixels: Tensor) -> Tensor:
        """The user's layout and range, left unrounded so that a gradient can pass."""
        low, span = (torch.from_numpy(each).to(pixels) for each in self._range())
        return in_layout(pixels * span + low, self.layout).contiguous()

    def typed(self, raw: np.ndarray) -> Any:
        if self.tensor == "bfloat16":
            return torch.from_numpy(raw).bfloat16()
        return torch.from_numpy(raw) if self.tensor else raw

    def to_state(self) -> dict[str, Any]:
        return {name: list(each) if isinstance(each, tuple) else each for name, each in asdict(self).items()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        fields: dict[str, Any] = {
            n: tuple(each) if isinstance(each, list) else each for n, each in state.items()
        }
        return cls(**fields)

    def _range(self) -> tuple[np.ndarray, np.ndarray]:
        low, high = (np.array(each, dtype=np.float32).reshape(-1, 1, 1) for each in (self.low, self.high))
        return low, high - low


def tensor_form(images: Any) -> bool | str:
    """What `ImageFormat.tensor` is for these images."""
    return isinstance(images, Tensor) and ("bfloat16" if images.dtype == torch.bfloat16 else True)


def standard_range(lows: Any, highs: Any) -> tuple[tuple[float, ...], tuple[float, ...]] | None:
    """Black and white, if a usual standardisation makes the channels' extremes black and white, or bytes."""
    for mean, std in STANDARDS if len(lows) == 3 else ():
        ends = 255 * (np.array([lows, highs]) * std + mean)
        if np.allclose(ends, [[0], [255]], atol=3) or np.allclose(ends, ends.round().clip(0, 255), atol=0.02):
            black, white = ((np.array([[0], [1]]) - mean) / std).tolist()
            return tuple(black), tuple(white)
    return None


def layout_of(shape: tuple[int, ...]) -> str:
    if len(shape) == 3:
        return "NHW"
    if len(shape) == 4 and (shape[1] in (1, 3)) != (shape[3] in (1, 3)):
        return "NCHW" if shape[1] in (1, 3) else "NHWC"
    advice = "Reshape rows of pixels, or give one image as image[None]." if len(shape) < 3 else ""
    if len(shape) == 4 and 4 in (shape[1], shape[3]):
        advice = "Drop the alpha channel."
    raise WhyboxError(
        f"Expected images as N×H×W, N×H×W×C or N×C×H×W with 1 or 3 channels, got {shape}. {advice}".strip()
    )


def channels_first(images: Any, layout: str) -> Any:
    """A view of an array or tensor as N × C × H × W."""
    if layout == "NHW":
        return images[:, None]
    return images.swapaxes(1, 3).swapaxes(2, 3) if layout == "NHWC" else images


def in_layout(images: Any, layout: str) -> Any:
    """The reverse of `channels_first`. Colour images that have no channel axis to go to get the last one."""
    if layout == "NHW" and images.shape[1] == 1:
        return images[:, 0]
    return images if layout == "NCHW" else images.swapaxes(1, 3).swapaxes(1, 2)
