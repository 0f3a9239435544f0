"""The exogenous network as a teacher: one member for each fold, trained side by side on the labels alone."""

import numpy as np
import torch

from whybox.concepts.labels.linear_teacher import FOLDS
from whybox.concepts.labels.network import ExogenousNetwork, concept_loss
from whybox.training import train

SHAPE = {"shared": 2, "own": 1, "width": 64, "members": FOLDS}
STEPS, BATCH, RATE = 2000, 128, 0.01  # early stopping usually ends it long before
NEGLIGIBLE_LOSS = 0.002  # in nats: below this, a better loss is no better reading


def fit_network(
    x: np.ndarray,
    y: np.ndarray,
    w: np.ndarray,
    folds: np.ndarray,
    sizes: np.ndarray,
    linear: np.ndarray,
    device: str,
) -> tuple[ExogenousNetwork, np.ndarray]:
    """Train the network to beat the `linear` logits. Return it, and its out-of-fold logits."""
    module = ExogenousNetwork(x.shape[1], sizes, **SHAPE)
    if (y >= 0).any(axis=1).sum() < 10 * FOLDS or not x.shape[1]:
        return module, np.zeros_like(linear)
    module.to(device)
    features, codes = torch.tensor(x, dtype=torch.float32).to(device), torch.tensor(y).long().to(device)
    weights = torch.tensor(w / w.mean(), dtype=torch.float32).to(device)[:, None]
    # Row r is in fold r % FOLDS, so each line of `own` is one member's held-out rows.
    blocks = len(x) // FOLDS
    own = (torch.randperm(blocks)[:2500] * FOLDS + torch.arange(FOLDS)[:, None]).to(device)

    def held_out(logits: torch.Tensor) -> torch.Tensor:
        return (concept_loss(logits, codes[own]) * weights[own]).mean((0, 1)) + NEGLIGIBLE_LOSS

    baseline = held_out(torch.tensor(linear, dtype=torch.float32).to(device)[own])
    if (baseline < 2 * NEGLIGIBLE_LOSS).all():
        return module.cpu(), np.zeros_like(linear)

    def loss(_: int) -> torch.Tensor:
        others = (torch.arange(FOLDS)[:, None] + torch.randint(1, FOLDS, (FOLDS, BATCH))) % FOLDS
        rows = (torch.randint(blocks, (FOLDS, BATCH)) * FOLDS + others).to(device)
        return (concept_loss(module(features[rows]), codes[rows]) * weights[rows]).mean()

    def validate() -> float:
        ratio = held_out(module(features[own])) / baseline
        # Overfitting on a concept that the linear model will take anyway is no reason to stop.
        return round(float((ratio.clamp(max=1) + 0.02 * ratio).sum()), 2)

    train(module, loss, STEPS, rate=RATE, weight_decay=0.01, validate=validate, every=50, patience=6)
    with torch.no_grad():
        parts = zip(features.split(4096), torch.tensor(folds).split(4096), strict=True)
        crossed = torch.cat([module(part).cpu()[fold, torch.arange(len(fold))] for part, fold in parts])
    return module.cpu(), crossed.double().numpy()
