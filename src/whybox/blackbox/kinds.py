"""Deciding what kind of answer a model gives: as stated, as declared, or else as its values show."""

import numpy as np

from whybox.blackbox.declaration import Declaration
from whybox.blackbox.outputs import KINDS, SETTLE, SLACK, Output, as_numbers
from whybox.errors import WhyboxError

SATURATED = 40  # the sigmoid of a larger logit is 1 in double precision


def kind_of(output: Output, stated: str | None, declared: Declaration, is_module: bool) -> str:
    """The kind that the user `stated` comes first, then the model's own word."""
    kind = stated or declared.kind
    if kind and KINDS[kind] == "labels":
        if stated == "multilabel-logits" or output.kind is None:
            return "multilabel-logits" if declared.kind in ("logits", "multilabel-logits") else kind
        return "multilabel-logits" if output.kind == "logits" else "multilabel"
    if stated or kind == "quantity":
        return str(kind)
    if kind == "labels" and output.values.ndim == 2 and np.isin(output.values, (0, 1)).all():
        return "multilabel"
    if declared.unclear:
        raise WhyboxError(f"{declared.unclear}: 'logits', 'probabilities' or a 'quantity'? {SETTLE}.")
    return output.kind or kind or _guessed(output.values, is_module)


def are_probabilities(values: np.ndarray) -> bool:
    if values.dtype.kind not in "biuf" or values.min() < -1e-6:
        return False
    return bool(values.max() <= 1 if values.ndim == 1 else np.abs(values.sum(1) - 1).max() <= SLACK)


def _guessed(values: np.ndarray, is_module: bool) -> str:
    """The one way to read `values`; an error if there are two."""
    if values.ndim == 1 and values.dtype.kind != "f":
        return "labels"
    values = as_numbers(values)
    if are_probabilities(values):
        return "probabilities"
    low, high = values.min(), values.max()
    span = f"from {low:.3g} to {high:.3g}"
    if values.ndim == 1:
        if (values == values.round()).all():
            raise WhyboxError(
                f"The model returned whole numbers {span}: 'labels', 'logits' or a 'quantity'? {SETTLE}."
            )
        if (low < 0 or is_module) and np.median(np.abs(values)) < SATURATED:
            return "logits"
        raise WhyboxError(
            f"The model returned one number a row, {span}: a 'quantity' in its own units, or 'logits'? "
            f"{SETTLE}, or divide the score so that it is a probability."
        )
    if low < 0 or (is_module and high > 1):
        return "logits"
    raise WhyboxError(
        f"The model returned rows of numbers {span} that do not sum to 1: 'multilabel' (labels that can hold "
        f"together), 'logits', or 'probabilities' that are still to be divided by their sum? {SETTLE}."
    )
