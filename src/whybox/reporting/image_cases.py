"""Single images for the report: typical ones, and ones on which the explanation fails."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.data.images import Images
from whybox.plots.pictures import difference, rgb
from whybox.reporting.embedding import Thumbnails
from whybox.reporting.words import percent
from whybox.results import Flips

CASES = 18
FAILURES = 6


def answer(classes: np.ndarray, probabilities: Any) -> dict[str, Any]:
    top = int(np.argmax(probabilities))
    return {"class": classes[top], "probability": round(float(probabilities[top]), 4)}


def in_turn(rows: np.ndarray, groups: np.ndarray, count: int) -> list[int]:
    """The first of each group, then the second of each, and so on."""
    turns = pd.Series(rows).groupby(groups[rows]).cumcount().to_numpy()
    return sorted(rows[np.argsort(turns, kind="stable")][:count].tolist(), key=groups.__getitem__)


def image_cases(finder: Any, images: Images, flips: Flips, thumb: Thumbnails) -> dict[str, Any]:
    decided, after = flips.before.argmax(1), flips.after.argmax(2)
    broken = ((flips.claims >= 0) & (after != flips.claims)).any(1)
    silent = (after == decided[:, None]).all(1)
    rows = in_turn(np.flatnonzero(~broken & ~silent), decided, CASES - FAILURES)
    rows += in_turn(np.flatnonzero(broken | silent), decided, FAILURES)
    cases = []
    for row, explanation in zip(rows, finder.explain(images[np.array(rows)]), strict=True):
        failure = "an edit did not give the expected class" if broken[row] else None
        cases.append(
            {
                "row": explanation.row,
                "decision": explanation.decision,
                "failure": "no edit changes the answer" if silent[row] else failure,
                "sentence": explanation.sentence,
                "image": thumb(rgb(flips.images[row])),
                "before": answer(flips.classes, flips.before[row]),
                "what_ifs": [_what_if(flips, row, at, thumb) for at in range(flips.concepts.shape[1])],
            }
        )
    return {
        "cases": cases,
        "shortfall": f"It falls short on {percent((broken | silent).mean())} of the images.",
    }


def _what_if(flips: Flips, row: int, at: int, thumb: Thumbnails) -> dict[str, Any]:
    claim = flips.claims[row, at]
    return {
        "concept": flips.concepts.columns[at],
        "present": bool(flips.concepts.iloc[row, at]),
        "edit": thumb(rgb(flips.edits[row, at])),
        "difference": thumb(difference(flips.edits[row, at] - flips.images[row])),
        "after": answer(flips.classes, flips.after[row, at]),
        "expected": flips.classes[claim] if claim >= 0 else None,
    }
