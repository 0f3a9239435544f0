"""A `ConceptSCM`'s arguments, checked once when a fit starts."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from whybox.errors import WhyboxError, check_count, unknown

MECHANISMS = ("discrete", "global", "local")
DEFAULT_ONLY = ("context", "n_bootstraps")
PUBLISHED_ONLY = ("independence", "concept_weight", "shared_layers", "concept_layers", "clamp", "local_score")
STORED = ("mechanism", "threshold", "immutable", "max_rows", "random_state", *DEFAULT_ONLY, *PUBLISHED_ONLY)


def listed(names: Any) -> list[Any]:
    """One name, several or none, as a list."""
    if names is None:
        return []
    names = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return [name.item() if isinstance(name, np.generic) else name for name in names]


def check_settings(settings: Any) -> None:
    if settings.mechanism not in MECHANISMS:
        raise unknown("mechanism", settings.mechanism, MECHANISMS)
    check_count("n_bootstraps", settings.n_bootstraps, 3, 1000)
    check_count("max_rows", settings.max_rows, 100)
    check_count("shared_layers", settings.shared_layers, 1, 16)
    check_count("concept_layers", settings.concept_layers, 1, 16)
    for name in ("independence", "concept_weight"):
        value = getattr(settings, name)
        if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
            raise WhyboxError(f"Expected {name} to be a number of at least 0, got {value!r}.")
    if not isinstance(settings.clamp, Real) or not 0 < float(settings.clamp) < 0.5:
        raise WhyboxError(f"Expected clamp to lie between 0 and 0.5, got {settings.clamp!r}.")
    if settings.mechanism == "discrete" and settings.independence:
        raise WhyboxError("independence= belongs to the published method. Add mechanism='global' or 'local'.")
    if settings.mechanism != "discrete" and (listed(settings.context) or settings.editor is not None):
        raise WhyboxError("The published method takes no context= and no editor=. Use the default mechanism.")
    if settings.encoder is not None and not callable(settings.encoder):
        raise WhyboxError(
            f"Expected encoder= to be a function from inputs to features, got {settings.encoder!r}."
        )


def check_threshold(threshold: Any, classes: int) -> float | None:
    if threshold is None:
        return None
    if not isinstance(threshold, Real) or not 0 < float(threshold) < 1:
        raise WhyboxError(f"Expected threshold to be a probability between 0 and 1, got {threshold!r}.")
    if classes != 2:
        raise WhyboxError(
            f"A threshold decides between two classes, and the model has {classes}. Leave it out."
        )
    return float(threshold)
