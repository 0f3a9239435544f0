"""The common steps of a migration. A part is a dict with its tag under "part"."""

from collections.abc import Callable
from typing import Any

Part = dict[str, Any]
Upgrade = Callable[[Part], Part]


def renamed(**names: str | None) -> Upgrade:
    """Give fields new names, as in `renamed(old="new")`. One that is renamed to None is dropped."""
    return lambda part: {new: each for old, each in part.items() if (new := names.get(old, old))}
