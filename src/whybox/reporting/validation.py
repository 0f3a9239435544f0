"""The sections on why the model errs, and on what changed between two samples."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.errors import WhyboxError
from whybox.explainer.alignment import aligned
from whybox.explainer.subsets import sampled, subset
from whybox.maths.magnitudes import FEWEST_NAMED
from whybox.outputs.numbers import percent
from whybox.reporting.groups import SAMPLES
from whybox.reporting.limits import MOST_ITEMS
from whybox.results.sentences import labelled

SHOWN = ("concept", "blamed", "underused", "sentence", "mistakes", "mended", "control", "broken")


def mistakes(explainer: Any, X: Any, known: dict[str, Any], rows: bool) -> dict[str, Any]:
    """Inputs that have no outcome are left out. Without `rows`, so is a mean over a few inputs."""
    X, known = sampled(explainer, X, known, SAMPLES * explainer._domain.sample)
    if isinstance(y := known["y"], pd.Series) and (given := aligned(y, X, "y").notna()).any() > given.all():
        X, known = subset(explainer, X, known, np.flatnonzero(given))
    frame = explainer.mistakes(X, **known)
    shown = frame[frame["inputs"] >= (1 if rows else FEWEST_NAMED)].head(MOST_ITEMS)
    lines = [
        {key: each.get(key) for key in SHOWN}
        | {"name": labelled(each["concept"], frame.attrs["descriptions"])}
        | {"cost": percent(each["cost"] / (frame.attrs["loss"] or 1))}
        for each in shown.to_dict("records")
    ]
    is_said = rows or (frame["inputs"] >= FEWEST_NAMED)[frame["blamed"] | frame["underused"]].all()
    return {
        "concepts": lines,
        "slices": frame.attrs["slices"],
        "sentences": frame.attrs["finding"] * int(is_said),
    }


def shift(frame: Any, rows: bool) -> dict[str, Any]:
    if "unseen" not in getattr(frame, "attrs", ()):
        raise WhyboxError(f"Expected shift= to be a result of explainer.shift, got {type(frame)}.")
    own = frame[frame["class"] == frame.attrs["class"]].rename(columns={"change": "effect"})
    lines = own.drop(columns=["value", "class"]).to_dict("records")
    return {
        "finding": " ".join(frame.attrs["finding"]),
        "subject": frame.attrs["subject"],
        "concepts": [*lines[:-1][:MOST_ITEMS], lines[-1]],
        "more": len(lines) > MOST_ITEMS + 1,
        "unseen": [each for each, count in frame.attrs["unseen"].items() if rows or count >= FEWEST_NAMED],
    }
