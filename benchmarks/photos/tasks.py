"""Flowers and clothing as square photographs, of the size that the black boxes take."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from PIL import Image, ImageOps

SIDE = 128


@dataclass(frozen=True, eq=False)
class Task:
    """Shuffled photographs (uint8, N × SIDE × SIDE × 3) with the positions of their classes."""

    name: str
    classes: list[str]
    train: np.ndarray
    labels: np.ndarray
    test: np.ndarray
    test_labels: np.ndarray


def squared(picture):
    return np.asarray(ImageOps.fit(picture.convert("RGB"), (SIDE, SIDE), Image.Resampling.LANCZOS))


def read_zip(path):
    with ZipFile(path) as archive:
        names = np.random.default_rng(0).permutation(sorted(archive.namelist()))
        images = np.stack([squared(Image.open(archive.open(name))) for name in names])
    return images, *np.unique([name.split("/")[0] for name in names], return_inverse=True)


@cache
def load(name, data):
    """The task "flowers" or "clothing"."""
    train, classes, labels = read_zip(Path(data) / name / "train.zip")
    test, _, test_labels = read_zip(Path(data) / name / "test.zip")
    return Task(name, classes.tolist(), train, labels, test, test_labels)
