"""Rules and formulas on a table's columns, with the meaning that `DataFrame.query` gives them."""

import ast
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import pairwise
from operator import eq, ge, gt, le, lt, ne
from typing import Any

import numpy as np
import pandas as pd

from whybox.core.features import Kind
from whybox.core.parsing import (
    ARITHMETIC,
    EMPTY_TESTS,
    FUNCTIONS,
    columns_in,
    columns_of,
    listed,
    operands,
    parse,
    refusal,
)
from whybox.domains.table.cells import Cells, microseconds, positions
from whybox.tags import stored

COMPARISONS = {ast.Eq: eq, ast.NotEq: ne, ast.Lt: lt, ast.LtE: le, ast.Gt: gt, ast.GtE: ge}
NUMBER, FLAG, TEXT = Kind("number"), Kind("flag"), Kind("text")

Value = tuple[Any, Kind]
"""An array with a cell for each row, or one literal."""


class _Mismatch(Exception):
    """An operation met a kind of value that it does not take."""


@dataclass(frozen=True)
class Term:
    """A quantity that a rule compares, and the numbers at which the comparison turns."""

    value: Callable[[Cells], np.ndarray]
    columns: list[str]
    cuts: list[float]
    node: ast.expr | None = None  # of a rule's term

    def __call__(self, cells: Cells) -> np.ndarray:
        return self.value(cells)

    def text(self, spelt: Callable[[str], str]) -> str:
        """A rule's term, with each column as `spelt` writes it."""
        node = deepcopy(self.node) or ast.Name(self.columns[0])
        for name in _names(node):
            name.id = spelt(name.id)
        return ast.unparse(node)

    def is_column(self, name: str) -> bool:
        return isinstance(self.node, ast.Name) and self.columns == [name]


@stored("expression")
@dataclass(frozen=True)
class Expression:
    """A rule such as `amount / price > 0.9`, or a formula such as `amount / price`."""

    text: str

    def __post_init__(self) -> None:
        columns_of(self.text)

    @cached_property
    def columns(self) -> list[str]:
        """The columns that it reads, in order of appearance."""
        return columns_of(self.text)

    @cached_property
    def tests_empty(self) -> bool:
        return any(isinstance(node, ast.Attribute) for node in ast.walk(parse(self.text)))

    @cached_property
    def words(self) -> list[tuple[str, str]]:
        """Each column and text that are tested for being the same."""
        found = []
        for node in ast.walk(parse(self.text)):
            match node:
                case ast.Compare(ast.Name(name), [ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn()], [other]):
                    values = listed(other) or [getattr(other, "value", None)]
                    found += [(name, each) for each in values if isinstance(each, str)]
        return found

    @cached_property
    def term(self) -> Term:
        """A formula, or one column of any kind, as a term."""
        return Term(partial(_quantity, parse(self.text)), self.columns, [], parse(self.text))

    def holds(self, rows: pd.DataFrame | Cells) -> np.ndarray:
        """True or False for each row. An empty cell fails every comparison but != and `not in`."""
        return self._evaluate(_truth, rows)

    def read(self, cells: Cells) -> np.ndarray:
        return self.holds(cells).astype(np.int8)

    def numbers(self, rows: pd.DataFrame | Cells) -> np.ndarray:
        """A formula's value for each row."""
        return self._evaluate(_number, rows)

    def terms(self, cells: Cells) -> list[Term]:
        """What the rule compares: `a / b` in `a / b > 0.9`, and `a - b` in `a <= b`."""
        found: dict[str, Term] = {}
        for node, cuts in _terms(parse(self.text), cells):
            term = Term(partial(_quantity, node), columns_in(node), [], node)
            found.setdefault(ast.dump(node), term).cuts.extend(cuts)
        return list(found.values())

    def _evaluate(self, reading: Any, rows: pd.DataFrame | Cells) -> np.ndarray:
        try:
            with np.errstate(all="ignore"):
                return reading(parse(self.text), rows if isinstance(rows, Cells) else Cells.of(rows))
        except (_Mismatch, OverflowError) as error:
            raise refusal(self.text, f"{error}.") from None


def _value(node: ast.expr, cells: Cells) -> Value:
    match node:
        case ast.Name(id=name):
            return cells[name], cells.kind(name)
        case ast.Constant(value=str() as text):
            return text, TEXT
        case ast.Constant(value=int() | float() as number):
            return float(number), FLAG if isinstance(number, bool) else NUMBER
        case ast.BoolOp(op=op, values=values):
            join = np.logical_and if isinstance(op, ast.And) else np.logical_or
            return reduce(join, (_truth(each, cells) for each in values)), FLAG
        case ast.UnaryOp(op=ast.Not() | ast.Invert(), operand=operand):
            return np.logical_not(_truth(operand, cells)), FLAG
        case ast.UnaryOp(op=op, operand=operand):
            return _number(operand, cells) * (-1 if isinstance(op, ast.USub) else 1), NUMBER
        case ast.BinOp(left=left, op=op, right=right):
            return _computed(ARITHMETIC[type(op)], [left, right], cells)
        case ast.Call(func=ast.Attribute(value=value, attr=name)):
            return pd.isna(_value(value, cells)[0]) == EMPTY_TESTS[name], FLAG
        case ast.Call(func=ast.Name(id=name), args=[argument]):
            return _computed(FUNCTIONS[name], [argument], cells)
    assert isinstance(node, ast.Compare)
    if (options := listed(node.comparators[0])) is not None:
        return _among(node.left, options, cells) == isinstance(node.ops[0], ast.In | ast.Eq), FLAG
    pairs = zip(node.ops, pairwise([node.left, *node.comparators]), strict=True)
    return reduce(np.logical_and, (_compare(COMPARISONS[type(op)], *two, cells) for op, two in pairs)), FLAG


