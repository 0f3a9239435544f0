"""Information flow from the switches to the model's answer (Tran et al., Eq. 5–7 and Algorithm 1)."""

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

MOST_PATTERNS = 32  # up to this many, the sum runs over every pattern, as published


def every_pattern(count: int) -> Tensor:
    """List all patterns of `count` switches: 2^count × count."""
    return ((torch.arange(2**count)[:, None] >> torch.arange(count)) & 1).float()


def patterns_for(logits: Tensor) -> Tensor:
    """Choose the patterns to sum over: all if they are few, else the commonest in the batch."""
    if 2 ** logits.shape[1] <= MOST_PATTERNS:
        return every_pattern(logits.shape[1]).to(logits.device)
    patterns, counts = (logits > 0).float().unique(dim=0, return_counts=True)
    return patterns[counts.argsort(descending=True, stable=True)[:MOST_PATTERNS]]


def pattern_shares(logits: Tensor, patterns: Tensor) -> Tensor:
    """p*(s) = mean over the batch of Π_i q(γ_i = s_i | x), normalised over the S given patterns."""
    log_q = logsigmoid(logits) @ patterns.T + logsigmoid(-logits) @ (1 - patterns).T
    return log_q.logsumexp(0).softmax(0)


def information_flow(shares: Tensor, answers: Tensor) -> Tensor:
    """I(γ; Y) = H(Y) − Σ_s p(s) H(Y | s), from p(s) and S × N_c × K answers on draws of the variants."""
    given = answers.mean(1)
    return _entropy(shares @ given) - shares @ _entropy(given)


def _entropy(probabilities: Tensor) -> Tensor:
    return -(probabilities * probabilities.clamp_min(1e-12).log()).sum(-1)
