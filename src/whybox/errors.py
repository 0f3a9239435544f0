"""Errors and warnings that a user can cause."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from numbers import Integral
from typing import Any


class WhyboxError(ValueError):
    """Bad input. The message says what was expected, what came, and what to do."""


class WhyboxWarning(UserWarning):
    """The work goes on, but its result may not mean what the user expects."""


def warn(message: str) -> None:
    warnings.warn(message, WhyboxWarning, stacklevel=3)


def unknown(kind: str, name: object, known: Iterable[object]) -> WhyboxError:
    """The error for a name that is not among `known`, with the nearest name that is."""
    names = [str(each) for each in known]
    expected = f"Expected one of {_listed(names)}." if names else "There are none."
    return WhyboxError(f"Unknown {kind} {name!r}.{_hint(name, names)} {expected}")


def absent(kind: str, name: object, held: Iterable[object]) -> WhyboxError:
    """The error for a name that is needed, and that the user's file lacks."""
    names = [str(each) for each in held]
    return WhyboxError(f"Found no {kind} {name!r} among {_listed(names)}.{_hint(name, names)}")


def _hint(name: object, names: list[str]) -> str:
    folded = {each.casefold(): each for each in names}
    near = get_close_matches(str(name).casefold(), folded, n=1)
    return f" Did you mean {folded[near[0]]!r}?" if near else ""


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names[:12])) + (", …" if len(names) > 12 else "")


def check_count(name: str, value: Any, least: int, most: int | None = None) -> int:
    """`value` as a whole number within its bounds."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or value < least or (most is not None and value > most):
        bounds = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise WhyboxError(f"Expected {name} to be a whole number {bounds}, got {value!r}.")
    return int(value)


def check_renaming(names: Sequence[str], mapping: Mapping[str, str]) -> list[str]:
    """`names` after the renaming, which must leave them distinct and not empty."""
    for old, new in mapping.items():
        if old not in names:
            raise unknown("concept", old, names)
        if not isinstance(new, str) or not new.strip():
            raise WhyboxError(f"Expected a name for {old!r}, got {new!r}. Give some text.")
    renamed = [mapping.get(name, name) for name in names]
    for name in renamed:
        if renamed.count(name) > 1:
            raise WhyboxError(f"Two concepts would be named {name!r}. Give each a name of its own.")
    return renamed


def encodable(text: Any) -> str:
    """UTF-8 cannot hold a lone surrogate, such as half an emoji, so that is spelled as JSON escapes it."""
    return str(text).encode(errors="backslashreplace").decode()


def as_list(names: Any) -> list[Any]:
    """One name, several or none, as a list."""
    if names is None:
        return []
    names = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return [name.item() if hasattr(name, "item") else name for name in names]
