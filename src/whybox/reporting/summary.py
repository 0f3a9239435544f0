"""What every report holds: the verdict, the audit and the provenance."""

import platform
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from importlib.metadata import version
from types import ModuleType
from typing import Any

from whybox.checks import audit
from whybox.errors import WhyboxError
from whybox.explainer.groups import separated
from whybox.io.writing import plain
from whybox.protocols import Discoverer, Explainer
from whybox.reporting import described, discovered, groups, named, removable, versus
from whybox.reporting.confidential import withheld
from whybox.reporting.trust import OF_THE_MODEL, verdict
from whybox.results import SEVERITIES, Audit

LIBRARIES = ("whybox", "torch", "scikit-learn", "numpy", "pandas")


def summarise(
    explainer: Any, X: Any, known: dict[str, Any], rows: bool, title: str | None, asked: dict[str, Any]
) -> tuple[dict[str, Any], Audit]:
    """`asked` holds the report's further questions: `by`, `other` and their `scale`, and `y`."""
    if isinstance(explainer, Explainer):
        explainer._require_own_model("A report")
    part, truth = _part(explainer), {} if asked["y"] is None else {"y": asked["y"]}
    if truth and part is not removable:
        raise WhyboxError(
            "y= ranks the parts of photographs or the phrases of texts that were discovered. Leave it out."
        )
    sections, scale = dict[str, Any](groups=None, versus=None), asked["scale"]
    if asked["by"] is not None:
        X, by = separated(explainer._domain, X, asked["by"])
        sections["groups"] = groups.summarise(explainer, X, known, by, scale, rows)
    if asked["other"] is not None:
        sections["versus"] = versus.summarise(explainer, X, known, asked["other"], scale, rows)
    found = audit(explainer, X, **known)
    body = part.summarise(explainer, X, known | truth, found, rows)
    quotations = body.pop("quotations", [])
    findings = sorted(found.to_dict()["findings"], key=lambda each: SEVERITIES.index(each["severity"]))
    leading = () if part is removable else OF_THE_MODEL  # that part's own finding tells of its shortcuts
    grave = [each["message"] for each in findings if each["severity"] == "failure" or each["code"] in leading]
    restated = [each["message"] for each in findings if each["code"] == "restates-class"]
    first, answers = body.pop("first", []), [each["finding"] for each in sections.values() if each]
    versions = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    summary = {
        "title": title or "Why the model answers as it does",
        "verdict": verdict(found, explainer.blackbox_ is not None, body["measured_on"], bool(first)),
        "has_model": explainer.blackbox_ is not None,
        "noun": explainer._domain.noun,
        "relies_on": [],
        **body,
        # After what was asked comes what the concepts miss, where the explanation fails, or a shortcut.
        "finding": answers + first + grave[:1] + body["finding"] + restated,
        **sections,
        "audit": _audit(found, findings),
        "rows": rows,
        "decimals": explainer._output.decimals,
        "span": explainer._output.span,
        "provenance": dict(_flat(explainer.provenance()))
        | {"versions": f"{versions}, Python {platform.python_version()}"},
    }
    if rows:
        return plain(summary), found
    return withheld(plain(summary), quotations, explainer, X, known), found


def _part(explainer: Any) -> ModuleType:
    if not isinstance(explainer, Discoverer):
        return named
    return removable if explainer._removable else discovered if explainer.format_ else described


def _audit(found: Audit, findings: list[dict[str, Any]]) -> dict[str, Any]:
    """With each check's figure and limits in words."""
    checks = [
        asdict(each) | {name: getattr(each, name) for name in ("answer", "standard", "comparison")}
        for each in found.checks
    ]
    return found.to_dict() | {"findings": findings, "checks": checks}


def _flat(provenance: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in provenance.items():
        if value not in (None, [], {}, ""):
            yield name.replace("_", " "), str(value) if name == "seed" else _text(value)


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{name}: {_text(each)}" for name, each in value.items() if each not in (None, []))
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value[:100])) + (", …" if len(value) > 100 else "")
    return {float: "{:.4g}", int: "{:,}"}.get(type(value), "{}").format(value)
