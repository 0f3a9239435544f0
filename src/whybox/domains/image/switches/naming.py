"""A description of a change to an image, from its place and its effect: "ink, lower middle"."""

import torch
from torch import Tensor

from whybox.domains.image.switches.canvas import Canvas

PLACES = (
    ("upper left", "upper middle", "upper right"),
    ("middle left", "centre", "middle right"),
    ("lower left", "lower middle", "lower right"),
)
HUES = ("redder", "greener", "bluer", "more cyan", "more purple", "yellower")  # more of a channel, then less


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
    shares = weights / weights.sum()
    down, across = ((torch.arange(size) + 0.5) / size for size in weights.shape)
    y, x = shares.sum(1) @ down, shares.sum(0) @ across
    # The middle band is narrower than a third, since objects seldom reach the border.
    row, column = (int(at > 0.42) + int(at > 0.58) for at in (y, x))
    radius = torch.hypot(down[:, None] - y, across - x)
    usual = (radius * shares).sum()
    hollow = usual > 0.15 and shares[radius < usual / 2].sum() < 0.04
    return "around the " * bool(hollow) + PLACES[row][column]


def _effect(ink: Tensor, canvas: Canvas) -> str:
    if len(ink) != 3:
        return "ink" if ink.mean() > 0 else "gap"
    light = ink * (canvas.ink - canvas.paper)
    hues = torch.cat([light - light.mean(), light.mean() - light])
    if hues.max() > light.mean().abs() / 2:
        return HUES[hues.argmax()]
    return "lighter" if light.mean() > 0 else "darker"
