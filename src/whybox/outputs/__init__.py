"""What a model answers with: classes, labels that hold together, or a quantity."""

import numpy as np

from whybox.blackbox import BlackBox
from whybox.outputs.classes import Classes
from whybox.outputs.labels import IndependentLabels
from whybox.outputs.protocol import Output, Scale, unscaled
from whybox.outputs.quantity import Quantity

__all__ = ["OUTPUTS", "Classes", "Output", "Scale", "output_of", "unscaled"]

OUTPUTS: dict[str, type[Output]] = {
    each.answers_with: each for each in (Classes, IndependentLabels, Quantity)
}


def output_of(box: BlackBox, scores: np.ndarray) -> Output:
    """Decide the kind of answer, once, from what the model has said of itself and its scores in a fit."""
    return OUTPUTS[box.answers_with].of(box.classes_.tolist(), scores).deciding_at(box.threshold)
