"""Teachers predict concepts from features: a logistic regression each, plus a network where that helps.

Both are cross-fitted. Every labelled row thus has a prediction from models that never saw it, and those
choose the penalty, stop the training, calibrate the result and measure it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from whybox.core.concepts import NO_SUCH_VALUE
from whybox.randomness import torch_rng
from whybox.supervised.deep_teacher import SHAPE, fit_network
from whybox.supervised.linear_teacher import FOLDS, calibration, fit_linear
from whybox.supervised.network import ExogenousNetwork
from whybox.tags import stored
from whybox.training import restored, weights_of


@stored("teacher")
@dataclass(frozen=True)
class Teacher:
    sizes: np.ndarray
    weights: np.ndarray  # features × concepts × values
    bias: np.ndarray  # concepts × values
    trust: np.ndarray  # concepts: the factor on the network's logits
    network: dict[str, np.ndarray] | None

    @cached_property
    def _module(self) -> ExogenousNetwork:
        module = restored(
            lambda: ExogenousNetwork(len(self.weights), self.sizes, **SHAPE), self.network or {}
        )
        return module.double().requires_grad_(False)

    def logits(self, design: np.ndarray) -> np.ndarray:
        """Return calibrated logits, rows × concepts × values."""
        flat = design @ self.weights.reshape(len(self.weights), self.bias.size)
        logits = flat.reshape(len(design), *self.bias.shape) + self.bias
        if self.network is not None and len(design):
            parts = [self._module(part).mean(dim=0) for part in torch.tensor(design).split(2048)]
            logits += self.trust[:, None] * torch.cat(parts).numpy()
        return logits


def fit_teacher(
    design: np.ndarray,
    codes: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    hidden: dict[int, np.ndarray],
    device: str,
) -> tuple[Teacher, np.ndarray]:
    """Fit a teacher. Return it and its logits for these rows, cross-fitted wherever a row has a label.

    `hidden` gives, for a concept that is itself a column, the features that it may not be read from.
    """
    labelled = np.flatnonzero((codes >= 0).any(axis=1))
    # Sorted by the rarest labels, so that each fold gets its share of them.
    rarity = np.argsort(
        [
            -np.unique(column[column >= 0], return_counts=True)[1].min(initial=len(column))
            for column in codes.T
        ]
    )
    labelled = labelled[
        np.lexsort([torch.rand(len(labelled), generator=torch_rng()).numpy(), *codes[labelled][:, rarity].T])
    ]
    x, y, w, folds = design[labelled], codes[labelled], weights[labelled], np.arange(len(labelled)) % FOLDS
    padding = (np.arange(sizes.max()) >= sizes[:, None]) * NO_SUCH_VALUE
    linear, crossed = np.zeros((x.shape[1] + 1, *padding.shape)), np.zeros((len(x), *padding.shape))
    for k, size in enumerate(sizes):
        rows, seen = np.flatnonzero(y[:, k] >= 0), np.flatnonzero(~hidden.get(k, np.zeros(x.shape[1], bool)))
        fitted, crossed[rows, k, :size] = fit_linear(
            x[np.ix_(rows, seen)], y[rows, k], w[rows], folds[rows], size
        )
        linear[np.append(seen, -1), k, :size] = fitted
    taught = np.where(np.isin(np.arange(len(sizes)), list(hidden)), -1, y)
    module, deep = fit_network(x, taught, w, folds, sizes, crossed + padding, device)
    trust = np.zeros(len(sizes))
    for k, size in enumerate(sizes):
        rows = np.flatnonzero(y[:, k] >= 0)
        experts = np.stack([crossed[rows, k, :size], deep[rows, k, :size] * (k not in hidden)])
        (scale, trust[k]), bias = calibration(experts, y[rows, k], w[rows])
        linear[:, k] *= scale
        linear[-1, k, :size] += bias
        crossed[rows, k, :size] = scale * experts[0] + trust[k] * experts[1] + bias
    network = weights_of(module) if trust.any() else None
    teacher = Teacher(sizes, linear[:-1], linear[-1] + padding, trust, network)
    logits = teacher.logits(design)
    logits[labelled] = np.where((y >= 0)[:, :, None], crossed + padding, logits[labelled])
    return teacher, logits
