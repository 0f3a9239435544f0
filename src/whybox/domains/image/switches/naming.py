"""A description of a change to an image, from its place and its effect: "ink, lower middle"."""

import torch
from torch import Tensor

from whybox.domains.image.switches.canvas import Canvas

PLACES = (
    ("upper left", "upper middle", "upper right"),
    ("middle left", "centre", "middle right"),
    ("lower left", "lower middle", "lower right"),
)
HUES = {
    "redder": (2, -1, -1),
    "greener": (-1, 2, -1),
    "bluer": (-1, -1, 2),
    "more cyan": (-2, 1, 1),
    "more purple": (1, -2, 1),
    "yellower": (1, 1, -2),
}


def describe(change: Tensor, canvas: Canvas) -> str:
    """Put in words the mean C × H × W change, on the canvas, that turning a concept on makes."""
    size = change.abs().mean(0)
    if size.max() < 1e-3:
        return "no visible change"
    core = size * (size >= 0.4 * size.max())
    return f"{_effect((change * core).sum((1, 2)), canvas)}, {place(core)}"


def place(weights: Tensor) -> str:
    """Name the place where the mass of an H × W map lies."""
    if (weights > 0).float().mean() > 0.6:
        return "whole image"
    total = weights.sum()
    down, across = ((torch.arange(size) + 0.5) / size for size in weights.shape)
    by_row, by_column = weights.sum(1) / total, weights.sum(0) / total
    # The middle band is narrower than a third, since objects seldom reach the border.
    row, column = (int(at > 0.42) + int(at > 0.58) for at in (by_row @ down, by_column @ across))
    radius = torch.hypot(down[:, None] - by_row @ down, across - by_column @ across)
    usual = float((radius * weights).sum() / total)
    sides = [down < 0.4, down > 0.6], [across < 0.4, across > 0.6]
    around = all(
        mass[side].sum() > 0.15
        for mass, pair in zip((by_row, by_column), sides, strict=True)
        for side in pair
    )
    if around and weights[radius < usual / 2].sum() < 0.04 * total:
        return "ring"
    if by_column[(across - 0.5).abs() < 0.1].sum() < 0.12 and 0.25 < by_column[across < 0.5].sum() < 0.75:
        return ("upper sides", "both sides", "lower sides")[row]
    if by_row[(down - 0.5).abs() < 0.1].sum() < 0.08 and 0.3 < by_row[down < 0.5].sum() < 0.7:
        return "top and bottom"
    return PLACES[row][column]


def _effect(ink: Tensor, canvas: Canvas) -> str:
    if len(ink) != 3:
        return "ink" if ink.mean() > 0 else "gap"
    light = ink * (canvas.ink - canvas.paper)
    hues = {name: float(light @ torch.tensor(axis).float()) / 3 for name, axis in HUES.items()}
    hue = max(hues, key=hues.__getitem__)
    return hue if hues[hue] > 0.5 * light.mean().abs() else "lighter" if light.mean() > 0 else "darker"
