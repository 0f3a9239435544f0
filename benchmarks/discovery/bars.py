"""Images of bars, and a model whose true reasons are known."""

import numpy as np
import pandas as pd

from whybox.samples.digits import ImageClassifier
from whybox.samples.planted_images import PlantedImages

# Top, left, height and width of each part, before it is shifted.
PARTS = {"A": (4, 4, 3, 10), "B": (4, 20, 10, 3), "C": (21, 14, 3, 10), "D": (14, 5, 10, 3)}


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
