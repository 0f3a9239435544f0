"""A look at a model's answers before a fit, in which wrong preprocessing shows at once."""

import numpy as np
import pandas as pd

from whybox.blackbox import BlackBox
from whybox.blackbox.reading import label_key
from whybox.data.images import Images
from whybox.errors import warn

CHECK = "Check --scale, --mean, --std, --layout and --resize against how the model was trained."


def preview(box: BlackBox, images: Images) -> str:
    """How many images the model puts in each class, and its accuracy if their folders name classes."""
    answers = box.preview(images).argmax(1)
    counts = pd.Series(answers).value_counts()
    shown = ", ".join(f"{box.classes_[at]}: {count:,}" for at, count in counts.head(20).sort_index().items())
    lines = [f"The model's classes for {len(images):,} images: {shown}{', …' * (len(counts) > 20)}."]
    if counts.iloc[0] >= 0.98 * len(images):
        warn(f"The model gives nearly every image the class {box.classes_[counts.index[0]]}. {CHECK}")
    if images.folder_labels is not None:
        lines.append(_accuracy(box.classes_, answers, images.folder_labels))
    return "\n".join(lines)


def _accuracy(classes: np.ndarray, answers: np.ndarray, folders: np.ndarray) -> str:
    positions = {label_key(name).casefold(): at for at, name in enumerate(classes.tolist())}
    names = sorted({label_key(name) for name in folders.tolist()})
    truth = np.array([positions.get(label_key(name).casefold(), -1) for name in folders.tolist()])
    if (truth < 0).any():
        return (
            f"The images' labels ({', '.join(names[:12])}) are not all among the model's classes, so its "
            "accuracy is unknown. If they are classes, give --classes in the model's order."
        )
    accuracy, guess = (answers == truth).mean(), np.bincount(truth).max() / len(truth)
    if accuracy < guess + 0.25 * (1 - guess):
        warn(f"The model does little better than always giving the commonest class ({guess:.0%}). {CHECK}")
    return f"Its accuracy against the images' labels is {accuracy:.1%}."
