"""A short rule as a value: its text in the language of rules, its opposite, and its plain words."""

from dataclasses import dataclass, replace

from whybox.core.parsing import quoted
from whybox.outputs.numbers import amount, listed

MOST_CONDITIONS = 3
MOST_SEARCHED = 24  # columns, or phrases, among which rules are sought
PAIRS = {">": "<=", ">=": "<", "==": "!=", "in": "not in", "isna": "notna"}
OPPOSITE = PAIRS | {other: one for one, other in PAIRS.items()}
WORDS = {
    ">": "is over",
    ">=": "is at least",
    "<": "is under",
    "<=": "is at most",
    "isna": "is empty",
    "notna": "is given",
    **dict.fromkeys(("==", "in"), "is"),
    **dict.fromkeys(("!=", "not in"), "is not"),
}
DATE_WORDS = WORDS | {">=": "is on or after", "<": "is before"}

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
    def denies(self) -> bool:
        """Whether it says what a row lacks."""
        return self.test in ("!=", "not in", "notna") or (self.values, self.other) == ((0,), 1)

    @property
    def text(self) -> str:
        if not self.values:
            return f"{quoted(self.column)}.{self.test}()"
        values = ", ".join(map(spelt, self.values))
        return f"{quoted(self.column)} {self.test} {f'[{values}]' if self.test.endswith('in') else values}"

    @property
    def words(self) -> str:
        verb = (DATE_WORDS if self.values and isinstance(self.values[0], str) else WORDS)[self.test]
        values = [spelt(v, "," * (abs(v) >= 1e4)) if isinstance(v, float) else amount(v) for v in self.values]
        return f"{self.column} {verb} {listed(values, 'or') if values else ''}".strip()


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

    @property
    def words(self) -> str:
        return f", {self.join} ".join(each.words for each in self.conditions)


def spelt(value: Literal, grouping: str = "") -> str:
    if isinstance(value, str | bool):
        return repr(value)
    return format(float(value) + 0.0, grouping).removesuffix(".0").replace("inf", "1e999")
