"""Finding columns by name, as people type them."""

import re
from collections.abc import Iterable
from typing import Any

from whybox.errors import unknown


def matching(names: Iterable[str], columns: Iterable[Any], kind: str = "column") -> list[Any]:
    """The column for each name: the exact one, or else the only one that differs in case or punctuation.

    LightGBM writes spaces in names as underscores, and skl2onnx does so with all punctuation.
    """
    exact = {str(column): column for column in columns}
    loose: dict[str, list[Any]] = {}
    for name, column in exact.items():
        loose.setdefault(_folded(name), []).append(column)
    found = []
    for name in map(str, names):
        candidates = [exact[name]] if name in exact else loose.get(_folded(name), [])
        if len(candidates) != 1:
            raise unknown(kind, name, exact)
        found.append(candidates[0])
    return found


def _folded(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.strip().casefold())
