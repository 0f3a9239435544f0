"""Before a fit on inputs from files: a look at the model's answers, in which wrong preprocessing shows."""

import numpy as np
import pandas as pd

from whybox.blackbox import BlackBox
from whybox.core.domain import Inputs
from whybox.errors import warn
from whybox.maths.scores import unanswered
from whybox.outputs import output_of
from whybox.workflows.input_files import class_positions

CHECK = "Check --scale, --mean, --std, --layout and --resize against how the model was trained."


def preview(box: BlackBox, inputs: Inputs, labels: np.ndarray | None, noun: str) -> str:
    """Say how many inputs the model puts in each class, and its accuracy if the `labels` name classes."""
    scores, advice = inputs.put_to(box), CHECK if inputs.take(np.arange(1)).pixels.size else ""
    if not (answered := ~unanswered(scores)).any():
        return "The model gave no answer."
    scores, labels = scores[answered], None if labels is None else np.asarray(labels)[answered]
    if box.answers_with != "classes":
        ranges = zip(box.classes_[:20], scores.min(0), scores.max(0), strict=False)
        shown = ", ".join(f"{name} from {low:.4g} to {high:.4g}" for name, low, high in ranges)
        return f"The model's answers for {len(scores):,} {noun}s: {shown}."
    answers = output_of(box, scores).group(scores)
    counts = pd.Series(answers).value_counts()
    shown = ", ".join(f"{box.classes_[at]}: {count:,}" for at, count in counts.head(20).sort_index().items())
    said = f"The model's classes for {len(scores):,} {noun}s: {shown}{', …' * (len(counts) > 20)}."
    if counts.iloc[0] >= 0.98 * len(scores):
        warn(f"The model gives nearly every {noun} the class {box.classes_[counts.index[0]]}. {advice}")
    if labels is None:
        return said
    if (truth := class_positions(labels, box.classes_)).min() < 0:
        return (
            f"{said}\nThe {noun}s' labels ({', '.join(np.unique(labels)[:12].astype(str))}) are not all "
            "among the model's classes, so its accuracy is unknown. If they are classes, give --classes in "
            "the model's order."
        )
    accuracy, guess = (answers == truth).mean(), np.bincount(truth).max() / len(truth)
    if accuracy < guess + 0.25 * (1 - guess):
        warn(f"The model does little better than always giving the commonest class ({guess:.0%}). {advice}")
    return f"{said}\nIts accuracy against the {noun}s' labels is {accuracy:.1%}."
