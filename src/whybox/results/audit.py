"""What an audit found."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

import pandas as pd

from whybox.data.notebook import html_table

Severity = Literal["failure", "warning", "note"]
SEVERITIES = ("failure", "warning", "note")


@dataclass(frozen=True)
class Finding:
    """Something the reader must know. `code` is stable, and has an entry in docs/audit.md."""

    code: str
    severity: Severity
    message: str
    advice: str
    figure: float | None = None
    baseline: float | None = None
    concept: str | None = None


@dataclass(frozen=True)
class Check:
    """One question put to an explainer, with its figure, what that is compared with, and the verdict."""

    name: str  # its key in Audit.figures
    question: str
    figure: float
    baseline: float | None
    baseline_is: str  # for instance "always the commonest value"
    verdict: Literal["pass", "failure", "warning", "note"]


@dataclass(frozen=True, repr=False)
class Audit:
    """`figures` holds all that was measured, `checks` the verdicts, and `findings` what did not pass."""

    figures: dict[str, float]
    checks: tuple[Check, ...]
    findings: tuple[Finding, ...]

    @property
    def failed(self) -> bool:
        return any(finding.severity == "failure" for finding in self.findings)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([asdict(check) for check in self.checks])

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"failed": self.failed}

    def _repr_html_(self) -> str:
        notes = (f"{each.severity} [{each.code}]: {each.message} {each.advice}" for each in self.findings)
        return html_table(self.to_frame(), *notes)

    def __repr__(self) -> str:
        lines = []
        for check in self.checks:
            against = "" if check.baseline is None else f" ({check.baseline_is}: {check.baseline:.2f})"
            lines.append(f"{check.verdict:8}{check.question} {check.figure:.2f}{against}")
        lines += [f"\n{each.severity} [{each.code}] {each.message} {each.advice}" for each in self.findings]
        return "\n".join(lines)
