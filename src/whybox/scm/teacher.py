"""Concept teachers: a linear model for each concept, joined by the exogenous network where that does better.

Both are cross-fitted. Every labelled row thus has a prediction from models that never saw it, and those
choose the penalty, stop the training, calibrate the result and measure it.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import torch
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from whybox.scm.coupling import log_softmax
from whybox.scm.network import NO_SUCH_VALUE, ExogenousNetwork, concept_loss
from whybox.training import load_weights, train, weights_of

FOLDS = 4
PENALTIES = (0.003, 0.03, 0.3, 3.0)  # scikit-learn's C, tried in turn until the held-out loss rises
MANY_ROWS = 5000  # beyond this the penalty no longer matters, unless a value is rare
SHAPE = {"shared": 2, "own": 1, "width": 64, "members": FOLDS}
STEPS, BATCH, RATE = 2000, 128, 0.01
RARE_SHARE = 0.1
NETWORK_MUST_GAIN = 0.05  # of the linear model's loss, since it makes every later call slower


@dataclass(frozen=True)
class Teacher:
    sizes: np.ndarray
    weights: np.ndarray  # features × concepts × values
    bias: np.ndarray  # concepts × values
    trust: np.ndarray  # concepts: the factor on the network's logits
    network: dict[str, np.ndarray] | None

    @cached_property
    def _module(self) -> ExogenousNetwork:
        with torch.random.fork_rng(devices=[]):
            module = ExogenousNetwork(len(self.weights), self.sizes, **SHAPE)
        load_weights(module, self.network or {})
        return module.double().requires_grad_(False)

    def logits(self, design: np.ndarray) -> np.ndarray:
        """Rows × concepts × values, calibrated."""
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
    """The teacher, and its logits for these rows: cross-fitted wherever a row has a label.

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
    labelled = labelled[np.lexsort([torch.rand(len(labelled)).numpy(), *codes[labelled][:, rarity].T])]
    x, y, w, folds = design[labelled], codes[labelled], weights[labelled], np.arange(len(labelled)) % FOLDS
    padding = (np.arange(sizes.max()) >= sizes[:, None]) * NO_SUCH_VALUE
    linear, crossed = np.zeros((x.shape[1] + 1, *padding.shape)), np.zeros((len(x), *padding.shape))
    for k, size in enumerate(sizes):
        rows, seen = np.flatnonzero(y[:, k] >= 0), np.flatnonzero(~hidden.get(k, np.zeros(x.shape[1], bool)))
        fitted, crossed[rows, k, :size] = _linear(
            x[np.ix_(rows, seen)], y[rows, k], w[rows], folds[rows], size
        )
        linear[np.append(seen, -1), k, :size] = fitted
    taught = np.where(np.isin(np.arange(len(sizes)), list(hidden)), -1, y)
    module, deep = _network(x, taught, w, folds, sizes, crossed + padding, device)
    trust = np.zeros(len(sizes))
    for k, size in enumerate(sizes):
        rows = np.flatnonzero(y[:, k] >= 0)
        experts = np.stack([crossed[rows, k, :size], deep[rows, k, :size] * (k not in hidden)])
        (scale, trust[k]), bias = _calibration(experts, y[rows, k], w[rows])
        linear[:, k] *= scale
        linear[-1, k, :size] += bias
        crossed[rows, k, :size] = scale * experts[0] + trust[k] * experts[1] + bias
    network = weights_of(module) if trust.any() else None
    teacher = Teacher(sizes, linear[:-1], linear[-1] + padding, trust, network)
    logits = teacher.logits(design)
    logits[labelled] = np.where((y >= 0)[:, :, None], crossed + padding, logits[labelled])
    return teacher, logits


def _loss(logits: np.ndarray, y: np.ndarray, w: np.ndarray) -> float:
    return float(-w @ log_softmax(logits)[np.arange(len(y)), y] / max(w.sum(), 1e-12))


