"""The part of a report about concepts that were discovered in inputs that are not drawn."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from whybox.checks.remainder import concept_design
from whybox.modalities import Inputs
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
    inputs, noun, names = finder._modality.open(X), finder._modality.noun, finder.concept_names_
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
    batch, places, tables = finder.explain(X), finder.locate(X), effect_tables(finder, finder.effects(X))
    about = dict(zip(names, finder.descriptions_, strict=True))
    for row in (row for table in tables for row in table["rows"]):
        row["name"] = f"{row['name']} [{about[row['name']]}]"
    clear = ranked(tables)
    outside = uncovered(
        finder, X, {}, finder.constraints_, abs(clear[0][1]["total"]["effect"]) if clear else 0
    )
    worded = in_columns(engine := finder._engine(X))
    panels = Panels.of(engine, 0) if worded and rows else None
    outside["quotations"] += [finder.descriptions_[at] for at in worded]
    return body | {
        "finding": [
            largest_effects(clear, batch.kind, bool(outside["first"])),
            *_coverage(len(names), audit),
        ],
        "relies_on": at_a_glance(clear, outside["uncovered"]),
        **outside,
        "measured_on": batch.measured_on,
        "threshold": finder._output.threshold,
        "constraints": finder.constraints_.sentences,
        "effects": tables,
        "concepts": [
            {
                "name": name,
                "description": about[name],
                "present": batch.concepts[name].mean(),
                "place": _place(places[name], noun),
                "flow": finder.flows_[name],
                "edits": _edits(finder, inputs, batch, at) if rows else [],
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


def _edits(finder: Any, inputs: Inputs, batch: Explanations, concept: int) -> list[dict[str, Any]]:
    """The first inputs that have the concept, and the first that lack it, whatever their answers."""
    codes, output = batch.concepts.to_numpy(np.int8), batch.kind
    rows = np.concatenate([np.flatnonzero(codes[:, concept] == value)[:EXAMPLES] for value in (1, 0)])
    real, wanted = inputs.take(rows), codes[rows] ^ (np.arange(codes.shape[1]) == concept)
    changes = real.changes(lambda: finder._fit.concepts.edit(real, codes[rows], wanted))
    before, after = batch.before[rows], batch.after[rows, 2 * concept + wanted[:, concept]]
    return [
        {
            "row": inputs.index[row],
            "present": bool(codes[row, concept]),
            "changes": [quoted(piece) for piece in changes[at]],
            "subject": output.subject(focus),
            "before": before[at, focus],
            "after": after[at, focus],
        }
        for at, (row, focus) in enumerate(zip(rows, output.focus(before, after), strict=True))
    ]


def _unexplained(batch: Explanations) -> np.ndarray:
    """Each score, less what a regression on the concepts makes of it."""
    codes = batch.concepts.to_numpy()
    design = concept_design(codes, np.full(codes.shape[1], 2), batch.before[:, :0])
    fitted = design @ np.linalg.lstsq(design, batch.kind.link(batch.before))[0]
    return batch.before - batch.kind.unlink(fitted)
