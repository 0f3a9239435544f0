"""What an audit found."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

import pandas as pd

from whybox.io.notebook import html_table
from whybox.outputs.numbers import counted, number, percent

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
    """One question, the figure that answers it, and the verdict, which follows from the limits alone.

    To show it, print `question`, `answer`, `verdict`, `standard` and `comparison`. A figure of one concept is
    named as in "confirmed[c0]", and `Audit.figures` also holds those that no check judges.
    """

    name: str  # its key in Audit.figures
    question: str
    figure: float
    baseline: float | None
    baseline_is: str  # for instance "always the commonest value"
    verdict: Literal["pass", "failure", "warning", "note"]
    good: Literal["higher", "lower"]
    limit: float  # the worst figure that passes
    failure_limit: float | None = None  # the worst figure that is no failure
    share: bool = False  # is it written as a percentage?
    code: str = ""  # of its finding, if it does not pass
    concept: str | None = None  # the concept that the figure is of, if it is of one

    @property
    def answer(self) -> str:
        """The figure in writing, with enough digits to tell on which side of a limit it lies."""
        text = self._written(self.figure)
        for limit in (self.limit, self.failure_limit):
            if limit is not None and self.figure != limit and text == self._written(limit):
                return f"{self.figure:.2%}" if self.share else f"{self.figure:.4f}"
        return text

    @property
    def standard(self) -> str:
        """For instance "Higher is better: 75% or more passes, and under 50% fails."."""
        side, beyond = ("or more", "under") if self.good == "higher" else ("or less", "over")
        passes = f"{self._written(self.limit)}{f' {side}' * bool(self.limit)} passes"
        if self.failure_limit is not None:
            passes += f", and {beyond} {self._written(self.failure_limit)} fails"
        return f"{self.good.capitalize()} is better: {passes}."

    @property
    def comparison(self) -> str:
        """For instance "The same edit in the wrong place: 12%."."""
        if self.baseline is None or not self.baseline_is:
            return ""
        return f"{self.baseline_is[0].upper()}{self.baseline_is[1:]}: {self._written(self.baseline)}."

    def _written(self, value: float) -> str:
        return percent(value) if self.share else number(value).removesuffix(".00")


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
        lines = [(c.question, c.answer, c.verdict, c.standard, c.comparison) for c in self.checks]
        table = pd.DataFrame(lines, columns=["question", "answer", "verdict", "limit", "for comparison"])
        return html_table(table, self._tally(), *map(_told, self.findings))

    def __repr__(self) -> str:
        checks = (
            f"{c.verdict:8}{c.question} {c.answer}\n{'':8}{c.standard} {c.comparison}".rstrip()
            for c in self.checks
        )
        return "\n\n".join([self._tally(), "\n".join(checks), *map(_told, self.findings)])

    def _tally(self) -> str:
        passed = sum(check.verdict == "pass" for check in self.checks)
        counts = [(sum(each.severity == kind for each in self.findings), kind) for kind in SEVERITIES[:2]]
        found = " and ".join(counted(count, kind) if count else f"no {kind}" for count, kind in counts)
        return f"{passed} of {counted(len(self.checks), 'check')} passed, with {found}."


def _told(finding: Finding) -> str:
    return f"{finding.severity.capitalize()}: {finding.message} {finding.advice}"
