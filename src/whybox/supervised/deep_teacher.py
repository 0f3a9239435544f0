"""The exogenous network as a teacher: one member for each fold, trained side by side on the labels alone."""

from functools import partial

import numpy as np
import torch

from whybox.randomness import torch_rng
from whybox.supervised.linear_teacher import FOLDS
from whybox.supervised.network import ExogenousNetwork, concept_loss
from whybox.training import train

SHAPE = {"shared": 2, "own": 1, "width": 64, "members": FOLDS}
STEPS, BATCH, RATE = 2000, 128, 0.01
RARE_SHARE = 0.1  # of a batch, for each rare value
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
    own = (torch.randperm(blocks, generator=torch_rng())[:2500] * FOLDS + torch.arange(FOLDS)[:, None]).to(
        device
    )
    pool, repeats = _pools(y, folds)
    drawn = weights / torch.tensor(repeats / repeats.mean()).to(weights)[:, None]

    def held_out(logits: torch.Tensor) -> torch.Tensor:
        return (concept_loss(logits, codes[own]) * weights[own]).mean((0, 1)) + NEGLIGIBLE_LOSS

    rival = held_out(torch.tensor(linear, dtype=torch.float32).to(device)[own])
    if (rival < 2 * NEGLIGIBLE_LOSS).all():
        return module.cpu(), np.zeros_like(linear)

    def loss(_: int) -> torch.Tensor:
        rows = pool.gather(1, torch.randint(pool.shape[1], (FOLDS, BATCH), generator=torch_rng())).to(device)
        return (concept_loss(module(features[rows]), codes[rows]) * drawn[rows]).mean()

    def validate() -> float:
        ratio = held_out(module(features[own])) / rival
        # Overfitting on a concept that the linear model will take anyway is no reason to stop.
        return round(float((ratio.clamp(max=1) + 0.02 * ratio).sum()), 2)

    fit = partial(train, module, loss, STEPS, weight_decay=0.01, validate=validate, every=50)
    fit(rate=RATE, patience=6)
    with torch.no_grad():
        promising = (held_out(module(features[own])) < 0.9 * rival).any()
    if promising:  # a sharp boundary, such as a rule's, is still blurred when the first rate stops gaining
        fit(rate=RATE / 3, patience=12)
    return module.cpu(), _crossed(module, features.cpu(), folds)


def _pools(y: np.ndarray, folds: np.ndarray) -> tuple[torch.Tensor, np.ndarray]:
    """Oversample rare values: return each member's rows, and how often each row is listed."""
    repeats = np.ones(len(y), dtype=int)
    for column in y.T + 1:
        often = RARE_SHARE * np.count_nonzero(column) / np.bincount(column)[column]
        repeats = np.maximum(repeats, np.where(column > 0, often.clip(max=30), 1).astype(int))
    pools = [np.repeat(np.arange(len(y)), repeats * (folds != fold)) for fold in range(FOLDS)]
    return torch.tensor(np.stack([np.resize(each, max(map(len, pools))) for each in pools])), repeats


@torch.no_grad()
def _crossed(module: ExogenousNetwork, features: torch.Tensor, folds: np.ndarray) -> np.ndarray:
    """Return each row's logits from the member that never saw it."""
    parts = zip(features.split(4096), torch.tensor(folds).split(4096), strict=True)
    return torch.cat([module(part)[fold, torch.arange(len(fold))] for part, fold in parts]).double().numpy()
