"""Real detail for colour edits. A decoder's change is a soft halo; real patches give it grain and edges."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from whybox.domains.image.switches.canvas import Canvas, blur, resize
from whybox.domains.image.switches.probe import Probe
from whybox.tags import stored

MOST_DONORS = 600
MOST_PIXELS = 96 * 96
WINDOWS = 6  # per side
# A window is matched over this share of the side (a standard deviation), and pasted over less, so that
# neighbours agree and little is averaged.
MATCHED, PASTED = 0.1, 0.05


@stored("textures")
@dataclass(frozen=True, eq=False)
class Textures:
    """Training images, as many for each pattern of switches."""

    pixels: np.ndarray  # K × C × H × W, uint8
    switches: np.ndarray  # K × M

    @classmethod
    def of(cls, probe: Probe, switches: np.ndarray, patterns: np.ndarray) -> Self:
        each = max(1, MOST_DONORS // len(patterns))
        rows = np.concatenate([np.flatnonzero((switches == one).all(1))[:each] for one in patterns])
        full = probe.canvas.full
        scale = min(1.0, math.sqrt(MOST_PIXELS / math.prod(full[1:])))
        size = tuple(max(1, int(side * scale)) for side in full[1:])
        chunks = (rows[chunk] for chunk in probe.canvas.chunks(len(rows)))
        pixels = torch.cat([resize(torch.tensor(probe.images[chunk].pixels), size) for chunk in chunks])
        return cls((pixels * 255).round().byte().numpy(), switches[rows])

    def patchwork(self, canvas: Canvas, edited: Tensor, wanted: np.ndarray) -> Tensor:
        """Each edit rebuilt, window by window, from the likest donors whose switches are nearest `wanted`."""
        matched, pasted = _windows(edited.shape[2:], MATCHED), _windows(self.pixels.shape[2:], PASTED)
        matched, pasted = matched.expand(-1, *edited.shape[1:]).flatten(1), pasted / pasted.sum(0)
        built = edited.new_zeros(len(edited), *self.pixels.shape[1:])
        for pattern in np.unique(wanted, axis=0):
            apart = (self.switches != pattern).sum(1)
            donors = torch.tensor(self.pixels[apart == apart.min()]) / 255
            small = canvas.shrink(donors).flatten(1)
            norms = matched @ small.square().T
            for row in np.flatnonzero((wanted == pattern).all(1)):
                likest = (norms - 2 * (matched * edited[row].flatten()) @ small.T).argmin(1)
                built[row] = (donors[likest] * pasted).sum(0)
        return resize(built, canvas.full[1:])


def replaced(small: Tensor, edited: Tensor) -> Tensor:
    """From 0 to 1: where an edit changes enough for its detail to be drawn anew."""
    return (14 * blur((edited - small).abs().amax(1, keepdim=True)) - 0.4).clamp(0, 1)


def _windows(size: tuple[int, ...], width: float) -> Tensor:
    """WINDOWS² × 1 × H × W bells on a grid."""
    centres = (torch.arange(WINDOWS)[:, None] + 0.5) / WINDOWS
    down, across = ((-0.5 * (((torch.arange(n) + 0.5) / n - centres) / width) ** 2).exp() for n in size)
    # The floor keeps far tails from becoming denormal numbers, which are slow.
    return (down[:, None, :, None] * across[None, :, None, :]).flatten(0, 1)[:, None].clamp_min(1e-8)
