"""Images and their differences as RGB arrays, for figures and for the report."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from PIL import Image
from scipy.ndimage import binary_dilation

from whybox.core.views import Picture
from whybox.outputs import Output
from whybox.plots.style import FAINT, INK, LOWERS, RAISES, label

DIFFERENCE_KEY = "orange is brighter, blue is darker"
OUTLINE = (255, 235, 60)


def unit(image: np.ndarray) -> np.ndarray:
    return image / 255 if image.dtype == np.uint8 else image


def rgb(image: np.ndarray) -> np.ndarray:
    """C × H × W, as bytes or from 0 to 1, to H × W × 3 bytes."""
    values = (unit(image).clip(0, 1) * 255).round().astype(np.uint8)
    return np.broadcast_to(values, (3, *values.shape[1:])).transpose(1, 2, 0)


def outlined(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """H × W × 3 bytes with a yellow line around the mask, edged in black so that it shows on any colour."""
    inside = np.asarray(Image.fromarray(mask).resize(picture.shape[1::-1], Image.Resampling.NEAREST))
    width = max(round(max(inside.shape) / 110), 1)
    line, edge = (binary_dilation(inside, iterations=each) & ~inside for each in (width, 2 * width))
    return np.where(line[..., None], OUTLINE, np.where(edge[..., None], 0, picture)).astype(np.uint8)


def difference(change: np.ndarray) -> Picture:
    """A signed C × H × W change in colour on white, stretched so that a faint tint shows too."""
    strongest = np.take_along_axis(change, np.abs(change).argmax(0)[None], 0)[0]
    strength = (np.abs(strongest) / max(np.abs(strongest).max(), 4 / 255))[..., None]
    colour = np.where(strongest[..., None] > 0, to_rgb(RAISES), to_rgb(LOWERS))
    return Picture(((1 - strength * (1 - colour)) * 255).round().astype(np.uint8))


def answer(output: Output, scores: Any) -> str:
    """The caption, shortened in its name and not in its number."""
    name, bracket, rest = output.caption(np.asarray(scores)).rpartition(" (")
    return f"{label(name, 14)}{bracket}{label(rest, 20)}"


def show(axes: Axes, picture: np.ndarray, caption: str = "", marked: bool = False) -> None:
    """One cell of a gallery. A marked one has a heavy frame and a bold caption."""
    axes.imshow(picture, interpolation="nearest" if len(picture) < 100 else "antialiased")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(color=RAISES if marked else FAINT, linewidth=2.5 if marked else 0.8)
    axes.set_xlabel(caption, fontsize=8.5, labelpad=2, color=INK, weight="bold" if marked else "normal")


def name_row(axes: Axes, name: str) -> None:
    axes.set_ylabel(name, rotation=0, ha="right", va="center", fontsize=9, color=INK)
