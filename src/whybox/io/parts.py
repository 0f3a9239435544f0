"""Convert tagged dataclasses to dicts and lists of JSON values and arrays, and back."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from whybox.errors import WhyboxError
from whybox.io.frame_state import frame_from_state, frame_to_state
from whybox.maths.graph import graph_from_state, graph_state
from whybox.tags import GIVEN, TAGS, part_tagged


def packed(value: Any) -> Any:
    """A part becomes a dict that has its tag under "part"."""
    if is_dataclass(value):
        # A user's subclass is stored as the part that it extends.
        kind = next((each for each in type(value).__mro__ if each in TAGS), None)
        if kind is None:
            raise WhyboxError(f"A run cannot hold a {type(value).__name__}. Mark it with whybox.tags.stored.")
        names = [each.name for each in fields(kind) if each.metadata != GIVEN]
        return {"part": TAGS[kind]} | {name: packed(getattr(value, name)) for name in names}
    if isinstance(value, pd.DataFrame):
        return {"part": "frame"} | frame_to_state(value)
    if isinstance(value, nx.DiGraph):
        return {"part": "graph"} | graph_state(value)
    if isinstance(value, tuple):
        return {"part": "tuple", "items": packed(list(value))}
    if isinstance(value, dict):
        return {"part": "mapping", "items": [packed(list(pair)) for pair in value.items()]}
    if isinstance(value, list):
        return [packed(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def unpacked(state: Any, given: Mapping[str, Any]) -> Any:
    """Reverse `packed`. `given` holds the user's callables, by the names of their fields."""
    if isinstance(state, list):
        return [unpacked(each, given) for each in state]
    if not isinstance(state, dict):
        return state
    tag = state["part"]
    if tag in ("frame", "graph"):
        return (frame_from_state if tag == "frame" else graph_from_state)(state)
    held = {name: unpacked(each, given) for name, each in state.items() if name != "part"}
    if tag in ("tuple", "mapping"):
        return (tuple if tag == "tuple" else dict)(held["items"])
    if not (part := part_tagged(tag)) or held.keys() - {each.name for each in fields(part)}:
        raise WhyboxError(
            f"This whybox cannot read the run's part {tag!r}. Upgrade, or import the package that adds it."
        )
    callables = {each.name: given.get(each.name) for each in fields(part) if each.metadata == GIVEN}
    return part(**held, **callables)
