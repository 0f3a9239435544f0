"""The audit: make each single change of some inputs, and run every check on the record of those edits."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from whybox.checks import edits, graph, labels, model, patterns, removals, scores, shortcuts
from whybox.core.checks import Figure
from whybox.engine.causal import Unconnected
from whybox.engine.record import FEWEST_INPUTS, Record
from whybox.errors import WhyboxError
from whybox.protocols import Explainer
from whybox.results import SEVERITIES, Audit, Check, Finding

__all__ = ["audit"]

CHECKS = (
    *model.CHECKS,
    *scores.CHECKS,
    *labels.CHECKS,
    *graph.CHECKS,
    *patterns.CHECKS,
    *removals.CHECKS,
    *edits.CHECKS,
    *shortcuts.CHECKS,
)
BATCHES = 4  # of edited inputs for each concept, at most, so that large images stay affordable


def audit(explainer: Any, X: Any, concepts: Any = None, scores: Any = None) -> Audit:
    """Check a fitted explainer against its model.

    Args:
        explainer: A fitted `ConceptDiscovery` or `ConceptSCM`.
        X: A few hundred random inputs that the fit has not seen.
        concepts: Their labels, if the concepts were fitted to labels.
        scores: Their logged scores, if the model is not at hand.

    Returns:
        The figures, the verdict on each that has a limit, and a finding for all that did not pass.

    Example:
        >>> import whybox as wb
        >>> X, _ = wb.samples.planted_lending(400)
        >>> model = lambda rows: 0.2 + 0.6 * (rows["arrears"] == "yes")
        >>> scm = wb.ConceptSCM(model).fit(X[:200], {"late": "arrears == 'yes'"})
        >>> found = wb.audit(scm, X[200:])
        >>> found.failed, round(found.figures["completeness"], 2)
        (False, 1.0)
    """
    return checked(recorded(explainer, X, concepts, scores))


def checked(record: Record) -> Audit:
    domain = record.fit.domain
    return judged((each for check in (*CHECKS, *domain.checks) for each in check(record)), domain.noun)


def recorded(explainer: Any, X: Any, concepts: Any = None, scores: Any = None) -> Record:
    if not isinstance(explainer, Explainer):
        raise WhyboxError(
            f"Expected a fitted ConceptDiscovery or ConceptSCM, got {type(explainer).__name__}. Call fit "
            "first."
        )
    explainer._require_own_model("An audit")
    fit, domain = explainer._fit, explainer._domain
    most = min(domain.sample, max(BATCHES * domain.at_once, FEWEST_INPUTS))
    if isinstance(fit.causal, Unconnected):  # then no check reads an input that is not edited
        if concepts is not None or scores is not None:
            raise WhyboxError(
                "Discovered concepts are audited on inputs alone, without concepts= or scores=. To compare "
                "them with labels, use wb.match_concepts."
            )
        inputs = domain.open(X)
        X = inputs.take(_spread(len(inputs), most)).source
    elif not fit.concepts.controlled.any():  # then every figure of edits pools several for each input
        most //= 2
    engine = explainer._engine(X, concepts, scores)
    if not len(engine.query):
        raise WhyboxError(f"Expected some {domain.noun}s to audit, got none.")
    return Record.of(fit, engine, _spread(len(engine.query), most))


def _spread(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).astype(int)


def judged(found: Iterable[Figure | Finding], noun: str) -> Audit:
    """Hold each figure against its limits. Of two with one name the later counts: a domain's own."""
    found, checks = list(found), []
    figures = {e.name: e for e in found if isinstance(e, Figure) and np.isfinite(e.value)}
    findings = []
    for figure in figures.values():
        if (rule := figure.criterion) is None:
            continue
        value, words = float(figure.value), {"noun": noun, **figure.words}
        check = Check(
            name=figure.name,
            question=rule.question.format(**words),
            figure=value,
            baseline=figure.baseline,
            baseline_is=rule.baseline_is,
            verdict=rule.verdict(value),
            good=rule.good,
            limit=rule.limit,
            failure_limit=rule.failure,
            share=rule.share,
            code=rule.code,
            concept=figure.concept,
        )
        checks.append(check)
        if check.verdict != "pass":
            told = (each.format(figure=check.answer, **words) for each in (rule.message, rule.advice))
            findings.append(Finding(rule.code, check.verdict, *told, value, figure.baseline, figure.concept))
    findings += [each for each in found if isinstance(each, Finding)]
    findings.sort(key=lambda each: SEVERITIES.index(each.severity))
    return Audit({name: float(each.value) for name, each in figures.items()}, tuple(checks), tuple(findings))
