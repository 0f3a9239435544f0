"""Inputs as plain arrays: from tensors and NumPy's files, and the order of an image's axes."""

import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from whybox.errors import WhyboxError
from whybox.io.limits import MAX_UNPACKED, check_unpacked

SUFFIXES = (".npy", ".npz")
LUMA = np.array([[0.299], [0.587], [0.114]], dtype=np.float32)  # colour to grey: ITU-R BT.601, as in Pillow


def as_array(source: Any) -> np.ndarray:
    """Convert a tensor or nested lists. NumPy lacks bfloat16, which becomes float32."""
    if hasattr(source, "detach"):
        held = source.detach().cpu()
        return (held.float() if str(held.dtype) == "torch.bfloat16" else held).numpy()
    try:
        return np.asarray(source)
    except ValueError as error:
        raise WhyboxError("Expected inputs of one size. Resize images, or give a folder of them.") from error


def read_arrays(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the inputs in a .npy, which stay on disk, or in a .npz, and their labels if it has any."""
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return np.atleast_1d(loaded), None
        with loaded:
            check_unpacked(loaded.zip, MAX_UNPACKED, "Save the inputs as .npy, which is read lazily.")
            arrays = {name: loaded[name] for name in loaded.files}
    except WhyboxError:
        raise
    except (OSError, ValueError, EOFError, MemoryError, BadZipFile, zlib.error) as error:
        raise WhyboxError(f"Cannot read {path} as NumPy arrays of numbers. Is it whole? ({error})") from error
    most = max([2, *map(np.ndim, arrays.values())])
    found = [name for name, array in arrays.items() if np.ndim(array) >= min(most, 3)]
    if len(found) != 1 and "images" not in found:
        raise WhyboxError(f"Expected one array of inputs in {path}, got {list(arrays)}. Name it 'images'.")
    inputs = arrays["images" if "images" in found else found[0]]
    labels = next((arrays[name] for name in ("labels", "y") if name in arrays), None)
    return inputs, labels if labels is not None and labels.shape == inputs.shape[:1] else None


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
