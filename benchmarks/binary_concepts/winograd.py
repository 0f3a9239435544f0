"""The networks of Table 2 with Winograd's convolution (Lavin and Gray, 2016), which halves a CPU's work.

The weights and the outputs are those of the plain networks. Inside, a batch is positions × images × channels,
so that every step is one product of matrices.
"""

from contextlib import contextmanager
from functools import cache
from unittest.mock import patch

import numpy as np
import torch
from torch import nn
from torch.nn.functional import fold, unfold

from whybox.discovery import networks

POINTS = (0, 1, -1, 0.5)  # and infinity: five products give a run of 4 values convolved with 2 taps


def _evaluated(length):
    return np.vstack([np.vander(POINTS, length, increasing=True), np.eye(length)[-1]])


@cache
def _transforms(side):
    """Matrices into the products' domain, for the inputs and for the taps; and out of it, by phase."""
    tiles, inverse = side // 4, np.linalg.inv(_evaluated(5))
    joined = np.zeros((side + 1, 5 * tiles))
    for tile in range(tiles):
        joined[4 * tile : 4 * tile + 5, 5 * tile : 5 * tile + 5] += inverse
    inputs = np.kron(np.eye(tiles), _evaluated(4))
    # With stride 2 and padding 1, even outputs come from taps 1 and 3, and odd ones from taps 0 and 2.
    phases = [
        (_evaluated(2) @ np.eye(4)[[1, 3]], joined[:-1]),
        (_evaluated(2) @ np.eye(4)[[0, 2]], joined[1:]),
    ]
    taps, outputs = ([np.kron(one[k], other[k]) for one in phases for other in phases] for k in (0, 1))
    # Rows in the order (tile's point, tile), so that one product serves every tile.
    order = np.arange(25 * tiles**2).reshape(tiles, 5, tiles, 5).transpose(1, 3, 0, 2).ravel()
    arrays = np.kron(inputs, inputs)[order], np.stack(taps), np.stack(outputs)[:, :, order]
    return tuple(torch.tensor(each).float() for each in arrays)


def _places(side):
    """Where each position of the four phases lies in the image of twice the side."""
    return torch.arange(4 * side**2).view(side, 2, side, 2).permute(1, 3, 0, 2).flatten()


def _kernels(layer, side):
    wide, narrow = layer.weight.shape[:2]
    flat = layer.weight.flatten(2).flatten(0, 1).T
    return [(taps @ flat).view(25, wide, narrow) for taps in _transforms(side)[1]]


def up(layer, values, side, order=slice(None)):
    """A ConvTranspose2d(4, 2, 1) and its ReLU, as a list of the four phases."""
    (inputs, _, outputs), count = _transforms(side), values.shape[1]
    spread = (inputs[:, order] @ values.flatten(1)).view(25, -1, values.shape[2])
    return [
        (out @ (spread @ kernel).view(len(inputs), -1)).relu_().view(side**2, count, -1)
        for out, kernel in zip(outputs, _kernels(layer, side), strict=True)
    ]


def down(layer, phases, side, order=slice(None)):
    """A Conv2d(4, 2, 1) and its ReLU: the transpose of `up`."""
    (inputs, _, outputs), count = _transforms(side), phases[0].shape[1]
    total = None
    for out, kernel, phase in zip(outputs, _kernels(layer, side), phases, strict=True):
        spread = (out.T @ phase.flatten(1)).view(25, -1, phase.shape[2])
        total = spread @ kernel.mT if total is None else total.baddbmm_(spread, kernel.mT)
    return (inputs[:, order].T @ total.view(len(inputs), -1)).relu_().view(side**2, count, -1)


class Decoder(nn.Sequential):
    def forward(self, code):
        values = torch.einsum("ni,icp->pnc", code, self[1].weight.flatten(2)).relu()
        values = (values @ self[3].weight.flatten(1)).relu_()
        phases = up(self[7], torch.cat(up(self[5], values, 4)), 8, _places(4))
        patches = torch.cat([phase @ self[9].weight.flatten(1) for phase in phases])
        return fold(patches[_places(8).argsort()].permute(1, 2, 0), 32, 4, padding=1, stride=2)


class Encoder(nn.Sequential):
    def forward(self, images):
        patches = unfold(images, 4, padding=1, stride=2).permute(2, 0, 1)[_places(8)]
        phases = [(part @ self[0].weight.flatten(1).T).relu_() for part in patches.chunk(4)]
        values = down(self[4], down(self[2], phases, 8, _places(4)).chunk(4), 4)
        values = (values @ self[6].weight.flatten(1).T).relu_()
        return torch.einsum("pnc,ocp->no", values, self[8].weight.flatten(2)) + self[8].bias


@contextmanager
def faster():
    encoder, decoder = networks.paper_encoder, networks.paper_decoder
    with patch.multiple(
        networks,
        paper_encoder=lambda *sizes: Encoder(*encoder(*sizes)),
        paper_decoder=lambda *sizes: Decoder(*decoder(*sizes)),
    ):
        yield
