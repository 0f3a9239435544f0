"""The stable names under which a run file holds its parts. A class may be renamed or moved; its tag stays."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

from whybox.lazy import DEFERRED

Part = TypeVar("Part", bound=type)
State = dict[str, Any]
"""Nested dicts and lists whose leaves are JSON values or numeric NumPy arrays."""
PARTS: dict[str, Any] = {}
TAGS: dict[type, str] = {}
GIVEN = {"given": True}
"""Metadata of a field that holds a user's callable. It is not stored, and `wb.load` takes it by its name."""


def stored(tag: str) -> Callable[[Part], Part]:
    """Let a run hold this dataclass. Its fields are stored by name, so one added later needs a default."""

    def register(part: Part) -> Part:
        PARTS[tag], TAGS[part] = part, tag
        return part

    return register


def part_tagged(tag: str | None) -> Any:
    """The dataclass of this tag, or None. Deferred modules are imported until it is found."""
    for module in DEFERRED:
        if tag not in PARTS:
            import_module(module)
    return PARTS.get(tag or "")