def _names(node: ast.expr) -> list[ast.Name]:
    return (
        [node] if isinstance(node, ast.Name) else [n for each in operands(node) or [] for n in _names(each)]
    )


def _quantity(node: ast.expr, cells: Cells) -> np.ndarray:
    with np.errstate(all="ignore"):
        return _value(node, cells)[0]


def _computed(function: Any, operands: list[ast.expr], cells: Cells) -> Value:
    """A lone number stays Python's own, which takes the precision of the column that it meets."""
    value = function(*(_number(each, cells) for each in operands))
    return value if np.ndim(value) else float(value), NUMBER


def _truth(node: ast.expr, cells: Cells) -> np.ndarray:
    values, kind = _value(node, cells)
    if kind.name != "flag":
        raise _Mismatch(f"{_described(node, kind)} is not true or false. Compare it with a value")
    return values == 1


def _number(node: ast.expr, cells: Cells) -> Any:
    values, kind = _value(node, cells)
    if kind.name not in ("number", "flag"):
        raise _Mismatch(f"arithmetic needs numbers, and {_described(node, kind)} is none")
    return values * 1.0 if kind.name == "flag" else values


def _described(node: ast.expr, kind: Kind) -> str:
    held = {"text": "text", "other": "neither numbers, text nor dates"}.get(kind.name, f"a {kind.name}")
    return f"{ast.unparse(node)} ({held})"


def _sides(left: ast.expr, right: ast.expr, cells: Cells) -> tuple[Value, Value]:
    return _alike(left, right, _value(left, cells), _value(right, cells))


def _alike(left: ast.expr, right: ast.expr, first: Value, second: Value) -> tuple[Value, Value]:
    """Both sides of a comparison, with text beside a date read as a date."""
    if first[1].name == second[1].name != "other":
        return first, second
    first, second = _dated(first, second[1]), _dated(second, first[1])
    names = {first[1].name, second[1].name}
    if "other" in names or (len(names) > 1 and names != {"number", "flag"}):
        raise _Mismatch(f"it compares {_described(left, first[1])} with {_described(right, second[1])}")
    return first, second


def _dated(value: Value, other: Kind) -> Value:
    if other.name != "date" or not isinstance(value[0], str):
        return value
    try:
        date = pd.to_datetime(value[0], format="ISO8601")
        return float(microseconds([date if date.tz else date.tz_localize(other.zone)])[0]), other
    except ValueError:
        raise _Mismatch(f"{value[0]!r} is not a date such as '2024-01-31'") from None


def _among(node: ast.expr, options: list[Any], cells: Cells) -> np.ndarray:
    held, typed = _value(node, cells), set()
    for each in map(ast.Constant, options):
        typed.add(_alike(node, each, held, _value(each, cells))[1][0])
    found = np.atleast_1d(held[0]).tolist()
    return np.fromiter(map(typed.__contains__, found), bool, len(found))


def _compare(compare: Any, left: ast.expr, right: ast.expr, cells: Cells) -> np.ndarray:
    (first, kind), (second, other) = _sides(left, right, cells)
    order, ranking = kind.order or other.order, compare not in (eq, ne)
    if kind.name != "text" or (not ranking and isinstance(first, str) != isinstance(second, str)):
        return compare(first, second)
    if ranking and order:
        if unknown := [each for each in (first, second) if isinstance(each, str) and each not in order]:
            raise _Mismatch(f"{unknown[0]!r} is not among the ordered categories {order}")
        return compare(positions(first, order), positions(second, order))
    first, second = (np.broadcast_to(np.asarray(each, dtype=object), cells.size) for each in (first, second))
    known, found = pd.notna(first) & pd.notna(second), np.full(cells.size, compare is ne)
    found[known] = compare(first[known], second[known])
    return found


def _terms(node: ast.expr, cells: Cells) -> Iterator[tuple[ast.expr, list[float]]]:
    if isinstance(node, ast.BoolOp | ast.UnaryOp | ast.Call):
        for each in operands(node) or []:
            yield from _terms(each, cells)
    elif not isinstance(node, ast.Compare):
        yield from [(node, [])] if columns_in(node) else []
    elif (options := listed(node.comparators[0])) is not None:
        yield node.left, [float(each) for each in options if not isinstance(each, str)]
    else:
        for pair in pairwise([node.left, *node.comparators]):
            with np.errstate(all="ignore"):
                sides = _sides(*pair, cells)
            varying = [side for side in pair if columns_in(side)]
            if len(varying) == 2 and sides[0][1].name == "number":
                yield ast.BinOp(pair[0], ast.Sub(), pair[1]), [0.0]
            else:
                yield from ((side, [v for v, _ in sides if isinstance(v, float)]) for side in varying)
