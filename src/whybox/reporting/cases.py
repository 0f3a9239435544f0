"""Single inputs with their explanations: typical ones, and ones on which the explanation falls short."""

from dataclasses import replace
from typing import Any

import numpy as np

from whybox.explainer.subsets import subset
from whybox.maths.remainder import concept_design
from whybox.outputs.numbers import MOST_LISTED, counted, listed, percent
from whybox.reporting import advice
from whybox.reporting.finding import coverage
from whybox.reporting.limits import EXAMPLES, MOST_ITEMS, MOST_LINES
from whybox.reporting.panels import DISCOUNTS, Panel, Panels
from whybox.reporting.sample import Sample
from whybox.results import Alternative, Explanation, Explanations
from whybox.results.edits import EDIT
from whybox.results.naming import in_turn
from whybox.results.sentences import Outcome, averaged, quoted

LARGE_REMAINDER = 0.5  # of the scores' standard deviation


def summarise(sample: Sample, panels: Panels) -> dict[str, Any]:
    if not sample.rows or not sample.names or (sample.sparse and sample.engine.model is None):
        return {"cases": [], "shortfall": ""}
    rows, X, known = np.arange(len(sample.codes)), sample.X, sample.known
    paid = bool((box := sample.explainer.blackbox_) and box.metered)
    if sample.sparse:  # each input costs a search, so only a few are tried, and mostly those with a concept
        holds = sample.codes.any(axis=1)
        some = in_turn(rows[holds], sample.groups, 2 * MOST_ITEMS + EXAMPLES)
        rows = np.append(some, in_turn(rows[~holds], sample.groups, 2))
        X, known = subset(sample.explainer, X, known, rows)
    elif paid:  # or here, several changes at once
        rows = in_turn(rows, sample.groups, MOST_ITEMS)
        X, known = subset(sample.explainer, X, known, rows)
    batch = sample.explainer.explain(X, **known, own_reasons=not paid)
    failures = _without_reason(batch) if batch.by_reasons else _poorly_explained(sample, batch)
    failing, score = failures != "", batch.before[np.arange(len(rows)), batch.output.focus(batch.before)]
    # Of one score, bands of equal width, so that its rare values are shown too.
    bands = np.floor((EXAMPLES - 1) * (score.max() - score) / max(np.ptp(score), 1e-12) + 0.5)
    strata = bands if len(batch.output.shown) == 1 else sample.groups[rows]
    typical = in_turn(np.flatnonzero(~failing), strata, MOST_ITEMS)
    chosen = [*typical, *in_turn(np.flatnonzero(failing), failures, EXAMPLES)]
    shortfall = f"It falls short on {percent(failing.mean())} of {counted(len(rows), sample.noun)}."
    cases = [_case(batch[int(at)], rows[at], panels) | {"failure": failures[at] or None} for at in chosen]
    told = advice.summarise(sample, rows[chosen])
    cases = [case | told.get(row, {}) for case, row in zip(cases, rows[chosen].tolist(), strict=True)]
    return {"cases": cases, "shortfall": " ".join(coverage(sample)) if sample.sparse else shortfall}


def _without_reason(batch: Explanations) -> np.ndarray:
    """Why each input has no reason; "" if it has one."""
    if (found := batch.decisive) is None:
        return np.array(["" if each.reasons else "no edit gives a reason" for each in batch])
    lacking = np.where(found.removed.any(axis=1), "no removal changes the answer", "it has no concept")
    faults = [DISCOUNTS.get(why, other) for why, other in zip(found.discounted, lacking, strict=True)]
    return np.where(found.counts, "", faults)


def _poorly_explained(sample: Sample, batch: Explanations) -> np.ndarray:
    """Concepts that come with no prediction of the score are held against a regression on them."""
    left, output = batch.unexplained, batch.output
    if batch.named is None:
        design = concept_design(sample.codes, sample.engine.concepts.sizes, batch.before[:, :0])
        left = batch.before - output.unlink(design @ np.linalg.lstsq(design, output.link(batch.before))[0])
    size = 0 if left is None else np.abs(left[np.arange(len(batch)), batch.focus])
    large = size > max(LARGE_REMAINDER * batch.before.std(axis=0).max(), 1e-9)
    missed = np.where(batch.missed.any(axis=1), "an edit missed its concept", "")
    return np.where(large, "much of the score is unexplained", missed)


