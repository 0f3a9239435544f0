"""Tell images that are not aligned, in which a concept has no fixed place."""

import numpy as np
import torch
from torch.nn.functional import avg_pool2d, interpolate, normalize

from whybox.core.domain import Inputs
from whybox.domains.image.aligned.patches import PATCH

COMPARED = 200  # images
SIDE = 32  # of a thumbnail, and of the published networks' input
# The median cosine between an image's fine detail and that of the most like one. Handwritten digits have 0.6,
# centred cells 0.35, and photographs 0.15 to 0.3.
ALIKE = 0.32
SMOOTH = 0.5  # the correlation of neighbouring pixels, under which images are noise rather than photographs
NOT_ALIGNED = (
    "These images are not aligned: a part has no fixed place in them, so this recipe will find little. "
    'For photographs, use recipe="photos" (--recipe photos).'
)


def are_unaligned(inputs: Inputs) -> bool:
    rows = np.linspace(0, len(inputs) - 1, min(len(inputs), COMPARED)).astype(int)
    parts = (torch.tensor(inputs.take(some).pixels) for some in np.array_split(rows, len(rows) // 8 + 1))
    grey = torch.cat([interpolate(each.mean(1, keepdim=True), (SIDE, SIDE), mode="area") for each in parts])
    detail = normalize((grey - avg_pool2d(grey, PATCH, 1, PATCH // 2, count_include_pad=False)).flatten(1))
    likeness = (detail @ detail.T).fill_diagonal_(-1).amax(1).median()
    varied = grey - grey.mean(0)
    varied = varied - varied.mean((2, 3), keepdim=True)
    smooth = (varied[..., 2:] * varied[..., :-2]).mean() > SMOOTH * varied.square().mean()
    return bool(smooth and likeness < ALIKE)
