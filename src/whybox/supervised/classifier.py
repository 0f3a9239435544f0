"""Concept classifiers: a logistic regression for each concept, plus a network where that helps.

Both are cross-fitted. Every labelled row thus has a prediction from models that never saw it, and those
choose the penalty, stop the training, calibrate the result and measure it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whybox.core.concepts import NO_SUCH_VALUE
from whybox.supervised.logistic import FOLDS, calibrate, fit_logistic, stratified_order
from whybox.tags import stored

NETWORK_MUST_GAIN = 0.05  # of the linear model's loss, since it makes every later call slower


@stored("teacher")
@dataclass(frozen=True)
class ConceptClassifier:
    sizes: np.ndarray
    weights: np.ndarray  # features × concepts × values
    bias: np.ndarray  # concepts × values
    trust: np.ndarray  # concepts: the factor on the network's logits
    network: dict[str, np.ndarray] | None

    @classmethod
    def guessing(cls, codes: np.ndarray, sizes: np.ndarray, features: int) -> "ConceptClassifier":
        """It knows only how common each value is, which will do where all concepts are read otherwise."""
        counts = np.eye(sizes.max())[codes].sum(axis=0)
        bias = np.where(np.arange(sizes.max()) < sizes[:, None], np.log(counts + 0.5), NO_SUCH_VALUE)
        return cls(sizes, np.zeros((features, *bias.shape)), bias, np.zeros(len(sizes)), None)

    @cached_property
    def _deep(self) -> Callable[[np.ndarray], np.ndarray]:
        from whybox.supervised.ensemble import restored_ensemble

        return restored_ensemble(len(self.weights), self.sizes, self.network or {})

    def logits(self, design: np.ndarray) -> np.ndarray:
        """Return calibrated logits, rows × concepts × values."""
        logits = np.tensordot(design, self.weights, 1) + self.bias
        if self.network is not None and len(design):
            logits += self.trust[:, None] * self._deep(design)
        return logits


def fit_classifier(
    design: np.ndarray,
    codes: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    hidden: dict[int, np.ndarray],
    device: str,
    rng: np.random.Generator,
) -> tuple[ConceptClassifier, np.ndarray]:
    """Return the classifier, and its logits for these rows, cross-fitted wherever a row has a label.

    `hidden` gives, for a concept that is itself a column, the features that it may not be read from.
    """
    from whybox.supervised.ensemble import fit_ensemble

    labelled = np.flatnonzero((codes >= 0).any(axis=1))
    labelled = labelled[stratified_order(codes[labelled], rng)]
    x, y, w, folds = design[labelled], codes[labelled], weights[labelled], np.arange(len(labelled)) % FOLDS
    padding = (np.arange(sizes.max()) >= sizes[:, None]) * NO_SUCH_VALUE
    linear, crossed = np.zeros((x.shape[1] + 1, *padding.shape)), np.zeros((len(x), *padding.shape))
    for k, size in enumerate(sizes):
        rows, seen = np.flatnonzero(y[:, k] >= 0), np.flatnonzero(~hidden.get(k, np.zeros(x.shape[1], bool)))
        fitted = fit_logistic(x[np.ix_(rows, seen)], y[rows, k], w[rows], folds[rows], size)
        linear[np.append(seen, -1), k, :size], crossed[rows, k, :size] = fitted
    learned, trust = np.where(np.isin(np.arange(len(sizes)), list(hidden)), -1, y), np.zeros(len(sizes))
    network, deep = fit_ensemble(x, learned, w, sizes, crossed + padding, device)
    for k, size in enumerate(sizes) if network else ():
        rows = np.flatnonzero(learned[:, k] >= 0)
        logits = np.stack([crossed[rows, k, :size], deep[rows, k, :size]])
        alone, both = (calibrate(each, y[rows, k], w[rows]) for each in (logits[:1], logits))
        if alone.loss - both.loss > max(NETWORK_MUST_GAIN * alone.loss, 4 / max(len(rows), 1)):
            (scale, trust[k]), crossed[rows, k, :size] = both.factors, both.logits
            linear[:, k] *= scale
            linear[-1, k, :size] += both.bias
    classifier = ConceptClassifier(
        sizes, linear[:-1], linear[-1] + padding, trust, network if trust.any() else None
    )
    logits = classifier.logits(design)
    logits[labelled] = np.where((y >= 0)[:, :, None], crossed + padding, logits[labelled])
    return classifier, logits
