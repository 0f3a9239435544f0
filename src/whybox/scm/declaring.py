"""Tell the labels among a fit's concepts from those that are declared."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from whybox.core.declared import Concept, as_concepts
from whybox.errors import WhyboxError
from whybox.explainer.alignment import index_of, label_frame


def split(concepts: Any, X: Any) -> tuple[pd.DataFrame, dict[str, Concept]]:
    """The labels, with an empty column for each rule or group; and what was declared, by name."""
    parts = concepts if isinstance(concepts, list | tuple) else [concepts]
    if not any(isinstance(part, Mapping) and any(map(_is_declared, part.values())) for part in parts):
        return label_frame(concepts, X), {}
    declared, columns = dict[str, Concept](), list[tuple[str, pd.Series | None]]()
    for part in parts:
        for piece in [{name: part[name]} for name in part] if isinstance(part, Mapping) else [part]:
            if isinstance(piece, dict) and all(map(_is_declared, piece.values())):
                [(name, concept)] = as_concepts(piece).items()
                if name in declared:
                    raise WhyboxError(f"Two concepts are named {name!r}. Give each a name of its own.")
                declared[name] = concept
                columns.append((name, None))
            else:
                columns += [(str(name).strip(), each) for name, each in label_frame(piece, X).items()]
    labelled = {name for name, each in columns if each is not None}
    for name, concept in declared.items():
        if concept.values and concept.read is None:
            raise WhyboxError(f"The values of {name!r} need the functions read= and edit=, in Python.")
        if name in labelled and (concept.rules or concept.words or concept.is_defined):
            stated = "words" if concept.words else "a rule" if concept.rule else "a definition"
            stated = "levels" if concept.levels else stated
            raise WhyboxError(f"{name!r} has both {stated} and labels. Keep one, or name them differently.")
    kept = [(name, each) for name, each in columns if each is not None or name not in labelled]
    arrays = [np.full(len(index_of(X)), np.nan) if each is None else each.array for _, each in kept]
    return pd.DataFrame(dict(enumerate(arrays)), index_of(X)).set_axis([n for n, _ in kept], axis=1), declared


def _is_declared(value: object) -> bool:
    return isinstance(value, str | Concept)
