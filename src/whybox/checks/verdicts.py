"""Hold a figure against its rule's limits, and gather the verdicts into an audit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from whybox.checks.questions import RULES
from whybox.results import SEVERITIES, Audit, Check, Finding

Judged = tuple[Check, Finding | None]


@dataclass(frozen=True)
class Measured:
    """A figure, for the rule whose key is `name`."""

    name: str
    figure: float
    baseline: float | None = None
    about: str = ""  # fills {about} in the rule's words
    concept: str | None = None
    passed: bool | None = None  # the verdict, where the rule has no limit
    of: str | None = None  # the class or concept in a figure's key, as in changed[c1]
    words: Mapping[str, str] = field(default_factory=dict)  # for the rule's other blanks


def judge(measured: Measured, noun: str = "row") -> Judged:
    """The check of a figure, and a finding if it does not pass."""
    rule = RULES[measured.name]
    words = {"noun": noun, "about": measured.about, **measured.words}
    check = Check(
        name=(rule.figure or measured.name) + ("" if measured.of is None else f"[{measured.of}]"),
        question=rule.question.format(**words),
        figure=measured.figure,
        baseline=measured.baseline,
        baseline_is=rule.baseline_is.format(**words),
        verdict="pass",
        good=rule.good,
        limit=rule.limit,
        failure_limit=rule.failure,
        limit_is=rule.limit_is.format(**words),
        share=rule.share,
        code=rule.code,
        concept=measured.concept,
    )
    if rule.passes(measured.figure) if measured.passed is None else measured.passed:
        return check, None
    severity = "failure" if rule.fails(measured.figure) else rule.severity
    message, advice = (each.format(figure=check.answer, **words) for each in (rule.message, rule.advice))
    figures = measured.figure, measured.baseline
    finding = Finding(rule.code, severity, message, advice.strip(), *figures, measured.concept)
    return replace(check, verdict=severity), finding


def gathered(figures: dict[str, float], judged: Iterable[Judged], caveats: Iterable[Finding] = ()) -> Audit:
    """The audit, with its gravest findings first. `caveats` are the findings that have no check."""
    judged = list(judged)
    findings = [finding for _, finding in judged if finding] + list(caveats)
    findings.sort(key=lambda each: SEVERITIES.index(each.severity))
    return Audit(figures, tuple(check for check, _ in judged), tuple(findings))
