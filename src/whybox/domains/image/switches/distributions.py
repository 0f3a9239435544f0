"""The latent distributions of Tran et al. (2022), section 4.1."""

import math

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from whybox.randomness import current_generator


def fold(normal: Tensor, shift: float) -> Tensor:
    """|z| + δ: a draw of the δ-shifted folded normal, from a draw z of the normal."""
    return normal.abs() + shift


def relaxed_bernoulli(logits: Tensor, temperature: float) -> Tensor:
    """σ((logits + logistic noise) / temperature), after Maddison et al. (2017)."""
    return torch.sigmoid(
        (logits + torch.rand(logits.shape, generator=current_generator()).to(logits).logit(1e-6))
        / temperature
    )


def temperature(step: int) -> float:
    """From 0.4 down to 0.1, at the rate 1e-4 (Appendix A.5)."""
    return max(0.1, 0.4 * math.exp(-1e-4 * step))


def normal_kl(mean: Tensor, log_variance: Tensor) -> Tensor:
    """KL(N(mean, variance) ‖ N(0, 1)) per element. It stands in for the folded normals' (Appendix A.3.2)."""
    return 0.5 * (mean.square() + log_variance.exp() - log_variance - 1)


def bernoulli_kl(logits: Tensor) -> Tensor:
    """KL(Bern(σ(logits)) ‖ Bern(½)) per element."""
    on = torch.sigmoid(logits)
    return on * logsigmoid(logits) + (1 - on) * logsigmoid(-logits) + math.log(2)
