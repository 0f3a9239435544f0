"""The columns that no concept covers, and what the finding says if one of them matters most."""

from typing import Any

import numpy as np

from whybox.concepts.rules.constraints import FittedConstraints
from whybox.concepts.rules.outside import ColumnEffect, column_effects
from whybox.errors import as_list
from whybox.modalities.table import Rows
from whybox.outputs import Output
from whybox.outputs.numbers import listed, signed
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

    ask, where = (engine.model.ask, BLACK_BOX) if engine.model else (predicted, SURROGATE)
    found = column_effects(rows, ask, constraints, dict.fromkeys([*context, *outside]), output.shown)
    least = WORTH_LISTING * max([largest, *(abs(each.effect) for each in found)])
    found = [e for e in found if abs(e.effect) > least and signed(e.effect, output.decimals) != "0"]
    found = found[:MOST_LISTED]
    lines = [
        each._asdict()
        | {"subject": output.subject(each.score), "context": each.column in context, "measured_on": where}
        for each in found
    ]
    larger = [each for each in found if abs(each.effect) > max(largest, each.margin)]
    return {"uncovered": lines, "first": [_sentence(larger, context, output, where)] if larger else []}


def _sentence(larger: list[ColumnEffect], context: list[str], output: Output, where: str) -> str:
    top, size = larger[0], abs(larger[0].effect)
    low, high = (output.number(size + sign * top.margin) for sign in (-1, 1))
    role, verb = (
        "is context" if top.column in context else "no concept covers",
        ("lowers", "raises")[top.effect > 0],
    )
    by = output.number(size) + f" ({low} to {high})" * (low != high)
    more = [f"{each.column} ({signed(each.effect, output.decimals)})" for each in larger[1:4]]
    return (
        f"The model relies more on {top.column}, which {role}, than on any concept: {top.side} rather than "
        f"{top.other}, it {verb} {output.subject(top.score)} by {by}, on the {where}."
    ) + (f" It also relies more on {listed(more)}." if more else "")
