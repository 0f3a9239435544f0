"""Discovered families as the file that distill reads, with comments for the person who renames them."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from whybox.core.dictionary import Column
from whybox.discovery import ConceptDiscovery
from whybox.domains.table.cells import Cells
from whybox.domains.table.rules.files import write_toml
from whybox.explainer.subsets import chosen
from whybox.io import seals
from whybox.io.atomic import replacing
from whybox.outputs.numbers import percent, signed

HEADING = [
    "Families of columns that the model responds to, those that explain most first.",
    "Name each, as in [concepts.savings] and [concepts.savings.levels], and reword its levels.",
    "Correct or delete any, and add your own. Then: whybox distill TABLE --model MODEL --concepts THIS_FILE",
]
PHRASES = "Groups of phrases that the model responds to, with all their members. Name each as you like."
CONSTRAINTS = "Every edit keeps these. Advice moves only the columns in may_change, only_up or only_down."
DICTIONARY = "Letters use each column's label and unit, and the words that you give its special codes."
DETECTED = "These held in every row, and distill finds them again unless you add detect = false:"


def check_rule_file(path: Path) -> None:
    """The user is asked to work on this file, so a second discovery must not undo that."""
    if path.is_file() and path.stat().st_size:
        seals.check_replaceable(path, seals.TOML)


def write_rules(path: Path, finder: ConceptDiscovery, X: pd.DataFrame) -> list[str]:
    """The comments are measured on `X`. Returns some lines about each concept."""
    fitted, comments = (
        finder.constraints_,
        _of_phrases(finder) if finder._removable else _of_families(finder, X),
    )
    detected = [DETECTED, *(f"- {each}" for each in fitted.detected)] if fitted.detected else []
    comments[None] = [CONSTRAINTS, DICTIONARY, *detected]
    # An ordering stays a comment. As a requirement it would block edits, and not move its other column.
    constraints = replace(fitted.declared, derived={each.column: each.text for each in fitted.formulas})
    constraints = replace(constraints, columns=_drafted(finder, X) | dict(constraints.columns))
    check_rule_file(path)
    with replacing(path) as draft:
        write_toml(draft, finder.rules_, constraints, comments)
        draft.write_bytes(seals.sealed(draft.read_text("utf-8") + "\n", seals.TOML).encode())
    described = zip(finder.concept_names_, finder.descriptions_, strict=True)
    return ["\n    ".join([f"{name}: {about}", *comments[name]]) for name, about in described]


def _of_phrases(finder: ConceptDiscovery) -> dict[str | None, list[str]]:
    """By the fit's removals, since adding each phrase to each row would cost far more calls."""
    comments: dict[str | None, list[str]] = {"": [PHRASES, HEADING[-1]]}
    for name, line in finder.removals_.iterrows():
        share, changed, control = (percent(line[each]) for each in ("share", "changed", "control"))
        comments[str(name)] = [
            f"{share} have it. Its removal changes {changed} of them, its control {control}."
        ]
    return comments


def _of_families(finder: ConceptDiscovery, X: pd.DataFrame) -> dict[str | None, list[str]]:
    X, output = X.iloc[chosen(len(X), finder._domain.sample)], finder._output
    held, places, effects = finder.transform(X), finder.locate(X), finder.effects(X)
    effects = effects[effects["class"].isin(finder.classes_[output.shown])]
    comments: dict[str | None, list[str]] = {"": HEADING}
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
    return comments


def _drafted(finder: ConceptDiscovery, X: pd.DataFrame) -> dict[str, Column]:
    """An entry for each column that a sentence may name. A range binds edits, so it is the whole fit's."""
    cells, places, fitted = Cells.of(X), finder.locate(X[:1]), finder.constraints_
    named, entries = {str(name) for place in places.values() for name in place}, {}
    for name in (each for each in cells.labels if each in named):
        entry, span = replace(fitted.dictionary[name], label=name), fitted.ranges.get(name)
        if cells.kind(name).name == "number" and cells.is_amount(name):
            bounds = (span.low, span.high) if span and span.low <= span.high else None
            entry = replace(entry, unit="", range=bounds)
        entries[name] = entry
    return entries
