"""What kind of answer a model gives: as stated, as declared, or as its values leave no doubt."""

from typing import Any

import numpy as np
from scipy.special import logsumexp

from whybox.blackbox.declaration import Declaration
from whybox.blackbox.outputs import KINDS, SETTLE, SLACK, Output, as_numbers
from whybox.errors import WhyboxError


def kind_of(output: Output, stated: str | None, declared: Declaration, classes: list[Any] | None) -> str:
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
    return output.kind or kind or _evident(output.values, bool(classes or declared.classes), declared.network)


def are_probabilities(values: np.ndarray) -> bool:
    if values.dtype.kind not in "biuf" or values.min() < -1e-6:
        return False
    return bool(values.max() <= 1 if values.ndim == 1 else np.abs(values.sum(1) - 1).max() <= SLACK)


def _evident(values: np.ndarray, exclusive: bool, network: bool) -> str:
    """The one way to read `values`, or an error. Named classes say that they are `exclusive`."""
    if values.ndim == 1 and values.dtype.kind != "f":
        return "labels"
    values = as_numbers(values)
    if are_probabilities(values):
        return "probabilities"
    if values.ndim == 2 and np.abs(logsumexp(values, axis=1)).max() <= SLACK:  # logarithms of probabilities
        return "logits"
    low, high = values.min(), values.max()
    whole = values.ndim == 1 and (values == values.round()).all()
    # A function's positive scores may as well be points, votes or percentages.
    if exclusive and not whole and (low < 0 or (network and high > 1)):
        return "logits"
    got, kinds = "one number a row", "a 'quantity' in its own units, 'logits', or 'labels'"
    if values.ndim == 2:
        got = "rows of numbers that do not sum to 1"
        kinds = (
            "'logits' of classes that exclude each other, 'multilabel' or 'multilabel-logits' of labels that "
            "can hold together, or 'probabilities' that are still to be divided by their sum"
        )
    raise WhyboxError(f"The model returned {got}, from {low:.3g} to {high:.3g}. Are they {kinds}? {SETTLE}.")
