"""What every report holds: the verdict, the audit and the provenance."""

import platform
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

from whybox.checks import audit
from whybox.data.writing import plain
from whybox.outputs.numbers import counted
from whybox.protocols import Discoverer
from whybox.reporting import described, discovered, named
from whybox.results import SEVERITIES, Audit

LIBRARIES = ("whybox", "torch", "scikit-learn", "numpy", "pandas")


def summarise(
    explainer: Any, X: Any, known: dict[str, Any], rows: bool, title: str | None
) -> tuple[dict[str, Any], Audit]:
    found = audit(explainer, X, **known)
    part = named if not isinstance(explainer, Discoverer) else discovered if explainer.format_ else described
    body = part.summarise(explainer, X, known, found, rows)
    findings = sorted(found.to_dict()["findings"], key=lambda each: SEVERITIES.index(each["severity"]))
    grave = [
        each["message"] for each in findings if each["severity"] == "failure" or each["code"] == "shortcut"
    ]
    restated = [each["message"] for each in findings if each["code"] == "restates-class"]
    first = body.pop("first", [])
    versions = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    summary = {
        "title": title or "Why the model answers as it does",
        "verdict": _verdict(found),
        **body,
        # Where the concepts miss what matters most, an explanation fails, or the model cheats, that leads.
        "finding": first + grave[:1] + body["finding"] + restated,
        "audit": found.to_dict() | {"findings": findings},
        "rows": rows,
        "decimals": explainer._output.decimals,
        "span": explainer._output.span,
        "provenance": dict(_flat(explainer.provenance()))
        | {"versions": f"{versions}, Python {platform.python_version()}"},
    }
    return plain(summary), found


def _verdict(found: Audit) -> dict[str, str]:
    failures, warnings = (sum(each.severity == kind for each in found.findings) for kind in SEVERITIES[:2])
    if failures:
        return {"level": "failure", "text": f"The audit found {counted(failures, 'failure')}. Read it first."}
    if warnings:
        return {
            "level": "warning",
            "text": f"The audit found no failure, and has {counted(warnings, 'warning')}.",
        }
    return {"level": "pass", "text": "The audit found no failure, and has no warning."}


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
