"""Two hundred planted classes, each a set of marks, in worlds that differ in size, place, noise and model."""

from dataclasses import dataclass

import numpy as np
from joblib.externals.loky import ProcessPoolExecutor
from scipy.special import softmax
from sklearn.neural_network import MLPClassifier

import whybox as wb
from benchmarks.discovery.scoring import timed_fit
from benchmarks.ledger import Ledger
from whybox.domains.image.switches.seeds.codes import best_codes


@dataclass(frozen=True)
class World:
    model: str
    side: int
    sizes: tuple[int, int]  # the least and the greatest side of a mark
    noise: float
    images: int
    faintest: float = 0.8  # a mark's strength is between this and 1
    classes: int = 200
    marks: int = 8


WORLDS = {
    "plain": World("thresholds", 16, (3, 3), 0.05, 6000),
    "small marks, few images": World("templates", 12, (2, 2), 0.08, 2000),
    "uneven marks": World("network", 28, (2, 7), 0.1, 6000, 0.6),
    "heavy noise": World("templates", 20, (3, 4), 0.3, 6000, 0.6),
}


def scatter(world, rng):
    """Masks of rectangles at random places, with at least a pixel between any two."""
    masks = []
    while len(masks) < world.marks:
        height, width = rng.integers(world.sizes[0], world.sizes[1] + 1, 2)
        top, left = rng.integers(0, (world.side - height + 1, world.side - width + 1))
        around = np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
        if not any(mask[around].any() for mask in masks):
            masks.append(np.zeros((world.side, world.side)))
            masks[-1][top : top + height, left : left + width] = 1
    return np.stack(masks)


def plant(world, seed):
    """A black box, images of which the last thousand are for testing, and the marks that each has."""
    rng = np.random.default_rng(seed)
    masks = scatter(world, rng)
    codes = rng.permutation(2**world.marks)[: world.classes, None] >> np.arange(world.marks) & 1

    def draw(labels):
        ink = np.tensordot(codes[labels] * rng.uniform(world.faintest, 1, codes[labels].shape), masks, 1)
        return (rng.normal(ink, world.noise).clip(0, 1) * 255).round().astype(np.uint8)

    def nearest_code(images):
        levels = np.tensordot(images / 255, masks, ((1, 2), (1, 2))) / masks.sum((1, 2))
        levels = (levels > 0.5) * 1.0 if world.model == "thresholds" else levels * 2 / (1 + world.faintest)
        return softmax(20 * (2 * levels @ codes.T - codes.sum(1)), 1)

    def network(images):
        return reader.predict_proba(images.reshape(len(images), -1) / 255)

    if world.model == "network":
        lessons = np.arange(50 * world.classes) % world.classes
        reader = MLPClassifier(64, learning_rate_init=0.01, max_iter=30, random_state=seed)
        reader.fit(draw(lessons).reshape(len(lessons), -1) / 255, lessons)
    labels = rng.integers(world.classes, size=world.images + 1000)
    return network if world.model == "network" else nearest_code, draw(labels), codes[labels]


def measure(name, seed):
    """A mark is found if some concept agrees with it on 95% of the test images."""
    model, images, truth = plant(WORLDS[name], seed)
    finder, cost = timed_fit(model, images[:-1000], seed)
    found, figures = finder.transform(images[-1000:]).to_numpy(), wb.audit(finder, images[-1000:]).figures
    agreement = (found[:, :, None] == truth[-1000:, None]).mean(0).max(0, initial=0)
    counts = {"concepts": found.shape[1], "marks found": int((agreement >= 0.95).sum())}
    return cost | counts | {key: figures.get(key) for key in ("confirmed", "coverage")}


def in_a_new_process(name, seed):
    """So that the peak memory is this fit's own."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(measure, name, seed).result()


def search(classes):
    """The search for codes alone, on class means with no parts in them: its slowest case."""
    rng = np.random.default_rng(0)
    return {"switches": best_codes(rng.random((classes, 784)), None, rng).shape[1]}


if __name__ == "__main__":
    ledger = Ledger(__file__)
    for classes in (12, 80, 1000):
        ledger.run(("search", classes), search, classes)
    for seed, name in enumerate(WORLDS):
        ledger.run((name,), in_a_new_process, name, seed)
