"""Images and models in which the true reasons are known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from whybox.samples.digits import ImageClassifier, load_digits, with_mark

# Top, left, height and width of each part, before it is shifted.
PARTS = {"A": (4, 4, 3, 10), "B": (4, 20, 10, 3), "C": (21, 14, 3, 10), "D": (14, 5, 10, 3)}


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


def planted_parts(n_images: int = 2000, random_state: int = 0) -> PlantedImages:
    """Four bars, each present at random and shifted by up to a pixel. The class is (A and B) or C."""
    rng = np.random.default_rng(random_state)
    concepts = pd.DataFrame(rng.random((n_images, 4)) < (0.5, 0.5, 0.3, 0.5), columns=list(PARTS))
    images = np.abs(rng.normal(0, 10, (n_images, 28, 28)))
    regions = {name: np.zeros((28, 28), dtype=bool) for name in PARTS}
    for name, (top, left, height, width) in PARTS.items():
        regions[name][top - 1 : top + height + 1, left - 1 : left + width + 1] = True
        for row in np.flatnonzero(concepts[name]):
            down, across = (top, left) + rng.integers(-1, 2, 2)  # noqa: RUF005
            images[row, down : down + height, across : across + width] = rng.uniform(180, 255)
    labels = ((concepts["A"] & concepts["B"]) | concepts["C"]).to_numpy(dtype=int)
    pixels = images.round().astype(np.uint8)
    model = ImageClassifier(200, random_state).fit(pixels, labels)
    return PlantedImages(pixels, labels, concepts.astype(int), regions, {"rule": model})
