"""The audit: make each single change of some inputs, and run every check on the record of those edits."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from whybox.checks import edits, expectations, graph, labels, model, patterns, removals, scores
from whybox.engine.audit_record import FEWEST_INPUTS, AuditRecord, Results
from whybox.engine.causal import Unconnected
from whybox.errors import WhyboxError
from whybox.explainer.base import BaseExplainer, answered
from whybox.explainer.subsets import affordable, chosen
from whybox.maths.scores import unanswered
from whybox.results import SEVERITIES, Audit, Check, Finding

BATCHES = 4  # of edited inputs for each concept, at most, so that large images stay affordable
# A gate may name a single concept. That it does not explain the whole score is then no failure.
PARTIAL = ("incomplete", "low-fidelity", "concepts-miss-something", "no-reason")


def audit(
    explainer: Any,
    X: Any,
    concepts: Any = None,
    scores: Any = None,
    *,
    expect: Mapping[str, str] | None = None,
    tolerance: float | None = None,
) -> Audit:
    """Check a fitted explainer against its model.

    Args:
        explainer: A fitted `ConceptDiscovery` or `ConceptSCM`.
        X: A few hundred random inputs that the fit has not seen.
        concepts: Their labels, if the concepts were fitted to labels.
        scores: Their logged scores, if the model is not at hand.
        expect: For some concepts, "no effect", "raises CLASS" or "lowers CLASS". A key may name a value, as
            in "job = temporary". The audit fails unless each is shown to hold. If the run was loaded with
            another model, such as a retrained one, only these are checked.
        tolerance: The mean change in score that counts as none. By default 0.02 of the scores' range.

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
    if not isinstance(explainer, BaseExplainer) or (expect is None and tolerance is None):
        return checked(recorded(explainer, X, concepts, scores))
    stated, found = expectations.parsed(explainer._fit, expect, tolerance), Audit({}, (), ())
    if not explainer._is_another and not (explainer.blackbox_ and explainer.blackbox_.has_changed()):
        found = checked(recorded(explainer, X, concepts, scores), PARTIAL)
    engine = explainer._engine(X, concepts, scores)
    judged = [expectations.judged(explainer._fit, engine, each) for each in stated]
    return replace(found, findings=(*expectations.findings(judged), *found.findings), expectations=(*judged,))


def recorded(explainer: Any, X: Any, concepts: Any = None, scores: Any = None) -> AuditRecord:
    if not isinstance(explainer, BaseExplainer):
        raise WhyboxError(f"Expected a ConceptDiscovery or a ConceptSCM, got {type(explainer).__name__}.")
    explainer._require_own_model("An audit")
    fit, domain = explainer._fit, explainer._domain
    most = min(domain.sample, max(BATCHES * domain.at_once, FEWEST_INPUTS))
    if isinstance(fit.causal, Unconnected):  # then no check reads an input that is not edited
        if concepts is not None or scores is not None:
            raise WhyboxError("Discovered concepts take no concepts= or scores=. See wb.match_concepts.")
        inputs = domain.open(X)
        X = inputs.take(chosen(len(inputs), most)).source
    elif not fit.concepts.controlled.any():  # then every figure of edits pools several for each input
        most //= 2
    once = bool(fit.concepts.probes.all())  # then no check needs more than one sample of an answer
    X, known = affordable(explainer, X, {"concepts": concepts, "scores": scores}, once)
    engine = explainer._engine(X, **known, once=once)
    if not len(engine.query):
        raise WhyboxError(f"Expected some {domain.noun}s to audit, got none.")
    if engine.query.scores is not None and unanswered(engine.before).any():
        kept = engine.query.take(answered(explainer.blackbox_, engine.before, 1))
        engine = fit.engine(kept, engine.model, engine.output.threshold)
    return AuditRecord.of(fit, engine, chosen(len(engine.query), most))


def applicable(record: AuditRecord) -> Iterator[Callable[[AuditRecord], Results]]:
    """Every check for which the record holds what it needs."""
    scored = record.scores is not None and record.accounts
    enough = len(record.whole.query) >= FEWEST_INPUTS and record.accounts
    yield model.unchecked
    if record.is_discovered:
        yield model.search
    if not record.names:
        return
    yield from (model.answered, model.repeatable)
    if record.has_surrogate and scored:
        yield from (scores.fidelity, labels.circularity)
    if (record.has_surrogate or record.is_graded) and scored and enough:
        yield from (scores.completeness, scores.leakage)
    if (record.has_surrogate or record.answers) and enough:
        yield scores.restating
    if record.claims is not None:
        yield from (patterns.claims, patterns.control, patterns.generator)
    if record.answers and record.fit.concepts.controlled.any():
        yield removals.removals
    if record.answers and record.is_discovered:
        yield edits.effects
    if record.answers and len(record.row):
        yield from (edits.achieved, *record.fit.domain.checks)
    if record.has_surrogate and record.accounts:
        yield from (labels.reading, labels.training, graph.graph, edits.surrogate)


def checked(record: AuditRecord, excused: tuple[str, ...] = ()) -> Audit:
    """Of two checks with one name, the later counts: the domain's own. The `excused` codes only warn."""
    found = [each for check in applicable(record) for each in check(record)]
    found = [
        replace(e, failure_limit=None) if isinstance(e, Check) and e.code in excused else e for e in found
    ]
    checks = {e.name: e for e in found if isinstance(e, Check) and np.isfinite(e.figure)}.values()
    figures = {n: float(v) for e in found if isinstance(e, dict) for n, v in e.items() if np.isfinite(v)}
    findings = [
        Finding(each.code, each.verdict, each.message, each.advice, each.figure, each.baseline, each.concept)
        for each in checks
        if each.verdict != "pass"
    ] + [each for each in found if isinstance(each, Finding)]
    findings.sort(key=lambda each: SEVERITIES.index(each.severity))
    return Audit(figures | {each.name: each.figure for each in checks}, tuple(checks), tuple(findings))
