"""The columns that no concept covers, and what the finding says if one of them matters most."""

from typing import Any

import numpy as np

from whybox.concepts.rules.constraints import FittedConstraints
from whybox.concepts.rules.outside import ColumnEffect, column_effects
from whybox.errors import as_list
from whybox.modalities.table import Rows
from whybox.outputs import Output
from whybox.outputs.numbers import listed
from whybox.reporting.effects import where
from whybox.results import BLACK_BOX, SURROGATE

MOST_LISTED = 10
WORTH_LISTING = 0.01  # of the largest effect


def uncovered(
    explainer: Any, X: Any, known: dict[str, Any], constraints: FittedConstraints, largest: float
) -> dict[str, Any]:
    """Their effects, and a sentence to stand first if one is larger than the concepts' `largest`.

    Without the model only the context can be measured, on the surrogate.
    """
    engine, fit = explainer._engine(X, **known, scored=False), explainer._fit
    rows, output, query = engine.query.inputs, engine.output, engine.query
    if not isinstance(rows, Rows):
        return {"uncovered": [], "first": []}
    context = [str(name) for name in as_list(getattr(explainer, "context", ()))]
    places = (fit.concepts.locate(rows, query.codes, k) for k in range(len(fit.vocabulary.names)))
    covered = {str(name) for place in places for name in place}
    outside = [name for name in map(str, rows.frame.columns) if name not in covered and engine.model]

    def predicted(edited: Rows) -> np.ndarray:
        at = np.zeros(0, dtype=int) if edited.at is None else edited.at
        return fit.engine(fit.query(edited, query.codes[at], None), None).before

    ask, on = (engine.model.ask, BLACK_BOX) if engine.model else (predicted, SURROGATE)
    found = column_effects(rows, ask, constraints, dict.fromkeys([*context, *outside]), output.shown)
    least = WORTH_LISTING * max([largest, *(abs(each.effect) for each in found)])
    found = [e for e in found if abs(e.effect) > least and output.change(e.effect) != "0"]
    found = found[:MOST_LISTED]
    lines = [
        each._asdict()
        | {"subject": output.subject(each.score), "context": each.column in context, "measured_on": on}
        for each in found
    ]
    larger = [each for each in found if abs(each.effect) > max(largest, each.margin)]
    return {"uncovered": lines, "first": [_sentence(larger, output, on)] if larger else []}


def _sentence(larger: list[ColumnEffect], output: Output, measured_on: str) -> str:
    top, names = larger[0], [each.column for each in larger[:4]]
    low, high = (output.change(abs(top.effect) + sign * top.margin, sign=False) for sign in (-1, 1))
    by = output.change(top.effect, sign=False) + f" ({low} to {high})" * (low != high)
    which = f"which {'is' if len(names) == 1 else 'are'} not among the concepts"
    return (
        f"The model relies most on {listed(names)}, {which}. With {top.column} {top.side} rather than "
        f"{top.other}, {output.subject(top.score)} is {by} {'higher' if top.effect > 0 else 'lower'}, "
        f"measured {where(measured_on)}."
    )