def _case(case: Explanation, row: int, panels: Panels) -> dict[str, Any]:
    """Its panels and its table give the same score as its sentence."""
    sample, batch, output = panels.sample, case.batch, case.batch.output
    before, focus = case.before, case.focus
    by_class = batch.by_reasons and (batch.decisive is not None or len(output.shown) > 1)
    panels = replace(panels, column=None if by_class else focus)

    def weight(pair: tuple[Alternative, Any]) -> tuple[bool, bool, float]:
        each, moves = pair[0], np.abs(pair[0].on_edit - before)
        size = moves[focus] if output.exclusive else moves.max()
        is_reason = bool(each.value) if sample.sparse else each in reasons
        return each.missed or each.concept in sample.explainer.unreliable_, not is_reason, -size

    reasons = case.reasons if batch.by_reasons else []
    what_ifs = sorted(zip(case.what_ifs, case.pieces, strict=True), key=weight)
    what_ifs = [each for each in what_ifs if each[0].mean_of or not each[0].missed]  # or it got no answer
    what_ifs = what_ifs[: 2 * MOST_LISTED if sample.sparse else MOST_LINES // 2]
    (plain,) = panels.real(np.array([row]), []) or [{}]
    shown = _removal(case, row, panels) if batch.decisive else _edits(case, row, what_ifs, panels)
    if (own := case.own) and own.counts:
        shown = shown or panels.real(np.array([row]), [], "as it is")
        shown += panels.edited(row, own.edits.take([0]).render(), own.after, f"its own reason: {own.edit}")
    return panels.answer(before) | {
        "row": case.row,
        "sentence": case.sentence,
        "decision": output.groups[output.group(before)],
        "before": before[focus],
        "unexplained": case.unexplained,
        "image": plain.get("picture"),
        "inputs": {name: "".join(each[1] for each in cell) for name, cell in plain.get("cells", {}).items()},
        "what_ifs": [_what_if(case, *each, panels) for each in what_ifs] + _fewest(case, panels),
        "panels": shown,
    }


def _what_if(case: Explanation, each: Alternative, pieces: Any, panels: Panels) -> dict[str, Any]:
    line = _outcome(case, each, {each.concept: each.set_to}, panels)
    return line | {
        "concept": each.concept,
        "edit": "; ".join(map(quoted, pieces)),
        **{name: getattr(each, name)[line["column"]] for name in ("lower", "upper")},
        "route": each.route(case.batch.descriptions),
        "missed": each.missed,
        "reliable": each.concept not in panels.sample.explainer.unreliable_,
        "doubt": DISCOUNTS.get(case.discounted.get(each.concept, ""), ""),
    }


def _fewest(case: Explanation, panels: Panels) -> list[dict[str, Any]]:
    """The concepts that the sentence sets together, if it does."""
    if (found := case.fewest_changes) is None or len(found.changes) < 2:
        return []
    return [_outcome(case, found, found.changes, panels) | {"edit": found.edit, "reliable": True}]


def _outcome(case: Explanation, each: Outcome, changes: dict[str, Any], panels: Panels) -> dict[str, Any]:
    """A line of the case's table."""
    sample, output = panels.sample, panels.sample.output
    at = int(output.focus(case.before, np.array(each.after)))  # of labels, each moves its own most
    panels = replace(panels, column=None if panels.column is None else at)
    differs = output.number(each.after[at]) != output.number(each.on_edit[at])
    return panels.answer(np.array(each.on_edit)) | {
        "label": listed(list(map(sample.label, changes))),
        "value": listed([sample.written(name, case.concepts[name]) for name in changes]),
        "set_to": listed([sample.written(name, value) for name, value in changes.items()]),
        "was": panels.answer(case.before)["answer"],
        "column": at,
        "before": case.before[at],
        "on_edit": each.on_edit[at],
        "after": each.after[at],
        "averaged": averaged(each) if differs or not each.mean_of else "",
        "measured": each.mean_of > 0,
    }


def _edits(
    case: Explanation, row: int, what_ifs: list[tuple[Alternative, Any]], panels: Panels
) -> list[Panel]:
    """The input with its concepts marked, and its largest what-ifs. The table states an edit of cells."""
    sample, edits, marked = panels.sample, list[Panel](), {}
    for state, (each, _) in enumerate(what_ifs, 1):
        k = sample.names.index(each.concept)
        if sample.is_marked(k) and sample.engine.concepts.visible[k] and len(edits) < MOST_LISTED:
            marked[k], code = True, sample.values[k].index(each.set_to)
            drawn = each.mean_of and not each.missed
            doubt = case.discounted.get(each.concept, "")
            found = panels.setting(row, k, code, np.array(each.on_edit), doubt) if drawn else []
            edits += [panel | {"state": state} for panel in found]
    return panels.real(np.array([row]), marked, "as it is") + edits if marked else []


def _removal(case: Explanation, row: int, panels: Panels) -> list[Panel]:
    """The input, and from the record the removal that the sentence tells of and its control."""
    found, at = case.batch.decisive, case.position
    assert found is not None
    gone = np.flatnonzero(found.removed[at]).tolist()
    shown = panels.real(np.array([row]), [] if panels.sample.is_text else gone, "as it is")
    for each in found.edits.of_input(at).batches:
        if (each.asked == 0).any():
            without = f"without {found.named(at, found.removed)}", found.discounted[at]
            notes = without if each.kind == EDIT else ("control: the same edit in the wrong place", "")
            shown += panels.edited(row, replace(found.edits, batches=[each]).render(), each.scores[0], *notes)
    return shown
