"""Write docs/run-format.schema.json from the classes that a run holds: python -m tests.releases.schema"""

import json
import types
import typing
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from whybox.storage.archive import EXPLAINERS, FORMAT
from whybox.tags import GIVEN, PARTS, part_tagged

PATH = Path(__file__).parents[2] / "docs" / "run-format.schema.json"
PLAIN = {bool: "boolean", int: "integer", str: "string", type(None): "null"}
CONTAINERS = {pd.DataFrame: "frame", nx.DiGraph: "graph", tuple: "tuple", dict: "mapping", Mapping: "mapping"}


def reference(name):
    return {"$ref": f"#/$defs/{name}"}


def record(required, **properties):
    return {"type": "object", "required": required, "properties": properties, "additionalProperties": False}


def whole(**properties):
    return record(list(properties), **properties)


def listed(items):
    return {"type": "array", "items": items}


def own_parts():
    part_tagged(None)  # which no module has, so that all are imported
    return {tag: part for tag, part in sorted(PARTS.items()) if part.__module__.startswith("whybox.")}


def described(annotation):
    """The schema of a field. Where the classes allow several parts, any part is allowed."""
    kind, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    tags = [tag for tag, part in own_parts().items() if isinstance(kind, type) and kind in part.__mro__[:-1]]
    if kind in (types.UnionType, typing.Union):
        return {"anyOf": [described(each) for each in arguments]}
    if kind in PLAIN:
        return {"type": PLAIN[kind]}
    if kind in (float, np.ndarray):
        return reference("number" if kind is float else "array")
    if kind in (list, Sequence):
        items = listed(described(arguments[0]) if arguments else reference("value"))
        return items if kind is list else {"anyOf": [items, reference("tuple")]}
    if kind in CONTAINERS:
        return reference(CONTAINERS[kind])
    return reference(tags[0] if len(tags) == 1 and PARTS[tags[0]] is kind else "value")


def of_part(tag, part):
    hints, kept = typing.get_type_hints(part), [each for each in fields(part) if each.metadata != GIVEN]
    required = [each.name for each in kept if each.default is MISSING and each.default_factory is MISSING]
    properties = {each.name: described(hints[each.name]) for each in kept}
    return record(["part", *required], part={"const": tag}, **properties)


def schema():
    value, text = reference("value"), {"type": "string"}
    edge = record(["cause", "effect"], cause=text, effect=text, oriented={"type": "boolean"}, support=value)
    column = {"type": "object", "required": ["name", "dtype", "values"]}
    parts = {
        "tuple": whole(part={"const": "tuple"}, items=listed(value)),
        "mapping": whole(part={"const": "mapping"}, items=listed(listed(value))),
        "frame": whole(part={"const": "frame"}, rows={"type": "integer"}, columns=listed(column)),
        "graph": whole(part={"const": "graph"}, nodes=listed(text), edges=listed(edge)),
    } | {tag: of_part(tag, part) for tag, part in own_parts().items()}
    by_tag = [{"if": {"properties": {"part": {"const": tag}}}, "then": reference(tag)} for tag in parts]
    scalar = {"type": ["null", "boolean", "string"]}
    plain = {
        "number": {"anyOf": [{"type": "number"}, whole(**{"$float": {"enum": ["nan", "inf", "-inf"]}})]},
        "array": {"anyOf": [whole(**{"$array": text}), listed(value)]},
        "value": {"anyOf": [scalar, *map(reference, ("number", "array", "part"))]},
        "part": {"type": "object", "required": ["part"], "allOf": by_tag},
    }
    or_none = {"type": ["object", "null"]}
    state = whole(settings=reference("mapping"), fit=reference("part"), blackbox=or_none)
    run = whole(
        format={"const": FORMAT}, whybox=text, explainer={"enum": [*EXPLAINERS]}, columns=or_none, state=state
    )
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "run.json of a whybox run"}
    return heading | run | {"$defs": plain | parts}


def text():
    """A line for each definition, so that a change to a stored field shows in a diff."""
    stated = schema()
    lines = [f"  {json.dumps(name)}: {json.dumps(each)}" for name, each in stated.pop("$defs").items()]
    heading = [f"{json.dumps(name)}: {json.dumps(each)}," for name, each in stated.items()]
    return "\n".join(["{", *heading, '"$defs": {', ",\n".join(lines), "}}\n"])


if __name__ == "__main__":
    PATH.write_text(text(), encoding="utf-8")
