"""Encoders from images to vectors, and decoders from vectors to the logits of pixels."""

import math

from torch import nn

from whybox.domains.image.switches.canvas import Shape

WIDTH = 256


def dense_reader(shape: Shape, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Flatten(),
        nn.Linear(math.prod(shape), WIDTH),
        nn.SiLU(),
        nn.Linear(WIDTH, WIDTH // 2),
        nn.SiLU(),
        nn.Linear(WIDTH // 2, outputs),
    )


def dense_decoder(inputs: int, shape: Shape) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, WIDTH),
        nn.SiLU(),
        nn.Linear(WIDTH, WIDTH),
        nn.SiLU(),
        nn.Linear(WIDTH, math.prod(shape)),
        nn.Unflatten(1, shape),
    )


def paper_encoder(shape: Shape, outputs: int) -> nn.Sequential:
    """Table 2 of Tran et al., for 32 × 32 images, with its heads side by side in the last layer."""
    return nn.Sequential(
        nn.Conv2d(shape[0], 64, 4, 2, 1, bias=False),
        nn.ReLU(inplace=True),
        nn.Conv2d(64, 128, 4, 2, 1, bias=False),
        nn.ReLU(inplace=True),
        nn.Conv2d(128, 256, 4, 2, 1, bias=False),
        nn.ReLU(inplace=True),
        nn.Conv2d(256, 64, 1, bias=False),
        nn.ReLU(inplace=True),
        nn.Conv2d(64, outputs, 4),
        nn.Flatten(),
    )


def paper_decoder(inputs: int, shape: Shape) -> nn.Sequential:
    return nn.Sequential(
        nn.Unflatten(1, (inputs, 1, 1)),
        nn.ConvTranspose2d(inputs, 64, 4, bias=False),
        nn.ReLU(inplace=True),
        nn.ConvTranspose2d(64, 256, 1, bias=False),
        nn.ReLU(inplace=True),
        nn.ConvTranspose2d(256, 128, 4, 2, 1, bias=False),
        nn.ReLU(inplace=True),
        nn.ConvTranspose2d(128, 64, 4, 2, 1, bias=False),
        nn.ReLU(inplace=True),
        nn.ConvTranspose2d(64, shape[0], 4, 2, 1, bias=False),
    )