def _linear(
    x: np.ndarray, y: np.ndarray, w: np.ndarray, folds: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """The folds' mean coefficients (features and an intercept × values), and the cross-fitted logits."""
    w = w / w.mean() if len(w) else w
    prior = np.zeros((x.shape[1] + 1, size))
    prior[-1] = np.log((np.bincount(y, w, size) + 0.5) / (len(y) + 0.5 * size))
    best = (np.inf, prior, np.tile(prior[-1], (len(y), 1)))
    if not x.shape[1] or any(len(np.unique(y[folds != fold])) < 2 for fold in range(FOLDS)):
        return best[1:]
    plenty = len(y) > MANY_ROWS and len(y) - np.bincount(y).max() > 20 * x.shape[1]
    model = LogisticRegression(max_iter=100, tol=3e-4 if plenty else 1e-4)
    for penalty in PENALTIES[2:3] if plenty else PENALTIES:
        fitted, crossed = np.stack([prior] * FOLDS), np.empty((len(y), size))
        for fold in range(FOLDS):
            rest = folds != fold
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                model.set_params(C=penalty).fit(x[rest], y[rest], sample_weight=w[rest])
            found = np.vstack([model.coef_.T, model.intercept_])
            fitted[fold][:, model.classes_] = np.hstack([-found, found]) / 2 if found.shape[1] == 1 else found
            crossed[~rest] = x[~rest] @ fitted[fold, :-1] + fitted[fold, -1]
        # Judged after calibration, which would otherwise hide that a strong penalty finds a better direction.
        (scale, _), bias = _calibration(np.stack([crossed, 0 * crossed]), y, w)
        loss = _loss(scale * crossed + bias, y, w)
        if loss > best[0]:
            break
        best = (loss, fitted.mean(axis=0), crossed)
    return best[1:]


def _network(
    x: np.ndarray,
    y: np.ndarray,
    w: np.ndarray,
    folds: np.ndarray,
    sizes: np.ndarray,
    linear: np.ndarray,
    device: str,
) -> tuple[ExogenousNetwork, np.ndarray]:
    module = ExogenousNetwork(x.shape[1], sizes, **SHAPE)
    if (y >= 0).any(axis=1).sum() < 10 * FOLDS or not x.shape[1]:
        return module, np.zeros_like(linear)
    module.to(device)
    features, codes = torch.tensor(x, dtype=torch.float32).to(device), torch.tensor(y).long().to(device)
    weights = torch.tensor(w / w.mean(), dtype=torch.float32).to(device)[:, None]
    # Row r is in fold r % FOLDS, so each line of `own` is one member's held-out rows.
    blocks = len(x) // FOLDS
    own = (torch.randperm(blocks)[:2500] * FOLDS + torch.arange(FOLDS)[:, None]).to(device)
    rival = (concept_loss(torch.tensor(linear).to(device)[own], codes[own]) * weights[own]).mean(
        (0, 1)
    ) + 1e-3

    # Rows with a rare value are drawn more often and weigh less, or most batches would hold none.
    repeats = np.ones(len(y), dtype=int)
    for column in y.T + 1:
        often = RARE_SHARE * np.count_nonzero(column) / np.bincount(column)[column]
        repeats = np.maximum(repeats, np.where(column > 0, often.clip(max=30), 1).astype(int))
    pools = [np.repeat(np.arange(len(y)), repeats * (folds != fold)) for fold in range(FOLDS)]
    pool = torch.tensor(np.stack([np.resize(each, max(map(len, pools))) for each in pools]))
    drawn = weights / torch.tensor(repeats / repeats.mean()).to(weights)[:, None]

    def loss(_: int) -> torch.Tensor:
        rows = pool.gather(1, torch.randint(pool.shape[1], (FOLDS, BATCH))).to(device)
        return (concept_loss(module(features[rows]), codes[rows]) * drawn[rows]).mean()

    def validate() -> float:
        ratio = (concept_loss(module(features[own]), codes[own]) * weights[own]).mean((0, 1)) / rival
        # Overfitting on a concept that the linear model will take anyway is no reason to stop.
        return float((ratio.clamp(max=1) + 0.02 * ratio).sum())

    fit = partial(train, module, loss, STEPS, weight_decay=0.01, validate=validate, every=50)
    fit(rate=RATE, patience=6)
    with torch.no_grad():
        promising = validate() < len(sizes) - 0.1
    if promising:  # a sharp boundary, such as a rule's, is still blurred when the first rate stops gaining
        fit(rate=RATE / 3, patience=12)
    module.cpu()
    crossed = np.empty_like(linear)
    with torch.no_grad():
        for start in range(0, len(x), 4096):
            part = slice(start, start + 4096)
            crossed[part] = module(features[part].cpu()).numpy()[folds[part], np.arange(len(folds[part]))]
    return module, crossed


def _calibration(experts: np.ndarray, y: np.ndarray, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The factors on the linear model's and the network's logits, and a bias for each value."""
    size = experts.shape[2]
    if len(y) < 2 or size < 2:
        return np.array([1.0, 0.0]), np.zeros(size)
    # A trace of each other value keeps the factors finite where the labels can be told apart without error.
    targets = (np.eye(size)[y] * len(y) + 0.1) / (len(y) + 0.1 * size) * (w / w.sum())[:, None]
    total = w.sum()

    def cost(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(np.tensordot(parameters[:2], experts, 1) + parameters[2:])
        error = np.exp(logs) * (w / total)[:, None] - targets
        return -np.sum(targets * logs), np.r_[np.tensordot(experts, error, 2), np.einsum("nv->v", error)]

    def fit(most: float) -> tuple[float, np.ndarray]:
        bounds = [(0, 50), (0, most)] + [(-50, 50)] * size
        found = minimize(cost, np.r_[1.0, np.zeros(size + 1)], jac=True, bounds=bounds, method="L-BFGS-B")
        return found.fun, found.x

    alone, best = fit(0)
    if experts[1].any():
        both, mixed = fit(50)
        best = mixed if alone - both > max(NETWORK_MUST_GAIN * alone, 4 / len(y)) else best
    return best[:2], best[2:]
