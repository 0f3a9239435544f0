"""Encoders from images to vectors, and decoders from vectors to the logits of pixels."""

import math

from torch import nn

from whybox.domains.image.switches.canvas import Shape
from whybox.supervised.network import perceptron

WIDTH = 256
# Table 2 of Tran et al., for 32 × 32 images: channels, kernel, stride and padding. The decoder mirrors it.
PAPER_LAYERS = ((64, 4, 2, 1), (128, 4, 2, 1), (256, 4, 2, 1), (64, 1, 1, 0))


def dense_reader(shape: Shape, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Flatten(), *perceptron(math.prod(shape), WIDTH, WIDTH // 2, outputs))


def dense_decoder(inputs: int, shape: Shape) -> nn.Sequential:
    return nn.Sequential(*perceptron(inputs, WIDTH, WIDTH, math.prod(shape)), nn.Unflatten(1, shape))


def paper_encoder(shape: Shape, outputs: int) -> nn.Sequential:
    """The paper's heads lie side by side in the last layer."""
    layers, channels = list[nn.Module](), shape[0]
    for width, kernel, stride, padding in PAPER_LAYERS:
        layers += [nn.Conv2d(channels, width, kernel, stride, padding, bias=False), nn.ReLU(True)]
        channels = width
    return nn.Sequential(*layers, nn.Conv2d(channels, outputs, 4), nn.Flatten())


def paper_decoder(inputs: int, shape: Shape) -> nn.Sequential:
    layers, channels = list[nn.Module](), shape[0]
    for width, kernel, stride, padding in (*PAPER_LAYERS, (inputs, 4, 1, 0)):
        layers += [nn.ConvTranspose2d(width, channels, kernel, stride, padding, bias=False), nn.ReLU(True)]
        channels = width
    return nn.Sequential(nn.Unflatten(1, (inputs, 1, 1)), *layers[-2::-1])
