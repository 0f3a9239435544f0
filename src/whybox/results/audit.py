"""What an audit found."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

import pandas as pd

from whybox.io.notebook import html_table
from whybox.io.writing import printable
from whybox.outputs.numbers import counted, number, percent

Severity = Literal["failure", "warning", "note"]
SEVERITIES = ("failure", "warning", "note")
HOLDS, BROKEN, UNTESTED = "holds", "broken", "too little evidence"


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

    def __str__(self) -> str:
        return f"{self.severity.capitalize()}: {self.message} {self.advice}"


@dataclass(frozen=True)
class Check:
    """A question, the figure that answers it, and the limits from which alone the verdict follows.

    A check is declared without its figure. `AuditRecord.judge` fills in that, and the {words} of its texts.
    To show it, print `question`, `answer`, `verdict`, `standard` and `comparison`.
    """

    name: str  # its key in `Audit.figures`; of one concept or class, as in "changed[c0]"
    code: str  # of its finding
    good: Literal["higher", "lower"]
    limit: float  # the worst figure that passes
    failure_limit: float | None  # the worst figure that is no failure
    question: str
    message: str  # these two are of its finding, and empty once it has passed
    advice: str
    share: bool = True  # is it written as a percentage?
    severity: Severity = "warning"  # of a figure between the limits
    baseline_is: str = ""  # for instance "always the commonest value"
    figure: float = float("nan")
    baseline: float | None = None
    concept: str | None = None  # that the figure is of, or that is most to blame for it

    @property
    def verdict(self) -> Literal["pass"] | Severity:
        sign = 1 if self.good == "higher" else -1
        if self.failure_limit is not None and sign * self.figure < sign * self.failure_limit:
            return "failure"
        return self.severity if sign * self.figure < sign * self.limit else "pass"

    @property
    def answer(self) -> str:
        """The figure in writing, with enough digits to tell on which side of a limit it lies."""
        limits = [self._written(each) for each in (self.limit, self.failure_limit) if each != self.figure]
        exact = f"{self.figure:.2%}" if self.share else f"{self.figure:.4f}"
        return exact if self._written(self.figure) in limits else self._written(self.figure)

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
        return self.baseline_is and f"{self.baseline_is.capitalize()}: {self._written(self.baseline)}."

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {n: getattr(self, n) for n in ("verdict", "answer", "standard", "comparison")}

    def __str__(self) -> str:
        limits = f"{self.standard} {self.comparison}".rstrip()
        return f"{self.verdict:8}{self.question} {self.answer}\n{'':8}{limits}"

    def _written(self, value: float | None) -> str:
        return percent(value) if self.share else number(value).removesuffix(".00")


@dataclass(frozen=True)
class Expectation:
    """What was expected of a concept, and the `verdict`: "holds", "broken" or "too little evidence"."""

    concept: str
    expected: str
    verdict: str
    message: str
    figure: float | None = None  # the mean size of the change in score that should not be there
    inputs: int = 0
    worst: tuple[dict[str, Any], ...] = ()  # edits: `row`, `value`, `before`, `after` and `sentence`

    def __str__(self) -> str:
        return "\n  ".join(map(printable, [self.message, *(each["sentence"] for each in self.worst)]))


@dataclass(frozen=True, repr=False)
class Audit:
    """`figures` holds all that was measured, `checks` the verdicts, and `findings` what did not pass."""

    figures: dict[str, float]
    checks: tuple[Check, ...]
    findings: tuple[Finding, ...]
    expectations: tuple[Expectation, ...] = ()

    @property
    def failed(self) -> bool:
        return any(finding.severity == "failure" for finding in self.findings)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([check.to_dict() for check in self.checks])

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"checks": [check.to_dict() for check in self.checks], "failed": self.failed}

    def _repr_html_(self) -> str:
        table = self.to_frame().reindex(columns=["question", "answer", "verdict", "standard", "comparison"])
        return html_table(table, self._tally(), *self._told())

    def __repr__(self) -> str:
        return "\n\n".join([self._tally(), "\n".join(map(str, self.checks)), *self._told()])

    def _told(self) -> list[str]:
        """The findings. Those of expectations are told in full, with the ones that hold."""
        others = [each for each in self.findings if not each.code.startswith("expectation")]
        return [*map(str, others), *map(str, self.expectations)]

    def _tally(self) -> str:
        passed = sum(check.verdict == "pass" for check in self.checks)
        counts = [(sum(each.severity == kind for each in self.findings), kind) for kind in SEVERITIES[:2]]
        found = " and ".join(counted(count, kind) if count else f"no {kind}" for count, kind in counts)
        return f"{passed} of {counted(len(self.checks), 'check')} passed, with {found}."
