"""One summary of an explainer, rendered as HTML or JSON."""

from dataclasses import replace
from typing import Any

from whybox.checks import audit
from whybox.explainer.base import BaseExplainer
from whybox.explainer.groups import separated
from whybox.explainer.subsets import announce
from whybox.reporting import groups, validation, versus
from whybox.reporting.document import Report
from whybox.reporting.sample import Sample
from whybox.reporting.summary import summarise

__all__ = ["Report", "report"]


def report(
    explainer: Any,
    X: Any,
    concepts: Any = None,
    scores: Any = None,
    *,
    rows: bool = True,
    title: str | None = None,
    by: Any = None,
    other: Any = None,
    scale: str = "probability",
    y: Any = None,
    against: Any = None,
    expect: Any = None,
    tolerance: float | None = None,
    shift: Any = None,
) -> Report:
    """Report on an explainer: the finding, the audit, the concepts, cases and provenance.

    Args:
        explainer: A fitted `ConceptDiscovery` or `ConceptSCM`.
        X: Inputs that the fit has not seen. Every figure is measured on them, or on a seeded sample of them.
        concepts: Labels that replace the predicted ones.
        scores: The model's logged scores on `X`.
        rows: False leaves out every single row, image and text, for confidential data.
        title: The page's heading.
        by: A column's name, or a value for each input. Adds the gaps between its groups.
        other: A second model. Adds where the two rely on the concepts differently.
        scale: The scale of those gaps and differences, as in `effects`.
        y: The true outcomes. Adds why the model errs, and where.
        against: The adverse decision, whose cases get reasons and advice. By default its name tells it.
        expect: As for `audit`, with `tolerance`. Adds whether each expectation holds.
        shift: What `explainer.shift` returned. Adds what changed between its two samples.

    Returns:
        A `Report`, with `finding`, `save`, `to_html` and `to_json`.

    Example:
        >>> import whybox as wb
        >>> X, _ = wb.samples.planted_lending(200)
        >>> model = lambda rows: 0.2 + 0.6 * (rows["arrears"] == "yes")
        >>> scm = wb.ConceptSCM(model).fit(X[:100], {"late": "arrears == 'yes'"})
        >>> wb.report(scm, X[100:]).finding[0].split(":")[0]
        'The model relies most on late'
    """
    known = {name: each for name, each in (("concepts", concepts), ("scores", scores)) if each is not None}
    sections: dict[str, Any] = {
        "groups": None,
        "versus": None,
        "shift": None if shift is None else validation.shift(shift, rows),
    }
    if isinstance(explainer, BaseExplainer):  # the audit refuses anything else
        explainer._require_own_model("A report")
        explainer = explainer._remembering()
        announce(explainer, X)
        if by is not None:
            X, by = separated(explainer._domain, X, by)
            sections["groups"] = groups.summarise(explainer, X, known, by, scale, rows)
    found = audit(explainer, X, **known, expect=expect, tolerance=tolerance)
    sample, mistakes = replace(Sample.of(explainer, X, known, found, rows), against=against), None
    if y is not None and sample.names and sample.engine.query.scores is not None:
        mistakes = validation.mistakes(explainer, X, known | {"y": y}, rows)
    if other is not None:
        sections["versus"] = versus.summarise(sample, other, scale)
    return Report(summarise(sample, title or "Why the model answers as it does", sections, mistakes), found)
