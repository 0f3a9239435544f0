"""Rank concepts by the model's mistakes that their removal mends."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.engine import controls
from whybox.engine.engine import Engine
from whybox.errors import WhyboxError
from whybox.explainer.alignment import per_row
from whybox.outputs.protocol import position_in


def mistakes(engine: Engine, y: Any, names: list[str], descriptions: list[str]) -> pd.DataFrame:
    controls.placed(engine)
    given, group = per_row(y, engine.query.inputs.source, "y"), engine.output.group
    codes = engine.query.codes * engine.concepts.controlled
    if given.shape[1] != 1 or not engine.output.exclusive:
        raise WhyboxError(
            "Expected y to hold one true class for each input, of a model that gives one class."
        )
    members, labels = pd.factorize(given.iloc[:, 0])
    truth = np.array([position_in("class", each, engine.output.names) for each in labels], int)[members]
    row, concept = np.nonzero(codes)
    removed, wrong = np.eye(len(names), dtype=bool)[concept], (group(engine.before) != truth)[row]
    right, by_control = group(controls.without(engine, row, removed)) == truth[row], np.zeros_like(wrong)
    by_control[wrong] = (
        group(controls.control_answers(engine, row[wrong], removed[wrong])) == truth[row[wrong]]
    )
    marks = {"mistakes": wrong, "mended": wrong & right, "control": by_control, "broken": ~wrong & ~right}
    counts = {name: np.bincount(concept[each], minlength=len(names)) for name, each in marks.items()}
    frame = pd.DataFrame({"concept": names, "description": descriptions, **counts})
    order = np.lexsort([counts["broken"], counts["control"] - counts["mended"]])
    return frame.iloc[order].reset_index(drop=True).assign(measured_on=engine.measured_on(True))
