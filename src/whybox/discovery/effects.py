"""The mean effect of each concept, from its flips."""

import numpy as np
import pandas as pd

from whybox.errors import unknown
from whybox.results import EFFECT_COLUMNS

Z_90 = 1.645
CLIP = 1e-4
SCALES = {
    "probability": lambda p: p,
    "log-odds": lambda p: np.log(p.clip(CLIP, 1 - CLIP) / (1 - p).clip(CLIP, 1 - CLIP)),
    "threshold": lambda p: np.eye(p.shape[-1])[p.argmax(-1)],
}


def check_scale(scale: str) -> None:
    if scale not in SCALES:
        raise unknown("scale", scale, SCALES)


def mean_effects(
    flips: dict[str, np.ndarray], names: list[str], classes: np.ndarray, scale: str, measured_on: str
) -> pd.DataFrame:
    """The mean of do(on) − do(off) per concept and class, with a 90% interval over the images."""
    before, after = SCALES[scale](flips["before"]), SCALES[scale](flips["after"])
    changes = (after - before[:, None]) * (1 - 2 * flips["switches"])[..., None]
    mean = changes.mean(0).ravel()
    margin = Z_90 * changes.std(0).ravel() / np.sqrt(max(len(changes) - 1, 1))
    concept, label = np.repeat(np.array(names, dtype=object), len(classes)), np.tile(classes, len(names))
    columns = [concept, 1, label, "total", mean, mean - margin, mean + margin, measured_on]
    return pd.DataFrame(dict(zip(EFFECT_COLUMNS, columns, strict=True)))
