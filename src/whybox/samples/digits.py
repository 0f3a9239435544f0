"""Real handwritten digits, and a small classifier for them."""

from importlib.resources import files
from typing import Any, Self

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy

from whybox.randomness import forked, seeded, torch_rng
from whybox.training import train


def load_digits() -> tuple[np.ndarray, np.ndarray]:
    """Load 2,000 MNIST images of the digits 1, 4, 7 and 9, shuffled.

    MNIST is by Yann LeCun, Corinna Cortes and Christopher Burges; see files/digits.txt.

    Returns:
        The images, uint8 and 28 × 28, and their labels.

    Example:
        >>> load_digits()[0].shape
        (2000, 28, 28)
    """
    with (files("whybox.samples") / "files/digits.npz").open("rb") as file, np.load(file) as arrays:
        return arrays["images"], arrays["labels"].astype(np.int64)


def with_mark(images: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Copy `images`, with a white square in the upper left corner of the chosen rows."""
    marked = images.copy()
    marked[rows, 1:5, 1:5] = 255
    return marked


class ImageClassifier:
    """A small convolutional network for uint8 images, N × H × W or N × H × W × C, that can only be called.

    Args:
        steps: The number of batches that `fit` trains on.
        random_state: The seed of its weights and batches.

    Example:
        >>> images, labels = load_digits()
        >>> ImageClassifier(steps=5).fit(images, labels).predict_proba(images[:2]).shape
        (2, 4)
    """

    def __init__(self, steps: int = 400, random_state: int = 0) -> None:
        self.steps, self.random_state = steps, random_state

    def fit(self, images: np.ndarray, labels: Any, batch: int = 64, rate: float = 3e-3) -> Self:
        self.classes_, codes = np.unique(labels, return_inverse=True)
        with seeded(self.random_state):
            with forked():
                self.network_ = network = self._network(*self._tensor(images[:1]).shape[1:])

            def loss(_: int) -> torch.Tensor:
                rows = torch.randint(len(images), (batch,), generator=torch_rng()).numpy()
                return cross_entropy(network(self._tensor(images[rows])), torch.tensor(codes[rows]))

            train(network, loss, self.steps, rate=rate, decay=True)
        return self

    @torch.no_grad()
    def predict_proba(self, images: np.ndarray) -> np.ndarray:
        return self.network_(self._tensor(images)).softmax(1).numpy()

    def predict(self, images: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(images).argmax(1)]

    def _tensor(self, images: np.ndarray) -> torch.Tensor:
        pixels = torch.tensor(images).float() / 255
        return pixels[:, None] if pixels.ndim == 3 else pixels.permute(0, 3, 1, 2)

    def _network(self, channels: int, height: int, width: int) -> nn.Module:
        layers = nn.Conv2d(channels, 12, 4, 2, 1), nn.ReLU(), nn.Conv2d(12, 24, 4, 2, 1), nn.ReLU()
        head = nn.Linear(24 * (height // 4) * (width // 4), 48), nn.ReLU(), nn.Linear(48, len(self.classes_))
        return nn.Sequential(*layers, nn.Flatten(), *head)
