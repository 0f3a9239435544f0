"""What a report's cases say to a person: what drives each, and for an adverse one its reasons and advice."""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from whybox.errors import WhyboxError
from whybox.explainer.reasons import drivers, principal_reasons
from whybox.explainer.subsets import subset
from whybox.outputs.numbers import MOST_LISTED
from whybox.reporting.sample import Sample
from whybox.results.reasons import decisions
from whybox.results.recourse import MOST_OPTIONS

ADVERSE = re.compile(r"(?i)(bad|declin|deni|deny|refus|reject|default|fraud|churn)[a-z]*|high.?risk")


def summarise(sample: Sample, rows: np.ndarray) -> dict[int, dict[str, Any]]:
    """By the row's position. Unless `against` is given, it is for concepts that live in a table's cells."""
    fit, engine, found = sample.explainer._fit, sample.engine, dict[int, dict[str, Any]]()
    has_cells = bool(fit.baseline and any(fit.baseline.usual.cohorts))
    if engine.query.scores is None or not (has_cells or sample.against is not None):
        return found
    if has_cells:
        view = drivers(fit, engine, np.sort(rows))
        found = {row: {"drivers": view.lines(row)[1:], "toward": view.heading(row)} for row in view.found}
    for position in _adverse(sample):
        adverse = np.sort(rows[sample.output.holds(engine.before[rows], position)])
        if not len(adverse):
            continue
        reasons = principal_reasons(fit, engine, adverse, position, MOST_LISTED)
        for row, advice in zip(adverse.tolist(), _advice(sample, adverse, position), strict=True):
            own = {"against": str(decisions(sample.output)[position]), "advice": advice}
            found[row] = (
                found.get(row, {}) | own | {"reasons": reasons.worded(row), "rest": reasons.rest(row)}
            )
    return found


def _adverse(sample: Sample) -> list[int]:
    """The decision that was given, or whose name says so. Of two that have other names, either may be it."""
    if sample.against is not None:
        return [sample.output.position(sample.against)]
    names = [*map(str, decisions(sample.output))]
    is_pair = len(names) == 2 and sample.output.verdict(sample.engine.before[0])
    return [at for at, name in enumerate(names) if ADVERSE.fullmatch(name)] or [0, 1] * bool(is_pair)


def _advice(sample: Sample, rows: np.ndarray, position: int) -> list[list[str]]:
    """Each row's options, where there is one other decision to reach."""
    output, explainer = sample.output, sample.explainer
    if len(names := decisions(output)) == 2 and (output.exclusive or output.decimals is not None):
        with suppress(WhyboxError):  # no column is free, or the model is not at hand
            X, known = subset(explainer, sample.X, sample.known, rows)
            found = explainer.recourse(X, names[1 - position], MOST_OPTIONS, **known)
            return [found.ways(at) for at in range(len(rows))]
    return [[] for _ in rows]
