"""What no concept covers, and what the finding says if that matters most."""

from typing import Any

import numpy as np

from whybox.core.domain import Inputs
from whybox.core.uncovered import Coverage
from whybox.errors import as_list
from whybox.outputs.numbers import listed
from whybox.reporting.finding import where, with_interval
from whybox.reporting.limits import MOST_ITEMS
from whybox.reporting.sample import Sample
from whybox.results.sentences import MOST_NAMED

WORTH_LISTING = 0.01  # of the largest effect


def summarise(sample: Sample, tables: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The effects, largest first. Without the model only the context can be measured, on the surrogate."""
    if not tables or sample.engine.concepts.probes.all():  # those were never meant to cover anything
        return []
    explainer, fit, engine, output = sample.explainer, sample.explainer._fit, sample.engine, sample.output
    context = [str(name) for name in as_list(getattr(explainer, "context", ()))]

    def ask(edited: Inputs, rows: np.ndarray) -> np.ndarray:
        if engine.model:
            return engine.model.ask(edited)
        return np.asarray(fit.engine(fit.query(edited, sample.codes[rows], None), None).before)

    has_model, constraints = bool(engine.model), explainer.constraints_
    coverage = Coverage(ask, has_model, lambda: sample.places, output.shown, constraints, context)
    found = sorted(explainer._domain.uncovered(engine.query.inputs, coverage), key=lambda e: -abs(e.effect))
    sizes = [abs(row["direct"]["effect"]) for each in tables for row in each["rows"] if not row["unreliable"]]
    largest = max(sizes, default=0.0)
    least = WORTH_LISTING * max([largest, *(abs(each.effect) for each in found)])
    return [
        each._asdict()
        | {"subject": output.subject(each.score), "measured_on": engine.measured_on(True)}
        | {"context": each.column in context, "leads": abs(each.effect) > max(largest, each.margin)}
        for each in found
        if abs(each.effect) > least and output.change(each.effect) != "0"
    ][:MOST_ITEMS]


def sentences(sample: Sample, lines: list[dict[str, Any]]) -> list[str]:
    """One to stand first, if something outweighs every concept."""
    if not (larger := [each for each in lines if each["leads"]]):
        return []
    top, names = larger[0], [each["column"] for each in larger[:MOST_NAMED]]
    effect, which = top["effect"], f"which {'is' if len(names) == 1 else 'are'} not among the concepts"
    by = with_interval(sample.output, effect, effect - top["margin"], effect + top["margin"])
    return [
        f"The model relies most on {listed(names)}, {which}. With {top['column']} {top['side']} rather than "
        f"{top['other']}, {top['subject']} is {by} {'higher' if effect > 0 else 'lower'}, "
        f"measured {where(top['measured_on'])}."
    ]
