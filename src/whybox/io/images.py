"""The user's images, checked once and read lazily."""

import os
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from torch import Tensor

from whybox.errors import WhyboxError, encodable
from whybox.io.image_files import ImageFiles
from whybox.io.image_format import ImageFormat, channels_first, layout_of, standard_range, tensor_form
from whybox.io.limits import MAX_PIXELS, MAX_UNPACKED, check_unpacked

__all__ = ["ImageFormat", "Images", "as_images"]


@dataclass(frozen=True, eq=False)
class Images:
    """`format` is the form that the model takes, and `own` the form that these came in."""

    store: np.ndarray | ImageFiles
    rows: np.ndarray  # positions in the store
    format: ImageFormat
    own: ImageFormat
    index: pd.Index
    folder_labels: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *self.store.shape[1:])

    def __getitem__(self, positions: np.ndarray | slice) -> "Images":
        """Some of the images, still unread."""
        labels = None if self.folder_labels is None else self.folder_labels[positions]
        return replace(self, rows=self.rows[positions], index=self.index[positions], folder_labels=labels)

    def pixels(self, positions: Any = None) -> np.ndarray:
        """Float32, N × C × H × W, from 0 to 1."""
        return self.own.pixels(self._raw(positions))

    def for_model(self, positions: Any = None) -> Any:
        """The images as the model takes them: the user's very values, where the two forms agree."""
        if self.own == self.format:
            return self.own.typed(self._raw(positions))
        return self.format.restore(self.pixels(positions))

    def restore(self, pixels: np.ndarray, positions: Any = None) -> Any:
        """Edits of these images in the form that they came in. What was not edited is kept bit for bit."""
        raw = self._raw(positions)
        edited = replace(self.own, tensor=False).restore(pixels)
        changed = np.asarray(pixels) != self.own.pixels(raw)
        channels_first(raw, self.own.layout)[changed] = channels_first(edited, self.own.layout)[changed]
        return self.own.typed(raw)

    def _raw(self, positions: Any) -> np.ndarray:
        return np.asarray(self.store[self.rows if positions is None else self.rows[positions]])


def as_images(source: Any, like: ImageFormat | None = None, *, size: tuple[int, int] | None = None) -> Images:
    """Images from an array, a tensor, a list, or the path of a folder, .zip, .npy or .npz.

    `like` is the format of the fit. `size` is the height and width for files that differ or are too large.
    """
    if isinstance(source, Images) and like in (None, source.format):
        return source
    index, labels = None, None
    store: np.ndarray | ImageFiles
    if isinstance(source, Images) and like is not None:
        return _for_fit(source, like)
    if not isinstance(source, str | os.PathLike):
        store = as_array(source)
    elif not Path(source).exists():
        raise WhyboxError(f"There is no file or folder {source}. Check the path.")
    elif Path(source).suffix.lower() in (".npy", ".npz"):
        store, labels = _numpy_file(Path(source))
    else:
        store = ImageFiles(Path(source), like.shape if like else None, size, like.depth if like else None)
        index, labels = pd.Index(map(encodable, store.names)), store.folders
    own = _format(store, like, tensor_form(source))
    index = pd.RangeIndex(len(store)) if index is None else index
    return Images(store, np.arange(len(store)), like or own, own, index, labels)


def _for_fit(images: Images, like: ImageFormat) -> Images:
    if isinstance(images.store, ImageFiles) and images.own.shape == like.shape:
        return replace(images, format=like)
    raw = images._raw(None)
    own = _format(raw, like, images.own.tensor)
    return replace(images, store=raw, rows=np.arange(len(raw)), format=like, own=own)


def as_array(source: Any) -> np.ndarray:
    if isinstance(source, Tensor):
        held = source.detach().cpu()
        return (held.float() if str(held.dtype) == "torch.bfloat16" else held).numpy()
    try:
        return np.asarray(source)
    except ValueError as error:
        raise WhyboxError("Expected images of one size. Resize them, or give a folder of files.") from error


def _numpy_file(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return loaded, None
        with loaded:
            check_unpacked(loaded.zip, MAX_UNPACKED, "Save the images as .npy, which is read lazily.")
            arrays = {name: loaded[name] for name in loaded.files}
    except WhyboxError:
        raise
    except (OSError, ValueError, EOFError, MemoryError, BadZipFile, zlib.error) as error:
        raise WhyboxError(f"Cannot read {path} as NumPy arrays of numbers. Is it whole? ({error})") from error
    found = [name for name, array in arrays.items() if np.ndim(array) > 2]
    if len(found) != 1 and "images" not in found:
        raise WhyboxError(f"Expected one array of images in {path}, got {list(arrays)}. Name it 'images'.")
    images = arrays["images" if "images" in found else found[0]]
    labels = next((arrays[name] for name in ("labels", "y") if name in arrays), None)
    return images, labels if labels is not None and labels.shape == images.shape[:1] else None


def _format(store: np.ndarray | ImageFiles, like: ImageFormat | None, tensor: bool | str) -> ImageFormat:
    if store.dtype.kind not in "buif":
        raise WhyboxError(f"Expected images as numbers, or a folder of files, got values of {store.dtype}.")
    layout = layout_of(store.shape)
    _, channels, height, width = channels_first(np.broadcast_to(0, store.shape), layout).shape
    if height * width > MAX_PIXELS or min(height, width) < 4:
        raise WhyboxError(
            f"Expected images from 4×4 up to {MAX_PIXELS:,} pixels, got {height}×{width} (from shape "
            f"{store.shape}). Shrink large ones; for files, --resize does that."
        )
    if like and (channels, height, width) != like.shape:
        raise WhyboxError(
            f"Expected images of {like.shape} (channels, height, width), as in the fit, got "
            f"{(channels, height, width)}. Resize them, or give them as files."
        )
    if len(store) == 0:
        raise WhyboxError("Expected at least one image, got none.")
    if isinstance(store, ImageFiles) or (store.dtype == np.uint8 and like is None and store.max() > 1):
        low, high = (0.0,), (255.0,)
        depth = store.depth if isinstance(store, ImageFiles) else None
        return ImageFormat((channels, height, width), layout, "uint8", low, high, tensor, depth)
    lows, highs = value_range(channels_first(store, layout), like)
    return ImageFormat((channels, height, width), layout, store.dtype.name, lows, highs, tensor)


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
