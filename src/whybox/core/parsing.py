"""The text of a rule or formula as a syntax tree, refusing all that is outside the language."""

import ast
import keyword
import re
from functools import lru_cache
from typing import Any

import numpy as np

from whybox.errors import WhyboxError

LONGEST = 10_000  # characters
DEEPEST = 60  # operations inside one another; evaluation recurses that far

ARITHMETIC: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.true_divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
}
FUNCTIONS = {
    name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log", "log1p", "log10", "floor", "ceil")
}
EMPTY_TESTS = {"isna": True, "isnull": True, "notna": False, "notnull": False}
WORDS = ("and", "or", "not", "in", "is", "True", "False")
LANGUAGE = (
    "Use columns (in backticks if need be), numbers, quoted text, + - * / // % **, comparisons, in [...], "
    f"and, or, not, column.isna(), and {', '.join(FUNCTIONS)}."
)
TOKEN = re.compile(
    r"""(?P<kept>'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\.?\d[\w.]*|\.\s*\w+)"""
    r"|`(?P<quoted>(?:[^`]|``)+)`|(?P<word>\w+)(?P<call>\s*\()?|(?P<sign>[&|#\s])"
)


@lru_cache(maxsize=4096)
def parse(text: str) -> ast.expr:
    """A tree in which each `Name` is a column, or the function of a `Call`. Nothing is ever run."""
    if len(text) > LONGEST:
        raise WhyboxError(f"Expected a rule of at most {LONGEST:,} characters, got {len(text):,}.")
    columns: dict[str, str] = {}

    def plain(token: re.Match[str]) -> str:
        if token["sign"]:  # as in pandas, & and | bind as loosely as the words do
            return {"&": " and ", "|": " or ", "#": "?"}.get(token["sign"], " ")
        if token["kept"] or token["call"] or token["word"] in WORDS:
            return token[0]
        columns[f"_{len(columns)}"] = token["word"] or token["quoted"].replace("``", "`")
        return f" _{len(columns) - 1} "

    try:
        tree = ast.parse(TOKEN.sub(plain, text).strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        hint = " Write == to compare." if re.search(r"(?<![<>=!])=(?!=)", text) else ""
        raise refusal(text, f"it is not a whole expression.{hint} {LANGUAGE}") from error
    _check(tree, text, 0)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = columns.get(node.id, node.id)
    return tree


def refusal(text: str, cause: str) -> WhyboxError:
    return WhyboxError(f"Cannot read {text if len(text) < 200 else text[:200] + '…'!r}: {cause}")


def quoted(column: object) -> str:
    """A column's name as a rule must spell it."""
    name = str(column)
    bare = name.isidentifier() and not keyword.iskeyword(name)
    return name if bare else "`" + name.replace("`", "``") + "`"


def operands(node: ast.expr) -> list[ast.expr] | None:
    """The expressions directly inside `node`, or None if the language lacks it."""
    match node:
        case ast.Name() | ast.Constant(value=str() | int() | float()):
            return []
        case ast.BoolOp(values=values):
            return values
        case ast.UnaryOp(operand=operand):
            return [operand]
        case ast.BinOp(left=left, op=op, right=right) if type(op) in ARITHMETIC:
            return [left, right]
        case ast.Compare(left=left, ops=[ast.In() | ast.NotIn() | ast.Eq() | ast.NotEq()]) if (
            listed(node.comparators[0]) is not None
        ):
            return [left]
        case ast.Compare(left=left, ops=ops, comparators=others):
            refused = any(isinstance(op, ast.In | ast.NotIn | ast.Is | ast.IsNot) for op in ops)
            return None if refused else [left, *others]
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in FUNCTIONS:
            return [argument]
        case ast.Call(func=ast.Attribute(value=value, attr=name), args=[], keywords=[]) if (
            name in EMPTY_TESTS
        ):
            return [value]
    return None


def listed(node: ast.expr) -> list[Any] | None:
    """The values of a list of literals, or None if it is something else."""
    if not isinstance(node, ast.List | ast.Tuple):
        return None
    values: list[Any] = []
    for each in node.elts:
        match each:
            case ast.Constant(value=str() | int() | float() as value):
                values.append(value)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
                values.append(-number)
            case _:
                return None
    return values


def _check(node: ast.expr, text: str, depth: int) -> None:
    if depth > DEEPEST:
        raise refusal(text, f"it nests more than {DEEPEST} operations. Simplify it.")
    inner = operands(node)
    if inner is None:
        raise refusal(text, f"part of it is outside the language of rules. {LANGUAGE}")
    for each in inner:
        _check(each, text, depth + 1)


def columns_in(node: ast.expr) -> list[str]:
    if isinstance(node, ast.Name):
        return [node.id]
    return list(dict.fromkeys(name for each in operands(node) or [] for name in columns_in(each)))


def columns_of(text: str) -> list[str]:
    """The columns that a rule or formula reads, in order of appearance. It must read some."""
    if not isinstance(text, str):
        raise WhyboxError(f"Expected a rule as text, such as 'age > 30', got {text!r}.")
    if not (columns := columns_in(parse(text))):
        raise refusal(text, "it names no column.")
    return columns
