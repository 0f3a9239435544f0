"""Single rows for the report: typical ones, and ones on which the explanation fails."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from whybox.io.frames import is_frame, take, to_pandas
from whybox.outputs.numbers import amount, beside, percent
from whybox.reporting.choosing import CASES, FAILURES, in_turn
from whybox.reporting.effects import value_of
from whybox.reporting.panels import Panels
from whybox.results import Alternative, Explanation, Explanations
from whybox.results.sentences import averaged, quoted

MOST_WHAT_IFS = 40
MOST_COLUMNS = 60
MOST_PANELS = 4  # edits that are drawn for one case
LARGE_REMAINDER = 0.5  # of the scores' standard deviation


def named_cases(
    scm: Any, X: Any, batch: Explanations, unexplained: np.ndarray | None = None, panels: Panels | None = None
) -> dict[str, Any]:
    """`unexplained` is for a batch that has none of its own."""
    rows, unexplained = np.arange(len(batch)), batch.unexplained if unexplained is None else unexplained
    left = np.zeros(len(rows)) if unexplained is None else np.abs(unexplained[rows, batch.focus])
    large = left > max(LARGE_REMAINDER * batch.before.std(0).max(), 1e-9)
    cases, shown = [], _columns_shown(scm)
    for row, failure in _chosen(batch, left, large).items():
        cells = to_pandas(take(X, np.array([row]))) if is_frame(X) else pd.DataFrame()
        inputs = {name: amount(cells[name].iloc[0])[:200] for name in shown if name in cells}
        case = _case(batch[row], scm) | {"failure": failure, "inputs": inputs}
        cases.append(case | {"panels": _panels(batch[row], scm, panels) if panels else []})
    rate = (
        f"The concepts leave much of the score unexplained on {percent(large.mean())} of the {batch.noun}s."
    )
    return {"cases": cases, "shortfall": "" if unexplained is None else rate}


def _columns_shown(scm: Any) -> list[Hashable]:
    """Those that the fit took for features, which no identifier is unless the model reads it."""
    table = getattr(scm._domain, "features", None)
    return list(dict.fromkeys(map(table.name, range(len(table.features)))))[:MOST_COLUMNS] if table else []


def _chosen(batch: Explanations, left: np.ndarray, large: np.ndarray) -> dict[int, str | None]:
    """Typical rows from the highest score down, then those with a missed edit or the most unexplained."""
    rows = np.arange(len(batch))
    score = batch.before[rows, batch.focus]
    failing = dict.fromkeys(rows[batch.missed.any(1)][:2].tolist(), "an edit missed its concept")
    worst = np.argsort(-left, kind="stable")[: FAILURES - len(failing)]
    failing |= dict.fromkeys(worst[large[worst]].tolist(), "much of the score is unexplained")
    # Bands of equal width, so that rare high scores are shown; each band's rows are taken as they come.
    bands = np.floor(5.999 * (score.max() - score) / max(np.ptp(score), 1e-12))
    others = rows[~large & ~np.isin(rows, list(failing))]
    typical = in_turn(
        others, bands if len(batch.output.shown) == 1 else batch.output.group(batch.before), CASES - FAILURES
    )
    return {**dict.fromkeys(sorted(typical, key=lambda row: -score[row])), **failing}


def _largest(case: Explanation, scm: Any) -> list[Alternative]:
    before, output = case.batch.before[case.position], case.batch.output

    def size(each: Alternative) -> float:
        at = int(output.focus(before, np.array(each.after)))
        return abs(each.after[at] - before[at])

    return sorted(
        case.what_ifs, key=lambda each: (each.concept in scm.unreliable_ or each.missed, -size(each))
    )


def _case(case: Explanation, scm: Any) -> dict[str, Any]:
    batch, focus, output = case.batch, case.focus, case.batch.output
    scores = batch.before[case.position]
    pieces = {(e.concept, e.set_to): own for e, own in zip(case.what_ifs, case.pieces, strict=True)}

    def what_if(each: Alternative) -> dict[str, Any]:
        at = int(output.focus(scores, np.array(each.after)))  # of labels, each moves its own most
        differs = output.number(each.after[at]) != output.number(each.on_edit[at])
        return {
            "concept": each.concept,
            "description": batch.descriptions.get(each.concept, ""),
            "value": value_of(scm, each.concept, each.value),
            "set_to": value_of(scm, each.concept, each.set_to),
            "subject": output.subject(at),
            "before": scores[at],
            "after": each.after[at],
            "on_edit": each.on_edit[at],
            "averaged": averaged(each) if differs or not each.mean_of else "",
            "measured": each.mean_of > 0,
            "lower": each.lower[at],
            "upper": each.upper[at],
            "decision": each.decision,
            "verdict": output.verdict(np.array(each.on_edit)),
            "achieved": not each.missed,
            "reliable": each.concept not in scm.unreliable_,
            "through": each.path[1:-1],
            "route": each.route,
            "changes": [quoted(piece) for piece in pieces[each.concept, each.set_to]],
        }

    return {
        "row": case.row,
        "decision": output.groups[output.group(scores)],
        "verdict": output.verdict(scores),
        "subject": output.subject(focus),
        "sentence": case.sentence,
        "class": batch.classes[focus],
        "before": scores[focus],
        "score": beside(float(scores[focus]), output.threshold, output.decimals),
        "unexplained": case.unexplained,
        "what_ifs": [what_if(each) for each in _largest(case, scm)[:MOST_WHAT_IFS]],
    }


def _panels(case: Explanation, scm: Any, panels: Panels) -> list[dict[str, Any]]:
    """The input with its concepts marked, and the edits of its largest what-ifs."""
    names = scm.concept_names_
    marked = {names[at]: at for at in panels.drawn if panels.viewer.quotes}
    drawn = [each for each in _largest(case, scm) if names.index(each.concept) in panels.drawn][:MOST_PANELS]
    return panels.real(np.array([case.position]), marked, "as it is") + [
        panels.changed(
            case.position,
            names.index(each.concept),
            scm.concept_values_[each.concept].index(each.set_to),
            f"{each.concept} set to {value_of(scm, each.concept, each.set_to)}",
        )
        for each in drawn
    ]
