"""The classifiers' network: one member for each fold, trained side by side. Row r is in fold r % FOLDS."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from whybox.randomness import torch_rng
from whybox.supervised.logistic import FOLDS
from whybox.supervised.network import ExogenousNetwork, concept_loss
from whybox.training import restored, train, weights_of

STEPS, BATCH, RATE = 2000, 160, 0.01
NEGLIGIBLE_LOSS = 0.002  # in nats: below this, a better loss is no better reading


def ensemble(features: int, sizes: np.ndarray) -> ExogenousNetwork:
    return ExogenousNetwork(features, sizes, shared=2, own=1, members=FOLDS)


def restored_ensemble(
    features: int, sizes: np.ndarray, weights: dict[str, np.ndarray]
) -> Callable[[np.ndarray], np.ndarray]:
    """From features to the members' mean logits."""
    module = restored(lambda: ensemble(features, sizes), weights).double().requires_grad_(False)
    return lambda x: torch.cat([module(part).mean(dim=0) for part in torch.tensor(x).split(2048)]).numpy()


def fit_ensemble(
    x: np.ndarray, y: np.ndarray, w: np.ndarray, sizes: np.ndarray, linear: np.ndarray, device: str
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Train to beat the `linear` logits. Return the weights, if there is any hope, and out-of-fold logits."""
    if (y >= 0).any(axis=1).sum() < 10 * FOLDS or not x.shape[1]:
        return {}, linear
    module, members = ensemble(x.shape[1], sizes).to(device), torch.arange(FOLDS, device=device)[:, None]
    features, codes = torch.tensor(x, dtype=torch.float32).to(device), torch.tensor(y).long().to(device)
    weights = features.new_tensor(w / w.mean())[:, None]
    blocks = torch.randperm(len(x) // FOLDS, generator=torch_rng())[:2500]
    own = blocks.to(device) * FOLDS + members  # each one's held-out rows

    def held_out(logits: torch.Tensor) -> torch.Tensor:
        return (concept_loss(logits, codes[own]) * weights[own]).mean((0, 1)) + NEGLIGIBLE_LOSS

    rival = held_out(features.new_tensor(linear)[own])
    if (rival < 2 * NEGLIGIBLE_LOSS).all():
        return {}, linear

    def loss(_: int) -> torch.Tensor:
        rows = torch.randint(len(x), (FOLDS, BATCH), generator=torch_rng()).to(device)
        losses = concept_loss(module(features[rows]), codes[rows]) * weights[rows]
        return losses[rows % FOLDS != members].mean()

    def validate() -> float:
        ratio = held_out(module(features[own])) / rival
        # Overfitting on a concept that the linear model will take anyway is no reason to stop.
        return round(float((ratio.clamp(max=1) + 0.02 * ratio).sum()), 2)

    fit = partial(train, module, loss, STEPS, weight_decay=0.01, validate=validate, every=50)
    fit(rate=RATE, patience=6)
    # A sharp boundary, such as a rule's, is still blurred when the first rate stops gaining.
    if (held_out(module(features[own])) < 0.9 * rival).any():
        fit(rate=RATE / 3, patience=12)
    with torch.no_grad():
        parts = zip(features.split(4096), (torch.arange(len(x)) % FOLDS).split(4096), strict=True)
        crossed = torch.cat([module(part).cpu()[fold, torch.arange(len(fold))] for part, fold in parts])
    return weights_of(module), crossed.double().numpy()
