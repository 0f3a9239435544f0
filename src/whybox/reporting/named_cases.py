"""Single rows for the report: typical ones, and ones on which the explanation fails."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.data.frames import is_frame, take, to_pandas
from whybox.outputs.numbers import percent
from whybox.reporting.image_cases import CASES, FAILURES, in_turn
from whybox.results import Explanation, Explanations

MOST_WHAT_IFS = 40
MOST_COLUMNS = 60
LARGE_REMAINDER = 0.5  # of the scores' standard deviation


def named_cases(
    scm: Any, X: Any, batch: Explanations, unexplained: np.ndarray | None = None
) -> dict[str, Any]:
    """`unexplained` is for a batch that has none of its own."""
    rows, unexplained = np.arange(len(batch)), batch.unexplained if unexplained is None else unexplained
    left = np.zeros(len(rows)) if unexplained is None else np.abs(unexplained[rows, batch.focus])
    large = left > max(LARGE_REMAINDER * batch.before.std(0).max(), 1e-9)
    cases = []
    for row, failure in _chosen(batch, left, large).items():
        cells = to_pandas(take(X, np.array([row]))).iloc[:, :MOST_COLUMNS] if is_frame(X) else pd.DataFrame()
        inputs = {name: _cell(cells[name].iloc[0]) for name in cells}
        cases.append(_case(batch[row], scm) | {"failure": failure, "inputs": inputs})
    rate = f"On {percent(large.mean())} of the rows, the unexplained part is over half the scores' deviation."
    return {"cases": cases, "shortfall": "" if unexplained is None else rate}


def _chosen(batch: Explanations, left: np.ndarray, large: np.ndarray) -> dict[int, str | None]:
    """Typical rows from the highest score down, then those with a missed edit or the most unexplained."""
    rows = np.arange(len(batch))
    score = batch.before[rows, batch.focus]
    failing = dict.fromkeys(rows[~batch.achieved.all(1)][:2].tolist(), "an edit missed its concept")
    worst = np.argsort(-left, kind="stable")[: FAILURES - len(failing)]
    failing |= dict.fromkeys(worst[large[worst]].tolist(), "much of the score is unexplained")
    # Bands of equal width, so that rare high scores are shown; each band's rows are taken as they come.
    bands = np.floor(5.999 * (score.max() - score) / max(np.ptp(score), 1e-12))
    others = rows[~large & ~np.isin(rows, list(failing))]
    typical = in_turn(
        others, bands if len(batch.kind.shown) == 1 else batch.kind.group(batch.before), CASES - FAILURES
    )
    return {**dict.fromkeys(sorted(typical, key=lambda row: -score[row])), **failing}


def _case(case: Explanation, scm: Any) -> dict[str, Any]:
    focus, output, scores = case.focus, case.batch.kind, case.batch.before[case.position]
    before = case.batch.before[case.position, focus]
    what_ifs = sorted(
        case.what_ifs, key=lambda e: (e.concept in scm.unreliable_, -abs(e.after[focus] - before))
    )

    def shown(concept: str, value: Any) -> Any:
        return ("no", "yes")[int(value)] if scm.concept_values_[concept] == [0, 1] else value

    return {
        "row": case.row,
        "decision": output.groups[output.group(scores)],
        "verdict": output.verdict(scores),
        "subject": output.subject(focus),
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
                "verdict": output.verdict(np.array(each.after)),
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
