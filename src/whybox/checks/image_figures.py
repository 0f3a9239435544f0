"""Figures that only images have: do the edits look real, and are they small and in the right place?"""

from typing import Any

import numpy as np
import torch
from torch.nn.functional import interpolate

from whybox.domains.image import metrics
from whybox.protocols import Discoverer
from whybox.results import FitRecord, Flips, Ignored

LEAST_FLIPS = 5


def image_figures(explainer: Discoverer, flips: Flips) -> dict[str, Any]:
    judge = _Judge(flips, explainer.record_, explainer.ignored_)
    figures = _claimed_figures(explainer, flips, judge) | _reconstruction_figures(flips)
    figures["witness_on_real"] = (judge.votes(judge.images) == flips.output.group(flips.before)).mean()
    for column, name in enumerate(explainer.concept_names_):
        figures |= {f"{key}[{name}]": value for key, value in _concept_figures(flips, judge, column).items()}
    return figures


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
    if images.shape[1] == 1 and (images != edits).any():
        figures["one_way"] = np.nanmean(metrics.one_way(images, edits))
    controls, elsewhere = metrics.control_edit(images, edits)
    if elsewhere.sum() >= LEAST_FLIPS:
        figures["control"] = (
            flips.output.group(explainer.answer_pixels(controls[elsewhere])) == targets[elsewhere]
        ).mean()
    return figures


def _reconstruction_figures(flips: Flips) -> dict[str, Any]:
    before, after = flips.output.group(flips.decoded_before), flips.output.group(flips.decoded_after)
    shares = metrics.transition_shares(flips.concepts.to_numpy(), before, after, len(flips.output.groups))
    variance = flips.images.var(0).mean()
    explained = 1 - np.square(flips.decoded - flips.images).mean() / variance if variance else None
    return {"tte": metrics.total_transition_effect(shares), "reconstructed": explained}


def _concept_figures(flips: Flips, judge: _Judge, column: int) -> dict[str, Any]:
    """These are taken on the flips that changed the answer, claimed or not."""
    after, figures = flips.output.group(flips.after[:, column]), dict[str, Any]()
    rows = np.flatnonzero(after != flips.output.group(flips.before))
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
