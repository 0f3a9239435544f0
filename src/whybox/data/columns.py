"""Finding columns by name, as people type them."""

import re
from collections.abc import Iterable
from typing import Any

from whybox.errors import absent


def find(name: Any, columns: Iterable[Any]) -> Any:
    """The column of that name, or else the only one that differs in case or punctuation, or else None.

    LightGBM writes spaces in names as underscores, and skl2onnx does so with all punctuation.
    """
    exact = {str(column): column for column in columns}
    if str(name) in exact:
        return exact[str(name)]
    near = [column for text, column in exact.items() if _folded(text) == _folded(str(name))]
    return near[0] if len(near) == 1 else None


def matching(names: Iterable[Any], columns: Iterable[Any], kind: str = "column") -> list[Any]:
    """The column for each name, all of which must be there."""
    held = list(columns)
    found = []
    for name in names:
        found.append(name if name in held else find(name, held))
        if found[-1] is None:
            raise absent(kind, name, held)
    return found


def _folded(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.strip().casefold())
