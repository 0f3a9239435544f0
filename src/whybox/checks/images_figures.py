"""The figures of an audit of discovered concepts."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
import torch
from torch.nn.functional import interpolate

from whybox.data.images import ImageFormat, as_images
from whybox.metrics import images as metrics
from whybox.protocols import ImageExplainer
from whybox.results import FitRecord, Flips, Ignored

MOST_IMAGES = 1000
MOST_VALUES = 2**24
LEAST_FLIPS = 5
LEAST_FLIPS_A_CLASS = 20


@runtime_checkable
class Discoverer(ImageExplainer, Protocol):
    format_: ImageFormat
    record_: FitRecord
    ignored_: list[Ignored]

    def answer_pixels(self, pixels: np.ndarray) -> np.ndarray: ...


def measure(explainer: Discoverer, X: Any) -> dict[str, float]:
    """Every figure that these images allow. One that they do not is left out."""
    record, images = explainer.record_, as_images(X, explainer.format_)
    count = min(len(images), MOST_IMAGES, max(20, MOST_VALUES // int(np.prod(images.format.shape))))
    flips = explainer.flips(images[np.linspace(0, len(images) - 1, count).astype(int)])
    answers, after = flips.before.argmax(1), flips.after.argmax(2)
    figures = {
        "images": count,
        "concepts": len(explainer.concept_names_),
        "classes_answered": np.count_nonzero(record.class_counts),
        "repeatable": record.repeatable,
        "predictable": record.predictable,
        "consistency": record.consistency,
        "coverage": (flips.claims >= 0).any(1).mean(),
        "without_reason": (after == answers[:, None]).all(1).mean(),
        "agreement": (flips.expected == answers).mean(),
        "majority": np.bincount(answers).max() / count,
    }
    if explainer.concept_names_:
        judge = _Judge(flips, record, explainer.ignored_)
        figures |= _claimed_figures(explainer, flips, judge) | _reconstruction_figures(flips)
        figures["witness_on_real"] = (judge.votes(judge.images) == answers).mean()
        for column, name in enumerate(explainer.concept_names_):
            figures |= {
                f"{key}[{name}]": value for key, value in _concept_figures(flips, judge, column).items()
            }
    return {name: float(value) for name, value in figures.items() if value is not None and np.isfinite(value)}


class _Judge:
    """The flips at the size of the fit's witnesses, and what those say of them."""

    def __init__(self, flips: Flips, record: FitRecord, ignored: list[Ignored]) -> None:
        self.witnesses, self.labels = record.witnesses.astype(np.float32) / 255, record.witness_labels
        self.images = self._resized(flips.images)
        self.edits = np.stack([self._resized(each) for each in flips.edits.swapaxes(0, 1)], 1)
        self.heeded = np.ones((1, 1, *self.witnesses.shape[2:]), np.float32)
        for trait in ignored:
            self.heeded *= 1 - self._resized(trait.region[None, None].astype(np.float32))

    def _resized(self, pixels: np.ndarray) -> np.ndarray:
        return interpolate(
            torch.tensor(pixels), self.witnesses.shape[2:], mode="bilinear", antialias=True
        ).numpy()

    def votes(self, pixels: np.ndarray) -> np.ndarray:
        return metrics.witness_votes(pixels, self.witnesses, self.labels)

    def figures(self, rows: np.ndarray, columns: np.ndarray | int, targets: np.ndarray) -> dict[str, Any]:
        images, edits = self.images[rows], self.edits[rows, columns]
        sizes = metrics.relative_size(images, edits, targets, self.witnesses, self.labels)
        size = np.nanmedian(sizes) if np.isfinite(sizes).any() else None
        return {"witness": (self.votes(edits) == targets).mean(), "size": size}


def _claimed_figures(explainer: Discoverer, flips: Flips, judge: _Judge) -> dict[str, Any]:
    rows, columns = np.nonzero(flips.claims >= 0)
    if len(rows) == 0:
        return {}
    targets, images, edits = flips.claims[rows, columns], flips.images[rows], flips.edits[rows, columns]
    figures = judge.figures(rows, columns, targets)
    before, after = flips.before[rows].argmax(1), flips.after[rows, columns].argmax(1)
    figures["confirmed"] = (after == targets).mean()
    figures |= _in_worst_class("stuck", (after == before) & (targets != before), before, flips)
    figures |= _in_worst_class("unreached", after != targets, targets, flips)
    if images.shape[1] == 1 and (images != edits).any():
        figures["one_way"] = np.nanmean(metrics.one_way(images, edits))
    controls, elsewhere = metrics.misplaced(images, edits)
    if elsewhere.sum() >= LEAST_FLIPS:
        figures["control"] = (
            explainer.answer_pixels(controls[elsewhere]).argmax(1) == targets[elsewhere]
        ).mean()
    return figures


def _in_worst_class(name: str, failed: np.ndarray, classes: np.ndarray, flips: Flips) -> dict[str, float]:
    """The highest share of failed flips in a class that has enough of them."""
    counts = np.bincount(classes)
    shares = np.where(counts >= LEAST_FLIPS_A_CLASS, np.bincount(classes, failed) / counts.clip(1), -1)
    return {f"{name}[{flips.classes[shares.argmax()]}]": shares.max()} if shares.max() >= 0 else {}


def _reconstruction_figures(flips: Flips) -> dict[str, Any]:
    before, after = flips.decoded_before.argmax(1), flips.decoded_after.argmax(2)
    shares = metrics.transition_shares(flips.concepts.to_numpy(), before, after, len(flips.classes))
    variance = flips.images.var(0).mean()
    explained = 1 - np.square(flips.decoded - flips.images).mean() / variance if variance else None
    return {"tte": metrics.total_transition_effect(shares), "reconstructed": explained}


def _concept_figures(flips: Flips, judge: _Judge, column: int) -> dict[str, Any]:
    """Apart from `confirmed`, these are taken on the flips that changed the answer, claimed or not."""
    after, claims = flips.after[:, column].argmax(1), flips.claims[:, column]
    rows = np.flatnonzero(after != flips.before.argmax(1))
    figures: dict[str, Any] = {"changed": len(rows) / len(after)}
    if (claims >= 0).any():
        figures["confirmed"] = (after == claims)[claims >= 0].mean()
    on = flips.concepts.iloc[:, column].to_numpy() == 1
    if len(rows) >= LEAST_FLIPS:
        figures |= judge.figures(rows, column, after[rows])
        votes = metrics.witness_votes(
            judge.edits[rows, column] * judge.heeded, judge.witnesses * judge.heeded, judge.labels
        )
        figures["witness_where_used"] = (votes == after[rows]).mean()
        figures["reproduced"] = metrics.reproduced(judge.images, judge.edits[:, column], on)[rows].mean()
        change = judge.edits[rows, column] - judge.images[rows]
        figures["even"] = np.square(change.mean((2, 3))).mean() / max(np.square(change).mean(), 1e-12)
    return figures
