"""Penalties, one per image, on two batches N × C × H × W: with a switch off, and with it on."""

from collections.abc import Callable

from torch import Tensor

Regularizer = Callable[[Tensor, Tensor], Tensor]


def compact(off: Tensor, on: Tensor) -> Tensor:
    """‖on − off‖₁ / P (Tran et al., Eq. 9): a concept changes little."""
    return (on - off).abs().mean((1, 2, 3))


def directional(off: Tensor, on: Tensor) -> Tensor:
    """Σ max(off − on, 0) / P (Eq. 10): turning a concept on only adds ink."""
    return (off - on).relu().mean((1, 2, 3))


def rough(off: Tensor, on: Tensor) -> Tensor:
    """The total variation of on − off, over P. It is low for a change that is smooth and in one piece."""
    change = on - off
    return change.diff(dim=2).abs().mean((1, 2, 3)) + change.diff(dim=3).abs().mean((1, 2, 3))
