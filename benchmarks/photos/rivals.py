"""Other ways to choose what to remove. Each gives heat maps, whose hottest pixels go first.

CRAFT is by Fel et al. (2023). Its authors' package imports TensorFlow, so the method is written out here.
"""

from itertools import combinations

import numpy as np
from PIL import Image
from scipy.stats import qmc
from skimage.segmentation import slic
from sklearn.decomposition import NMF

from benchmarks.photos.boxes import pooled

CONCEPTS = 10  # for each class
CROPPED = 200  # images in all, of four crops each
DESIGNS = 32
SUBSETS = [list(each) for size in (3, 2, 1) for each in combinations(range(3), size)]


def quarters(images):
    """Four crops of each image, in reading order."""
    count, side = len(images), images.shape[1] // 2
    return images.reshape(count, 2, side, 2, side, 3).swapaxes(2, 3).reshape(-1, side, side, 3)


def positive(layer):
    """NMF needs it. A transformer's channels, which take either sign, are split in two."""
    return layer if layer.min() >= 0 else np.concatenate([layer, -layer], -1).clip(0)


class Craft:
    """One class's concepts: NMF of the last layer's activations on crops, ranked by total Sobol indices."""

    def __init__(self, box, images, target, seed):
        self.body = box.body
        crops = positive(self.body.layer(quarters(images))).mean(1)
        self.nmf = NMF(CONCEPTS, random_state=seed, tol=1e-3).fit(crops)
        first, second = np.split(qmc.Halton(2 * CONCEPTS, seed=seed).random(DESIGNS), 2, axis=1)
        designs = np.stack([first, *(np.where(each, second, first) for each in np.eye(CONCEPTS))])
        layer, indices = self.body.layer(images[:12]), []
        for amounts in self.amounts(layer):
            rebuilt = (amounts * designs.reshape(-1, 1, CONCEPTS).astype(np.float32)) @ self.nmf.components_
            if rebuilt.shape[-1] != layer.shape[-1]:
                rebuilt = np.subtract(*np.split(rebuilt, 2, axis=-1))
            logits = box.head.decision_function(pooled(rebuilt))[:, target].reshape(-1, DESIGNS)
            indices.append(((logits[1:] - logits[0]) ** 2).mean(1) / (2 * logits[0].var()))  # Jansen's
        self.importance = np.mean(indices, 0)

    def amounts(self, layer):
        """Images × places × concepts."""
        flat = positive(layer).reshape(-1, self.nmf.n_features_in_)
        return self.nmf.transform(flat).reshape(*layer.shape[:2], CONCEPTS)

    def heat(self, images, side):
        """Images × tries × side × side: of each image's three weightiest concepts, then of their subsets."""
        maps = []
        for amounts in self.amounts(self.body.layer(images)):
            weighted = amounts * self.importance / amounts.max(0).clip(1e-9)
            top = weighted[:, np.argsort(-self.importance * amounts.any(0))[:3]]
            grid = round(len(top) ** 0.5)
            small = (top[:, each].sum(1).reshape(grid, grid).astype(np.float32) for each in SUBSETS)
            maps.append(
                [Image.fromarray(each).resize((side, side), Image.Resampling.BICUBIC) for each in small]
            )
        return np.array(maps)


def craft(box, task, images, side, seed):
    """Each image's heat maps, from the concepts of the class that the model gives it."""
    taught, given = (box.head.predict(box.body.features(each)) for each in (task.train, images))
    heat, rng = np.empty((len(images), len(SUBSETS), side, side)), np.random.default_rng(seed)
    for target in np.unique(given):
        own = rng.permutation(np.flatnonzero(taught == target))[: CROPPED // len(task.classes)]
        heat[given == target] = Craft(box, task.train[own], target, seed).heat(images[given == target], side)
    return heat


def superpixels(images, side, seed):
    """About fifty SLIC superpixels of each image, in random orders."""
    rng, maps = np.random.default_rng(seed), []
    for image in images:
        pieces = slic(np.asarray(Image.fromarray(image).resize((side, side))), 50, 20)
        maps.append(rng.random((len(SUBSETS), pieces.max() + 1))[:, pieces])
    return np.array(maps)
