"""Small images that are not square, of four bars, and models that read them by plain rules."""

import numpy as np
import pandas as pd

PLACES = {"A": np.s_[1:4, 1:7], "B": np.s_[1:7, 12:15], "C": np.s_[8:11, 9:15], "D": np.s_[6:11, 1:4]}


def draw(count, graded=False, seed=0):
    rng = np.random.default_rng(seed)
    images, truth = rng.uniform(0, 0.06, (count, 12, 16)), {}
    for name, place in PLACES.items():
        level = (
            rng.beta(0.7, 0.7, count) if graded else (rng.random(count) < 0.45) * rng.uniform(0.8, 1, count)
        )
        images[(..., *place)] = np.maximum(images[(..., *place)], level[:, None, None])
        truth[name] = (level > 0.5).astype(int)
    return (images * 255).round().astype(np.uint8), pd.DataFrame(truth)


def has(images, name):
    return images[(..., *PLACES[name])].mean((1, 2)) > 127.5


def rule(images):
    return np.eye(2)[((has(images, "A") & has(images, "B")) | has(images, "C")).astype(int)]


def quadrant(images):
    return np.eye(4)[2 * has(images, "A") + has(images, "B")]


def part_of(finder, images, truth):
    """Each discovered concept's best matching bar, and how well it matches."""
    found = finder.transform(images)
    agreement = pd.DataFrame({name: truth.eq(found[name], axis=0).mean() for name in found})
    return agreement.idxmax().to_dict(), agreement.max()
