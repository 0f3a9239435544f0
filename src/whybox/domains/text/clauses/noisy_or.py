"""Multiple-instance learning: from labels on texts, which clauses mention a concept, and with what value.

Clause c mentions a concept with chance 1 − exp(−λ_c), and then gives it value v with chance q_cv. So with
Λ = Σ_c λ_c, a text is silent with chance exp(−Λ), the noisy-or of Maron and Lozano-Pérez (1998), and has the
value v with chance (1 − exp(−Λ)) Σ_c λ_c q_cv / Λ. A clause has 1 + values linear scores for each concept:
softplus of the first is λ, and softmax of the others is q. Its rates are λq.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import pad, softplus
from torch.optim import LBFGS

from whybox.core.concepts import NO_SUCH_VALUE

STEPS = 40  # of L-BFGS; 100 read no better
TINY = 1e-6
OWN = 0.5  # the prior spread of a value's own weights, beside 1 for those that it shares
MISLABELLED = 0.05  # added to each label's likelihood, so that a wrong one cannot pull far
SPARSITY = 0.5  # on Λ where no text is silent, since nothing else would keep every clause from mentioning it


@dataclass(frozen=True)
class Bags:
    """The clauses of some texts."""

    features: np.ndarray  # clauses × features
    owners: np.ndarray  # each clause's text
    count: int  # of texts

    def take(self, rows: np.ndarray) -> "Bags":
        """Some of the texts, by increasing position."""
        kept = np.isin(self.owners, rows)
        return Bags(self.features[kept], np.searchsorted(rows, self.owners[kept]), len(rows))

    def totals(self, rates: torch.Tensor) -> torch.Tensor:
        """Sum over each text's clauses."""
        return rates.new_zeros(self.count, *rates.shape[1:]).index_add(0, torch.tensor(self.owners), rates)


def rates_of(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the rates, clauses × … × values, from weights of shape (features + 1) × … × (1 + values)."""
    scores = np.tensordot(features.astype(float), weights[:-1], 1) + weights[-1]
    return _rates(torch.from_numpy(scores)).numpy()


def log_chances(totals: np.ndarray, absent: np.ndarray) -> np.ndarray:
    """Return log P(value), … × concepts × values, from the rates summed over each text's clauses."""
    return np.log(_chances(torch.from_numpy(totals), absent).numpy() + TINY)


@torch.enable_grad()
def fit_weights(
    bags: Bags, labels: np.ndarray, shares: np.ndarray, kinds: np.ndarray, absent: np.ndarray
) -> np.ndarray:
    """Fit several models by penalised likelihood. Return (features + 1) × models × concepts × (1 + values).

    `shares` is texts × models: each text's weight in each. `kinds` is concepts × values, with -1 for no such
    value; values of one kind, such as "good" of food and of service, share a part of their weights.
    """
    (concepts, values), models = kinds.shape, shares.shape[1]
    x, kind = torch.tensor(bags.features, dtype=torch.float32), torch.tensor(kinds.clip(0))
    unsaid = (kinds < 0) | (np.arange(values) == absent[:, None])
    start = pad(x.new_tensor(NO_SUCH_VALUE * unsaid), (1, 0), value=-2)
    counts, sparsity = x.new_tensor(shares[:, :, None] * (labels >= 0)[:, None]), x.new_tensor(absent < 0)
    chosen = torch.tensor(labels.clip(0), dtype=torch.long)[:, None, :, None].expand(-1, models, -1, -1)
    own = x.new_zeros(x.shape[1], models, concepts, 1 + values, requires_grad=True)
    common = x.new_zeros(x.shape[1], models, int(kinds.max()) + 1, requires_grad=True)
    bias = x.new_zeros(models, concepts, 1 + values, requires_grad=True)
    optimizer = LBFGS([own, common, bias], max_iter=STEPS, history_size=8, line_search_fn="strong_wolfe")

    def weights() -> torch.Tensor:
        return torch.cat([own[..., :1], OWN * own[..., 1:] + common[:, :, kind]], dim=-1)

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        totals = bags.totals(_rates(torch.tensordot(x, weights(), 1) + bias + start))
        fit = (_chances(totals, absent).gather(-1, chosen)[..., 0] + MISLABELLED).log()
        prior = (own.square().sum() + common.square().sum() + bias.square().sum() / 25) / 2
        cost = prior - (counts * (fit - SPARSITY * sparsity * totals.sum(dim=-1))).sum()
        cost.backward()
        return cost

    optimizer.step(loss)
    return torch.cat([weights(), (bias + start)[None]]).detach().numpy()


def _rates(scores: torch.Tensor) -> torch.Tensor:
    return (softplus(scores[..., :1]) + TINY) * scores[..., 1:].softmax(dim=-1)


def _chances(totals: torch.Tensor, absent: np.ndarray) -> torch.Tensor:
    total = totals.sum(dim=-1, keepdim=True) + TINY
    silent = torch.from_numpy(np.arange(totals.shape[-1]) == absent[:, None])
    return -torch.expm1(-total) * totals / total + silent * torch.exp(-total)
