"""The audit of an explainer of named concepts."""

from collections.abc import Iterator
from typing import Any

from whybox.checks import named_figures
from whybox.checks.named_rows import edited_rows
from whybox.checks.restating import restating
from whybox.checks.verdicts import gathered, judge
from whybox.maths.information import beyond_the_class
from whybox.protocols import NamedExplainer
from whybox.results import Audit, Evidence, Finding

FIGURES = (
    named_figures.scoring,
    named_figures.reading,
    named_figures.structure,
    named_figures.edits,
    named_figures.rewritten,
    edited_rows,
    named_figures.drift,
)


def audit_named(explainer: NamedExplainer, X: Any, concepts: Any = None, scores: Any = None) -> Audit:
    evidence = explainer.evidence(X, concepts=concepts, scores=scores)
    noun = explainer._domain.noun
    judged = [judge(measured, noun) for take in FIGURES for measured in take(evidence)]
    if evidence.decisions is not None and len(evidence.codes) >= named_figures.FEWEST_ROWS:
        judged += restating(beyond_the_class(evidence.codes, evidence.decisions), noun)
    figures = {check.name: check.figure for check, _ in judged}
    for check, _ in judged:
        if check.name == "completeness_with_context" and check.baseline is not None:
            figures["completeness"] = check.baseline
    return gathered(figures, judged, _caveats(evidence, figures))


def _caveats(evidence: Evidence, figures: dict[str, float]) -> Iterator[Finding]:
    """What the reader must know that has no figure, and what could not be checked."""
    for name, reason in evidence.unreliable.items():
        message = f"{name!r} gets no confident effect: {reason}."
        yield Finding(
            "unreliable-concept", "warning", message, "Label more rows, or leave it out.", concept=name
        )
    if evidence.selected:
        message = "The fit's labels were on rows chosen by their score, and teachers filled in the others."
        advice = (
            "Label a few hundred random rows too. Figures that use labels describe the labelled rows only."
        )
        yield Finding("labels-on-alerts", "warning", message, advice)
    if evidence.on_black_box is None:
        message = "The what-ifs were measured on the surrogate, and not checked on the black box."
        advice = (
            "The default mechanism checks them if it has the model and, for images or an encoder, an editor."
        )
        yield Finding("surrogate-only", "note", message, advice)
    if len(evidence.codes) < named_figures.FEWEST_ROWS:
        message = f"With only {len(evidence.codes)} rows, most checks could not be made."
        yield Finding(
            "few-rows", "warning", message, "Audit on a few hundred rows that the fit has not seen."
        )
    elif "concept_accuracy" not in figures and not evidence.exact.all():
        message = "Too few of these rows have labels to check how well their concepts are read."
        yield Finding(
            "no-labels", "note", message, f"Pass concepts= for {named_figures.FEWEST_ROWS} rows or more."
        )
    if evidence.scores is None:
        message = "Without the model or its scores, nothing was checked against the model."
        yield Finding("no-scores", "warning", message, "Pass scores=, or load the run with its model.")
