"""Discovered families as the file that distill reads, with comments for the person who renames them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from whybox.core.dictionary import Column
from whybox.discovery import ConceptDiscovery
from whybox.domains.table.cells import Cells, scattered
from whybox.domains.table.rules.files import write_toml
from whybox.io import seals
from whybox.io.atomic import replacing
from whybox.outputs.numbers import percent, signed

HEADING = [
    "Families of columns that the model responds to, those that explain most first.",
    "Name each, as in [concepts.savings] and [concepts.savings.levels], and reword its levels.",
    "Correct or delete any, and add your own. Then: whybox distill TABLE --model MODEL --concepts THIS_FILE",
]
CONSTRAINTS = "Every edit keeps these. Advice moves only the columns in may_change, only_up or only_down."
DICTIONARY = "Letters use each column's label and unit, and the words that you give its special codes."
DETECTED = "These held in every row, and distill finds them again unless you add detect = false:"


def check_rule_file(path: Path) -> None:
    """The user is asked to work on this file, so a second discovery must not undo that."""
    if path.is_file() and path.stat().st_size:
        seals.check_replaceable(path, seals.TOML)


def write_rules(path: Path, finder: ConceptDiscovery, X: pd.DataFrame) -> list[str]:
    """The comments are measured on `X`. Returns some lines about each concept."""
    drafted = _drafted(finder, X)
    X, fitted, output = X.iloc[scattered(len(X), finder._domain.sample)], finder.constraints_, finder._output
    held, places, effects = finder.transform(X), finder.locate(X), finder.effects(X)
    effects = effects[effects["class"].isin(finder.classes_[output.shown])]
    detected = [DETECTED, *(f"- {each}" for each in fitted.detected)] if fitted.detected else []
    comments: dict[str | None, list[str]] = {"": HEADING, None: [CONSTRAINTS, DICTIONARY, *detected]}
    for name, own in effects.groupby("concept", sort=False):
        top = own["class"].iloc[own["effect"].abs().argmax()]
        subject, shares = output.subject(output.names.index(top)), held[name].value_counts(normalize=True)
        moves = {e.value: signed(e.effect, output.decimals) for e in own[own["class"] == top].itertuples()}
        reads = finder.families_["reads"].get(name, [])
        follow = [each for each in map(str, places[str(name)]) if each not in reads]
        comments[str(name)] = [
            f"Each value's share of the rows, and how it moves {subject} on average:",
            *(
                f"- {value}: {percent(shares.get(value, 0))}, {moves.get(value, 'the reference')}"
                for value in finder.concept_values_[str(name)]
            ),
            *[f"The model reads {', '.join(reads)}."] * bool(reads),
            *[f"An edit may {'also ' * bool(reads)}change {', '.join(follow)}."] * bool(follow),
        ]
    # An ordering stays a comment. As a requirement it would block edits, and not move its other column.
    constraints = replace(fitted.declared, derived={each.column: each.text for each in fitted.formulas})
    constraints = replace(constraints, columns=drafted | dict(constraints.columns))
    check_rule_file(path)
    with replacing(path) as draft:
        write_toml(draft, finder.rules_, constraints, comments)
        draft.write_bytes(seals.sealed(draft.read_text("utf-8") + "\n", seals.TOML).encode())
    described = zip(finder.concept_names_, finder.descriptions_, strict=True)
    return ["\n    ".join([f"{name}: {about}", *comments[name]]) for name, about in described]


def _drafted(finder: ConceptDiscovery, X: pd.DataFrame) -> dict[str, Column]:
    """An entry for each column that a sentence may name. A range binds edits, so it is the data's own."""
    cells, places = Cells.of(X), finder.locate(X[:1])
    named, entries = {str(name) for place in places.values() for name in place}, {}
    for name in (each for each in cells.labels if each in named):
        entry = replace(finder.constraints_.dictionary[name], label=name)
        if cells.kind(name).name == "number" and cells.is_amount(name):
            known = cells[name][np.isfinite(cells[name]) & ~entry.is_special(cells[name])]
            entry = replace(entry, unit="", range=(known.min(), known.max()) if len(known) else None)
        entries[name] = entry
    return entries
