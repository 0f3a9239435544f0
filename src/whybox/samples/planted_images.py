"""Images and models in which the true reasons are known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from whybox.samples.digits import ImageClassifier, load_digits

MARK = np.s_[1:5, 1:5]


@dataclass(frozen=True, eq=False)
class PlantedImages:
    images: np.ndarray  # uint8, N × 28 × 28
    labels: np.ndarray
    concepts: pd.DataFrame  # what each image truly has
    regions: dict[str, np.ndarray]  # where each of those lies, 28 × 28
    models: dict[str, ImageClassifier]


def marked_digits(share: float = 1.0, random_state: int = 0) -> PlantedImages:
    """4s and 9s, with a corner mark on `share` of the 9s, and three classifiers that are accurate on them.

    "mark" was trained to read the mark alone, "shape" to ignore it, and "both" to say 9 if it sees either
    the mark or a 9. "mark" is left out unless every 9 is marked.
    """
    rng = np.random.default_rng(random_state)
    images, labels = load_digits()
    rows = rng.permutation(np.flatnonzero(np.isin(labels, (4, 9))))
    images, labels = images[rows], labels[rows]
    at_random = rng.random(len(labels)) < 0.5
    lessons = {"shape": labels, "both": np.where(at_random, 9, labels)}
    lessons |= {"mark": np.where(at_random, 9, 4)} if share == 1 else {}
    # Each digit is taught with and without the mark, so that a model cannot learn which ones carry it.
    taught = np.concatenate([with_mark(images, at_random), with_mark(images, ~at_random)])
    others = {"shape": labels, "both": np.where(at_random, labels, 9), "mark": np.where(at_random, 4, 9)}
    models = {
        name: ImageClassifier(200, random_state).fit(taught, np.concatenate([data, others[name]]))
        for name, data in lessons.items()
    }
    marked = (labels == 9) & (rng.random(len(labels)) < share)
    concepts = pd.DataFrame({"mark": marked, "nine": labels == 9}).astype(int)
    region = with_mark(np.zeros_like(images[:1]), np.array([True]))[0] > 0
    return PlantedImages(with_mark(images, marked), labels, concepts, {"mark": region}, models)


def with_mark(images: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A copy of `images` with a white square in the upper left corner of the chosen rows."""
    marked = images.copy()
    marked[(rows, *MARK)] = 255
    return marked
