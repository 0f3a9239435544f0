"""Gumbel-max counterfactuals: P(new value | old value) when probabilities change and the noise stays."""

import numpy as np


def transition(p: np.ndarray, q: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Return P(c′ | c = seen), where c = argmax(log p + G) and c′ = argmax(log q + G) share Gumbel noise G.

    Oberst and Sontag (2019) sample this; here it is exact. With two values it is the monotone model
    c = [U < p]. `p`, `q` and the result are rows × fits × values; `seen` has one value a row.

    Think of a race: given c = i at time T ~ Exp(1), value j finishes under q at r_j·T + Exp(q_j), where
    r = p / q, and i at r_i·T exactly. So nobody has finished by r·T with chance
    S(r) = 1 / (1 + Σ q_j (r − r_j)₊),
    and between two neighbouring ratios the values that have started share the drop in S in proportion to q.
    """
    p, q = np.maximum(p, 1e-12), np.maximum(q, 1e-12)
    rows = np.arange(len(seen))
    if p.shape[-1] == 2:
        stays = np.minimum(q[rows, :, seen] / p[rows, :, seen], 1)
        second = np.where(seen[:, None] == 1, stays, 1 - stays)
        return np.stack([1 - second, second], axis=-1)
    ratio = p / q
    ratio = np.minimum(ratio, ratio[rows, :, seen][..., None])
    order = np.argsort(ratio, axis=-1, kind="stable")
    ratio, rate = np.take_along_axis(ratio, order, -1), np.take_along_axis(q, order, -1)
    running = rate.cumsum(axis=-1)
    hazard = (running[..., :-1] * np.diff(ratio, axis=-1)).cumsum(axis=-1)
    survival = 1 / (1 + np.concatenate([np.zeros_like(ratio[..., :1]), hazard], axis=-1))
    drops = -np.diff(survival, axis=-1, append=survival[..., -1:]) / running
    result = np.empty_like(p)
    np.put_along_axis(result, order, rate * drops[..., ::-1].cumsum(axis=-1)[..., ::-1], -1)
    result[rows, :, seen] = survival[..., -1]
    return result


def draw(probabilities: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Draw a value for each row by inverting its cumulative distribution at the uniform `noise`."""
    return (probabilities[:, :-1].cumsum(axis=1) <= noise[:, None]).sum(axis=1)


def same_rank(p: np.ndarray, q: np.ndarray, seen: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Match quantiles: return the ordered value that ranks under `q` as `seen` does under `p`."""
    rows = np.arange(len(seen))
    return draw(q, p.cumsum(axis=1)[rows, seen] - (1 - noise) * p[rows, seen])
