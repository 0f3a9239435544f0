"""Single inputs with their necessary and sufficient concepts, and what the model says of a blank one."""

from typing import Any

import numpy as np

from whybox.engine import controls
from whybox.engine.engine import Engine
from whybox.outputs.numbers import listed, percent
from whybox.reporting.choosing import CASES, FAILURES, in_turn
from whybox.reporting.panels import Panels
from whybox.results import Decisive

TRIED = 30  # inputs from which the cases are taken
PANELS = 4  # of one case
FAULTS = {"blank": "the removal only leads to a blank's class", "control": "the control does as much"}


def blank(engine: Engine, panels: Panels | None) -> dict[str, Any]:
    """The first input, with all blanked."""
    first, nothing = np.zeros(1, dtype=int), engine.query.codes[:1] < 0
    scores = controls.alone(engine, first, nothing)[0]
    shown = []
    if panels and not panels.viewer.quotes:
        blanked = controls.placed(engine).alone(
            engine.query.inputs.take(first), engine.query.codes[:1], nothing
        )
        shown = [panels.edited(0, blanked, "blank", scores) | {"changed": False}]
    return {"answer": engine.output.caption(scores), "panels": shown}


def removable_cases(finder: Any, engine: Engine, panels: Panels | None) -> dict[str, Any]:
    """The cases are taken from each class in turn, and are mostly those that hold a concept."""
    groups, holds = engine.output.group(engine.before), engine.query.codes.any(axis=1)
    tried = in_turn(np.flatnonzero(holds), groups, TRIED) + in_turn(np.flatnonzero(~holds), groups, 2)
    found = finder.decisive(engine.query.inputs.take(np.array(tried)).source)
    typical = in_turn(np.flatnonzero(found.counts), groups[tried], CASES - FAILURES)
    failing = in_turn(np.flatnonzero(~found.counts), groups[tried], FAILURES)
    cases = [_case(found, at) | {"row": engine.query.inputs.index[tried[at]]} for at in typical + failing]
    for case, at in zip(cases, typical + failing, strict=True):
        case["panels"] = _panels(found, at, tried[at], case["steps"], panels) if panels else []
    lacking = f"{percent(1 - holds.mean())} of the {found.noun}s have none of the concepts."
    return {"cases": cases, "shortfall": lacking * (not holds.all())}


def _case(found: Decisive, at: int) -> dict[str, Any]:
    output, names = found.output, found.concepts.columns
    gone, kept = (listed([*names[each[at]]] or [""]) for each in (found.removed, found.kept))
    steps = {
        "real": ("as it is", found.before),
        "without": gone and (f"without {gone}", found.without),
        "control": gone and ("control: the same edit in the wrong place", found.control),
        "alone": found.keeps[at] and (f"with only {kept}", found.alone),
    }
    fault = FAULTS.get(found.discounted[at], "no removal changes the answer" if gone else "it has no concept")
    return {
        "decision": output.groups[output.group(found.before[at])],
        "verdict": output.caption(found.before[at]),
        "failure": None if found.counts[at] else fault,
        "sentence": found.sentence(at),
        "necessary": [*names[found.removed[at] & found.counts[at]]],
        "sufficient": [*names[found.kept[at] & found.keeps[at]]],
        "area": found.area[at],
        "blank": output.caption(found.blank[at]) if found.blank_agrees[at] else None,
        "steps": {
            name: {"label": step[0], "answer": output.caption(step[1][at])}
            for name, step in steps.items()
            if step
        },
    }


def _panels(
    found: Decisive, at: int, row: int, steps: dict[str, Any], panels: Panels
) -> list[dict[str, Any]]:
    concepts, query = controls.placed(panels.engine), panels.engine.query
    real, codes, gone = query.inputs.take(np.array([row])), query.codes[[row]], found.removed[[at]]
    edits = {
        "without": (concepts.edit, codes * ~gone, found.without),
        "control": (concepts.control_edit, codes * ~gone, found.control),
        "alone": (concepts.alone, found.kept[[at]], found.alone),
    }
    marked = {str(found.concepts.columns[each]): int(each) for each in np.flatnonzero(gone[0])}
    return panels.real(np.array([row]), marked, steps["real"]["label"]) + [
        panels.edited(row, make(real, codes, wanted), steps[name]["label"], answers[at])
        for name, (make, wanted, answers) in edits.items()
        if name in steps
    ]
