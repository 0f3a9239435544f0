"""From images as the user holds them to images as the model takes them."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from whybox.errors import WhyboxError, check_count, unknown
from whybox.io.arrays import LUMA, channels_first, in_layout, layout_of
from whybox.io.columns import find
from whybox.lazy import is_tensor

LAYOUTS = ("NCHW", "NHWC", "NHW", "flat")


@dataclass
class Preprocessing:
    """Resize, divide by `scale`, subtract `mean`, divide by `std`, and lay out. None skips a step."""

    resize: Any = None
    scale: float | None = None
    mean: Any = None
    std: Any = None
    layout: str | None = None
    channels: int | None = None

    def __post_init__(self) -> None:
        if self.resize is not None:
            sides = self.resize if isinstance(self.resize, tuple | list) else [self.resize] * 2
            if len(sides) != 2:
                raise WhyboxError(f"Expected resize to be a side, or (height, width), got {self.resize!r}.")
            self.resize = [check_count("resize", side, 1, 4096) for side in sides]
        if (layout := self.layout) is not None:
            self.layout = find(layout, LAYOUTS)
            if self.layout is None:
                raise unknown("layout", layout, LAYOUTS)
        if self.channels not in (None, 1, 3):
            raise WhyboxError(f"Expected channels to be 1 or 3, got {self.channels!r}.")
        self.scale = scales[0] if (scales := _numbers("scale", self.scale, (1,))) else None
        self.mean, self.std = _numbers("mean", self.mean, (1, 3)), _numbers("std", self.std, (1, 3))

    @property
    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def __call__(self, batch: Any) -> Any:
        """An array for an array and a tensor for a tensor, whose gradient is kept."""
        import torch

        if not isinstance(batch, np.ndarray | torch.Tensor | list):
            raise WhyboxError(f"{', '.join(self.settings)}: these describe images, but the input is a table.")
        images = batch if is_tensor(batch) else torch.from_numpy(np.array(batch))
        layout, dtype = layout_of(tuple(images.shape)), images.dtype
        if self.scale is not None and self.scale < 1 and dtype == torch.uint8:
            raise WhyboxError(f"Pixels are divided by scale, which is {self.scale:g}. For 0 to 1, use 255.")
        images = self._shaped(channels_first(images, layout).float())
        if self.scale is None and self.mean is None and self.std is None:
            images = (images if dtype.is_floating_point else images.round()).to(dtype)
        else:
            mean, std = (images.new_tensor(e).view(-1, 1, 1) for e in (self.mean or [0], self.std or [1]))
            images = (images / (self.scale or 1.0) - mean) / std
        flat = self.layout == "flat"
        images = in_layout(images, layout).flatten(1) if flat else in_layout(images, self.layout or layout)
        return images.contiguous() if is_tensor(batch) else images.contiguous().numpy()

    def _shaped(self, images: Any) -> Any:
        from torch.nn import functional

        if self.resize is not None and list(images.shape[2:]) != self.resize:
            images = functional.interpolate(images, self.resize, mode="bilinear", antialias=True)
        channels = 1 if self.layout == "NHW" else self.channels
        if channels == 1 and images.shape[1] == 3:
            return (images * images.new_tensor(LUMA).view(3, 1, 1)).sum(1, keepdim=True)
        return images.expand(-1, 3, -1, -1) if channels == 3 else images


def _numbers(name: str, value: Any, lengths: tuple[int, ...]) -> list[float] | None:
    if value is None:
        return None
    with suppress(TypeError, ValueError):
        numbers = np.asarray(value, dtype=float).ravel()
        if len(numbers) in lengths and np.isfinite(numbers).all() and (name == "mean" or numbers.min() > 0):
            return numbers.tolist()
    expected = "a number" if name == "mean" else "a positive number"
    raise WhyboxError(f"Expected {name} to be {expected}{', or three' * (3 in lengths)}, got {value!r}.")
