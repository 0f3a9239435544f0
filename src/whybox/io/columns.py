"""Finding columns by name, as people type them."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from whybox.errors import absent


class Names:
    """Columns, ready to be looked up many times."""

    def __init__(self, columns: Iterable[Any]) -> None:
        self.exact = {str(column): column for column in columns}
        self.near: dict[str, list[Any]] = {}
        for text, column in self.exact.items():
            self.near.setdefault(_folded(text), []).append(column)

    def find(self, name: Any) -> Any:
        """The column of that name, or else the only one that differs in case or punctuation, or else None.

        LightGBM writes spaces in names as underscores, and skl2onnx does so with all punctuation.
        """
        for text in (str(name), str(name).strip()):
            if text in self.exact:
                return self.exact[text]
        near = self.near.get(_folded(str(name)), [])
        return near[0] if len(near) == 1 else None


def find(name: Any, columns: Iterable[Any]) -> Any:
    return Names(columns).find(name)


def matching(names: Iterable[Any], columns: Iterable[Any], kind: str = "column") -> list[Any]:
    """The column for each name, all of which must be there."""
    held = dict.fromkeys(columns)
    lookup, found = Names(held), []
    for name in names:
        found.append(name if name in held else lookup.find(name))
        if found[-1] is None:
            raise absent(kind, name, held)
    return found


def _folded(name: str) -> str:
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFC", name).strip().casefold())
