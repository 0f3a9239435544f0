"""A short rule as a value: its text in the language of rules, and its opposite."""

from dataclasses import dataclass, replace

from whybox.core.parsing import quoted

MOST_CONDITIONS = 3
MOST_SEARCHED = 24  # columns, or phrases, among which rules are sought
PAIRS = {">": "<=", ">=": "<", "==": "!=", "in": "not in", "isna": "notna"}
OPPOSITE = PAIRS | {other: one for one, other in PAIRS.items()}

Literal = str | float | bool


@dataclass(frozen=True)
class Condition:
    column: str
    test: str  # a key of OPPOSITE
    values: tuple[Literal, ...] = ()
    other: Literal | None = None  # of a column that has only two values

    @property
    def opposite(self) -> "Condition":
        """Exact, except that an empty cell meets neither side of a cut."""
        if self.other is not None:
            return replace(self, values=(self.other,), other=self.values[0])
        return replace(self, test=OPPOSITE[self.test])

    @property
    def text(self) -> str:
        if not self.values:
            return f"{quoted(self.column)}.{self.test}()"
        values = ", ".join(map(spelt, self.values))
        return f"{quoted(self.column)} {self.test} {f'[{values}]' if self.test.endswith('in') else values}"


@dataclass(frozen=True)
class Rule:
    """All of its conditions hold, or with `join="or"` any."""

    conditions: tuple[Condition, ...]
    join: str = "and"

    @property
    def opposite(self) -> "Rule":
        return Rule(tuple(each.opposite for each in self.conditions), "or" if self.join == "and" else "and")

    @property
    def text(self) -> str:
        return f" {self.join} ".join(each.text for each in self.conditions)


def spelt(value: Literal) -> str:
    if isinstance(value, str | bool):
        return repr(value)
    return str(float(value) + 0.0).removesuffix(".0").replace("inf", "1e999")
