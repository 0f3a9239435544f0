"""The part of a report about concepts that were discovered in inputs that are not drawn."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from whybox.checks.remainder import concept_design
from whybox.outputs.numbers import counted, percent
from whybox.reporting.effects import at_a_glance, effect_tables, largest_effects, ranked
from whybox.reporting.named_cases import named_cases
from whybox.reporting.panels import Panels, in_columns
from whybox.reporting.uncovered import uncovered
from whybox.results import Audit, Explanations
from whybox.results.sentences import quoted

MOST_INPUTS = 1000
EXAMPLES = 2  # of each direction of an edit


def summarise(finder: Any, X: Any, known: dict[str, Any], audit: Audit, rows: bool) -> dict[str, Any]:
    inputs, noun, names = finder._domain.open(X), finder._domain.noun, finder.concept_names_
    inputs = inputs.take(np.sort(np.random.default_rng(0).permutation(len(inputs))[:MOST_INPUTS]))
    body = {
        "kind": "described",
        "classes": finder.classes_,
        "inputs": counted(len(inputs), noun),
    }
    if not names:
        finding = ["No concept was found, so there is no explanation to give."]
        return body | {"finding": finding, "measured_on": None, "concepts": [], "cases": []}
    X = inputs.source
    batch, places, about = (
        finder.explain(X),
        finder.locate(X),
        dict(zip(names, finder.descriptions_, strict=True)),
    )
    tables = effect_tables(finder, finder.effects(X), about)
    clear = ranked(tables)
    outside = uncovered(
        finder, X, {}, finder.constraints_, abs(clear[0][1]["direct"]["effect"]) if clear else 0
    )
    worded = in_columns(engine := finder._engine(X))
    panels = Panels.of(engine, 0) if worded and rows else None
    outside["quotations"] += [finder.descriptions_[at] for at in worded]
    return body | {
        "finding": [
            largest_effects(clear, batch.output, bool(outside["first"]), noun),
            *_coverage(len(names), audit),
        ],
        "relies_on": at_a_glance(clear, outside["uncovered"]),
        **outside,
        "measured_on": batch.measured_on,
        "threshold": finder._output.threshold,
        "constraints": finder.constraints_.sentences,
        "effects": tables,
        "has_graph": False,
        "concepts": [
            {
                "name": name,
                "description": about[name],
                "present": batch.concepts[name].mean(),
                "place": _place(places[name], noun),
                "flow": finder.flows_[name],
                "edits": _edits(batch, at) if rows else [],
            }
            for at, name in enumerate(names)
        ],
        **(named_cases(finder, X, batch, _unexplained(batch), panels) if rows else {"cases": []}),
    }


def _coverage(count: int, audit: Audit) -> list[str]:
    found = f"whybox found {counted(count, 'concept')}"
    if "completeness" in audit.figures:
        share = percent(audit.figures["completeness"])
        return [f"{found}, which explain{'s' * (count == 1)} {share} of the variation in the model's score."]
    return [f"{found}."]


def _place(place: Any, noun: str) -> str:
    """Pieces that have names are listed, and a mask is measured."""
    if isinstance(place, np.ndarray):
        held = place.reshape(len(place), -1)
        return f"{percent(held[held.any(axis=1)].mean())} of a {noun} that has it" if held.any() else ""
    return ", ".join(str(each) for each in place if isinstance(each, Hashable))


def _edits(batch: Explanations, concept: int) -> list[dict[str, Any]]:
    """The first inputs that have the concept, and the first that lack it, whatever their answers."""
    has, output, lines = batch.concepts.iloc[:, concept].to_numpy(), batch.output, []
    for value in (1, 0):
        for row in np.flatnonzero((has == value) & ~batch.missed[:, 2 * concept + 1 - value])[:EXAMPLES]:
            case = batch[int(row)]
            before, after = batch.before[row], np.array(case.what_ifs[concept].on_edit)
            focus = int(output.focus(before, after))
            lines.append(
                {
                    "row": case.row,
                    "present": bool(value),
                    "changes": [quoted(piece) for piece in case.pieces[concept]],
                    "subject": output.subject(focus),
                    "before": before[focus],
                    "after": after[focus],
                }
            )
    return lines


def _unexplained(batch: Explanations) -> np.ndarray:
    """Each score, less what a regression on the concepts makes of it."""
    codes = batch.concepts.to_numpy()
    design = concept_design(codes, np.full(codes.shape[1], 2), batch.before[:, :0])
    fitted = design @ np.linalg.lstsq(design, batch.output.link(batch.before))[0]
    return batch.before - batch.output.unlink(fitted)
