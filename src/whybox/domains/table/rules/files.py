"""Concepts and constraints as one TOML file."""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import tomli_w

from whybox.core.declared import Concept, Constraints, as_concepts
from whybox.errors import WhyboxError, unknown
from whybox.io.atomic import replacing

TABLES = ["concepts", "constraints", "expect"]

RANGE = re.compile(r"(?m)^range = \[\n +(\S+),\n +(\S+),\n\]")  # which tomli-w spreads over four lines


def read_toml(path: str | os.PathLike[str]) -> tuple[dict[str, Concept], Constraints | None]:
    """The tables [concepts] and [constraints]; None if the file has no constraints."""
    document = _document(path)
    place = "the file"
    try:
        concepts = {}
        for name, entry in _table(_table(document, TABLES).get("concepts", {})).items():
            place = f"the concept {name!r}"
            entry = {"words": entry} if isinstance(entry, list) else entry
            concepts[name] = Concept(entry) if isinstance(entry, str) else _built(Concept, entry)
        place = "[constraints]"
        constraints = _built(Constraints, document["constraints"]) if "constraints" in document else None
    except WhyboxError as error:
        raise WhyboxError(f"{path}, in {place}: {error}") from error
    return as_concepts(concepts), constraints


def read_expectations(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The table [expect], as the arguments `expect` and `tolerance` of an audit; empty if there is none."""
    stated = dict(_table(_table(_document(path), TABLES).get("expect", {})))
    tolerance = None if isinstance(stated.get("tolerance", ""), str) else stated.pop("tolerance")
    return {"expect": stated, "tolerance": tolerance} if stated else {}


def _document(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise WhyboxError(f"Could not read {path}: {error.strerror}. Check the path.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise WhyboxError(f"Expected {path} to be TOML in UTF-8: {error}.") from error


def write_toml(
    path: str | os.PathLike[str],
    concepts: Mapping[str, str | Concept],
    constraints: Constraints | None = None,
    comments: Mapping[str | None, Sequence[str]] | None = None,
) -> None:
    """Write what `read_toml` reads. An earlier file is replaced only by a whole one.

    `comments` has the lines above each concept; under "", those at the top; and under None, the constraints'.
    """
    tables: dict[str | None, dict[str, Any]] = {"": {}}
    tables |= {name: {"concepts": {name: _stated(each)}} for name, each in as_concepts(concepts).items()}
    if constraints is not None:
        tables[None] = {"constraints": {"may_change": []} | _stated(constraints)}
    parts = [_commented((comments or {}).get(name, ())) + tomli_w.dumps(tables[name]) for name in tables]
    with replacing(path) as draft:
        draft.write_text(RANGE.sub(r"range = [\1, \2]", "\n".join(filter(None, parts))), encoding="utf-8")


def _commented(lines: Sequence[str]) -> str:
    """A line break in a column's name must not end the comment."""
    return "".join(f"# {''.join(c if c.isprintable() else ' ' for c in line)}\n" for line in lines)


def _stated(declared: Any) -> Any:
    """Without the fields that have their defaults, and with keys as text."""
    if is_dataclass(declared) and not isinstance(declared, type):
        defaults, names = type(declared)(), [each.name for each in fields(declared)]
        declared = {n: getattr(declared, n) for n in names if getattr(declared, n) != getattr(defaults, n)}
    return {str(k): _stated(each) for k, each in declared.items()} if isinstance(declared, dict) else declared


def _table(entry: Any, keys: list[str] | None = None) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise WhyboxError(f"Expected a table of keys and values, got {entry!r}.")
    for key in entry:
        if keys is not None and key not in keys:
            raise unknown("key", key, keys)
    return entry


def _built(kind: Any, entry: Any) -> Any:
    return kind(**_table(entry, [each.name for each in fields(kind)]))
