"""The columns and clauses that no concept covers, and what the finding says if one of them matters most."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.core.fields import Whole
from whybox.domains.table import Rows
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.identifiers import is_identifier
from whybox.domains.table.places import own_columns
from whybox.domains.table.prose import holds_words, prose_columns
from whybox.domains.table.rules.outside import ColumnEffect, column_effects
from whybox.domains.table.text_column import InColumn, TextColumn
from whybox.domains.text import Texts
from whybox.engine.engine import Engine
from whybox.errors import as_list
from whybox.outputs import Output
from whybox.outputs.numbers import listed
from whybox.reporting.effects import where, with_interval
from whybox.reporting.uncovered_text import clause_effects, text_column_effect
from whybox.results import BLACK_BOX, SURROGATE

MOST_LISTED = 10
WORTH_LISTING = 0.01  # of the largest effect


def uncovered(
    explainer: Any, X: Any, known: dict[str, Any], constraints: FittedConstraints, largest: float
) -> dict[str, Any]:
    """Their effects, and a sentence to stand first if one is larger than the concepts' `largest`.

    Without the model only the context can be measured, on the surrogate.
    """
    engine = explainer._engine(X, **known, scored=False)
    inputs, output, context = engine.query.inputs, engine.output, as_list(getattr(explainer, "context", ()))
    if not isinstance(inputs, Rows | Texts):
        return {"uncovered": [], "first": [], "quotations": []}
    places = [
        engine.concepts.locate(inputs, engine.query.codes, k) for k in range(len(engine.concepts.sizes))
    ]
    clauses, context = _clauses(engine, places) if engine.model else [], [str(name) for name in context]
    found = _columns(explainer._fit, engine, places, context, constraints) if isinstance(inputs, Rows) else []
    found = sorted(found + clauses, key=lambda each: -abs(each.effect))
    least = WORTH_LISTING * max([largest, *(abs(each.effect) for each in found)])
    found = [e for e in found if abs(e.effect) > least and output.change(e.effect) != "0"][:MOST_LISTED]
    on = BLACK_BOX if engine.model else SURROGATE
    lines = [
        each._asdict()
        | {"subject": output.subject(each.score), "measured_on": on}
        | {"context": each.column in context, "clause": each in clauses}
        for each in found
    ]
    larger = [each for each in found if abs(each.effect) > max(largest, each.margin)]
    return {
        "uncovered": lines,
        "first": [_sentence(larger, output, on)] if larger else [],
        "quotations": [each.column for each in clauses],
    }


def _clauses(engine: Engine, places: list[Any]) -> list[ColumnEffect]:
    if not isinstance(rows := engine.query.inputs, Rows):
        return clause_effects(engine, Whole(), places)
    worded = [each for each in places if isinstance(each, InColumn)]
    return [
        each
        for name in prose_columns(rows.frame)
        for each in clause_effects(engine, TextColumn(name), [e.spans for e in worded if name in e])
    ]


def _columns(
    fit: Any, engine: Engine, places: list[Any], context: list[str], constraints: FittedConstraints
) -> list[ColumnEffect]:
    rows, codes = engine.query.inputs, engine.query.codes
    assert isinstance(rows, Rows)
    covered = {name for place in places for name in own_columns(place)}
    outside = [name for name in rows.frame.columns if name not in covered and engine.model]
    prose = [name for name in outside if _is_free_text(rows.frame[[name]])]

    def predicted(edited: Rows) -> np.ndarray:
        at = np.zeros(0, dtype=int) if edited.at is None else edited.at
        return fit.engine(fit.query(edited, codes[at], None), None).before

    ask, cut = engine.model.ask if engine.model else predicted, [str(e) for e in outside if e not in prose]
    found = column_effects(rows, ask, constraints, dict.fromkeys([*context, *cut]), engine.output.shown)
    return found + [text_column_effect(engine, TextColumn(name)) for name in prose if len(rows) > 1]


def _is_free_text(alone: pd.DataFrame) -> bool:
    """Such a column has no categories to compare, and to name one of its cells would be to quote a row."""
    return holds_words(alone.iloc[:, 0]) and (is_identifier(alone.iloc[:, 0]) or bool(prose_columns(alone)))


def _sentence(larger: list[ColumnEffect], output: Output, measured_on: str) -> str:
    top, names = larger[0], [each.column for each in larger[:4]]
    by = with_interval(output, top.effect, top.effect - top.margin, top.effect + top.margin)
    which = f"which {'is' if len(names) == 1 else 'are'} not among the concepts"
    return (
        f"The model relies most on {listed(names)}, {which}. With {top.column} {top.side} rather than "
        f"{top.other}, {output.subject(top.score)} is {by} {'higher' if top.effect > 0 else 'lower'}, "
        f"measured {where(measured_on)}."
    )
