"""The figures of an audit of discovered concepts, for any kind of input."""

from typing import Any

import numpy as np

from whybox.checks.graded import graded_figures
from whybox.checks.image_figures import image_figures
from whybox.checks.removals import blank_figure, discounted_figures, removal_figures
from whybox.core.domain import Inputs
from whybox.maths.information import beyond_the_class
from whybox.protocols import Discoverer
from whybox.results import Flips

MOST_INPUTS = 1000
MOST_VALUES = 2**24  # of their pictures
MOST_BLANKED = 50
LEAST_FLIPS_A_CLASS = 20


def measure(explainer: Discoverer, X: Any) -> dict[str, float]:
    """Every figure that these inputs allow. One that they do not is left out."""
    record, inputs = explainer.record_, explainer._domain.open(X)
    size, domain = inputs.take(np.arange(1)).pixels.size, explainer._domain
    most = domain.sample if explainer._removable else MOST_INPUTS
    count = min(len(inputs), most, max(20, MOST_VALUES // max(size, 1)))
    inputs = inputs.take(np.linspace(0, len(inputs) - 1, count).astype(int))
    figures: dict[str, Any] = {
        f"{domain.noun}s": count,
        "concepts": len(explainer.concept_names_),
        "classes_answered": np.count_nonzero(record.class_counts),
        "repeatable": record.repeatable,
        "predictable": record.predictable,
        "consistency": record.consistency,
    }
    figures |= (removal_figures if explainer._removable else _flip_figures)(explainer, inputs)
    return {name: float(value) for name, value in figures.items() if value is not None and np.isfinite(value)}


def _flip_figures(explainer: Discoverer, inputs: Inputs) -> dict[str, Any]:
    flips = explainer.flips(inputs.source)
    before, after = flips.output.group(flips.before), flips.output.group(flips.after)
    figures: dict[str, Any] = {"beyond_the_class": beyond_the_class(flips.concepts.to_numpy(), before)}
    for column, name in enumerate(explainer.concept_names_):
        figures[f"changed[{name}]"] = (after[:, column] != before).mean()
    figures |= graded_figures(flips) if explainer._graded else _class_figures(flips, before, after)
    if flips.edits.size:
        figures |= image_figures(explainer, flips)
    removals = (flips.concepts.to_numpy() > 0) & (after != before[:, None])
    if flips.discounted is not None and removals.any():
        blank = explainer._blank(inputs.take(np.arange(min(len(inputs), MOST_BLANKED))).source)
        figures |= blank_figure(flips.output.group(blank), flips.output.groups) if blank is not None else {}
        figures |= discounted_figures(flips.discounted[removals])
    return figures


def _class_figures(flips: Flips, before: np.ndarray, after: np.ndarray) -> dict[str, float]:
    claimed = flips.claims >= 0
    figures = {
        "coverage": claimed.any(1).mean(),
        "without_reason": (after == before[:, None]).all(1).mean(),
        "agreement": (flips.expected == before).mean(),
        "majority": np.bincount(before).max() / len(before),
    }
    if claimed.any():
        old, new, targets = before[claimed.nonzero()[0]], after[claimed], flips.claims[claimed]
        figures["confirmed"] = (new == targets).mean()
        figures |= _in_worst_class("stuck", (new == old) & (targets != old), old, flips)
        figures |= _in_worst_class("unreached", new != targets, targets, flips)
    for column, name in enumerate(flips.concepts):
        if claimed[:, column].any():
            figures[f"confirmed[{name}]"] = (after == flips.claims)[claimed[:, column], column].mean()
    return figures


def _in_worst_class(name: str, failed: np.ndarray, classes: np.ndarray, flips: Flips) -> dict[str, float]:
    """The highest share of failed flips in a class that has enough of them."""
    counts = np.bincount(classes)
    shares = np.where(counts >= LEAST_FLIPS_A_CLASS, np.bincount(classes, failed) / counts.clip(1), -1)
    return {f"{name}[{flips.output.groups[shares.argmax()]}]": shares.max()} if shares.max() >= 0 else {}
