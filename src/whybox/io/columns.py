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


def rejoined(pieces: list[str], columns: Iterable[Any]) -> list[str]:
    """A list that was split at commas, in which the pieces of a column's name are one again."""
    held, names = Names(columns), []
    whole = {tuple(map(_folded, name.split(","))): name for name in held.exact if "," in name}
    longest, at = max(map(len, whole), default=1), 0
    while at < len(pieces):
        runs = (pieces[at : at + length] for length in range(longest, 1, -1))
        fitting = (run for run in runs if tuple(map(_folded, run)) in whole)
        run = next((run for run in fitting if any(held.find(each) is None for each in run)), [pieces[at]])
        names.append(whole[tuple(map(_folded, run))] if len(run) > 1 else run[0])
        at += len(run)
    return names


def _folded(name: str) -> str:
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFC", name).strip().casefold())
