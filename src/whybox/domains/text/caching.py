"""Compute something for each string only once."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Value = TypeVar("Value")


def cached(
    known: dict[str, Value], strings: Sequence[str], make: Callable[[list[str]], Iterable[Value]], size: int
) -> list[Value]:
    """Return each string's value. Those that are not `known` are computed `size` at a time, and added."""
    found = {each: known.get(each) for each in strings}
    new = [each for each, value in found.items() if value is None]
    for some in (new[start : start + size] for start in range(0, len(new), size)):
        for each, made in zip(some, make(some), strict=True):
            known[each] = found[each] = made
    return [value for each in strings if (value := found[each]) is not None]
