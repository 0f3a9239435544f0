"""Single images for the report: typical ones, and ones on which the explanation fails."""

from typing import Any

import numpy as np

from whybox.domains.image.images import Images
from whybox.outputs import Output
from whybox.outputs.numbers import percent
from whybox.plots.pictures import difference, rgb
from whybox.reporting.choosing import CASES, FAILURES, in_turn
from whybox.reporting.embedding import Thumbnails
from whybox.results import Flips

DISCOUNTS = {"blank": "as if blank", "control": "the control does it too"}


def answer(output: Output, scores: np.ndarray) -> dict[str, Any]:
    group = int(output.group(scores))
    chance = round(float(output.chances(scores)[group]), 4)
    return {"class": output.groups[group], "probability": chance, "caption": output.caption(scores)}


def discounted(flips: Flips, row: int, at: int) -> str:
    return "" if flips.discounted is None else DISCOUNTS.get(flips.discounted[row, at], "")


def image_cases(finder: Any, images: Images, flips: Flips, thumb: Thumbnails) -> dict[str, Any]:
    decided, after = flips.output.group(flips.before), flips.output.group(flips.after)
    broken = ((flips.claims >= 0) & (after != flips.claims)).any(1)
    counts = True if flips.discounted is None else flips.discounted == ""
    silent = ~((after != decided[:, None]) & counts).any(1)
    rows = in_turn(np.flatnonzero(~broken & ~silent), decided, CASES - FAILURES)
    rows += in_turn(np.flatnonzero(broken | silent), decided, FAILURES)
    cases = []
    for row, explanation in zip(rows, finder.explain(images[np.array(rows)]), strict=True):
        failure = "an edit did not give the expected class" if broken[row] else None
        cases.append(
            {
                "row": explanation.row,
                "decision": flips.output.groups[decided[row]],
                "verdict": flips.output.verdict(flips.before[row]) or flips.output.caption(flips.before[row]),
                "failure": "no edit gives a reason" if silent[row] else failure,
                "sentence": explanation.sentence,
                "image": thumb(rgb(flips.images[row])),
                "before": answer(flips.output, flips.before[row]),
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
        "after": answer(flips.output, flips.after[row, at]),
        "expected": flips.output.groups[claim] if claim >= 0 else None,
        "discounted": discounted(flips, row, at),
    }
