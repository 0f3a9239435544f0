"""Single rows for the report: typical ones, and ones on which the explanation fails."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.data.frames import is_frame, take, to_pandas
from whybox.reporting.image_cases import CASES, FAILURES, in_turn
from whybox.results import Explanation, Explanations

MOST_WHAT_IFS = 40
MOST_COLUMNS = 60
UNEXPLAINED = "much of the score is unexplained"
LARGE_REMAINDER = 0.5  # of the spread of the scores


def named_cases(scm: Any, X: Any, known: dict[str, Any]) -> list[dict[str, Any]]:
    batch = scm.explain(X, **known)
    cases = []
    for row, failure in _chosen(batch).items():
        cells = to_pandas(take(X, np.array([row]))).iloc[:, :MOST_COLUMNS] if is_frame(X) else pd.DataFrame()
        inputs = {name: _cell(cells[name].iloc[0]) for name in cells}
        cases.append(_case(batch[row], scm) | {"failure": failure, "inputs": inputs})
    return cases


def _chosen(batch: Explanations) -> dict[int, str | None]:
    """Rows from the highest score down, then those with the most that is unexplained or a missed edit."""
    rows = np.arange(len(batch))
    score = batch.before[rows, batch.focus]
    left = np.zeros(len(rows)) if batch.unexplained is None else np.abs(batch.unexplained[rows, batch.focus])
    missed = ~batch.achieved.all(1)
    large = left > max(LARGE_REMAINDER * batch.before.std(0).max(), 1e-3)
    failing: dict[int, str | None] = {int(row): "an edit missed its concept" for row in rows[missed][:2]}
    for row in np.argsort(-left, kind="stable")[: FAILURES - len(failing)]:
        failing |= {int(row): UNEXPLAINED} if large[row] else {}
    others = rows[~np.isin(rows, list(failing))]
    # Bands of equal width, so that rare high scores are shown; each band's rows are taken as they come.
    bands = np.floor(5.999 * (score.max() - score) / max(np.ptp(score), 1e-12))
    typical = in_turn(others, bands if len(batch.classes) == 2 else batch.decision, CASES - FAILURES)
    flagged = {row: UNEXPLAINED if large[row] else None for row in typical}
    return dict(sorted((flagged | failing).items(), key=lambda each: (bool(each[1]), -score[each[0]])))


def _case(case: Explanation, scm: Any) -> dict[str, Any]:
    focus = case.focus
    before = case.batch.before[case.position, focus]
    what_ifs = sorted(
        case.what_ifs, key=lambda e: (e.concept in scm.unreliable_, -abs(e.after[focus] - before))
    )

    def shown(concept: str, value: Any) -> Any:
        return ("no", "yes")[int(value)] if scm.concept_values_[concept] == [0, 1] else value

    return {
        "row": case.row,
        "decision": case.decision,
        "sentence": case.sentence,
        "class": case.batch.classes[focus],
        "before": before,
        "unexplained": case.unexplained,
        "what_ifs": [
            {
                "concept": each.concept,
                "value": shown(each.concept, each.value),
                "set_to": shown(each.concept, each.set_to),
                "after": each.after[focus],
                "lower": each.lower[focus],
                "upper": each.upper[focus],
                "decision": each.decision,
                "achieved": each.achieved,
                "reliable": each.concept not in scm.unreliable_,
                "through": each.path[1:-1],
            }
            for each in what_ifs[:MOST_WHAT_IFS]
        ],
    }


def _cell(value: Any) -> str:
    if np.ndim(value) == 0 and pd.isna(value):
        return "(empty)"
    return f"{value:.6g}" if isinstance(value, float | np.floating) else str(value)[:200]
