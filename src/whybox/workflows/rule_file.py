"""Discovered rules as the file that distill reads, with comments for the person who renames them."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from whybox.discovery import ConceptDiscovery
from whybox.domains.table.cells import scattered
from whybox.domains.table.rules.files import write_toml
from whybox.io import seals
from whybox.io.atomic import replacing
from whybox.outputs.numbers import percent, signed

HEADING = [
    "Rules that the model responds to, by their information flow, from the largest down.",
    'Name each, as in [concepts."short of savings"], and write its reason for the person who has it.',
    "Correct or delete any, and add your own. Then: whybox distill TABLE --model MODEL --concepts THIS_FILE",
]
CONSTRAINTS = "Every edit keeps these. Advice moves only the columns in may_change, only_up or only_down."
DETECTED = "These held in every row, and distill finds them again unless you add detect = false:"


def check_rule_file(path: Path) -> None:
    """The user is asked to work on this file, so a second discovery must not undo that."""
    if path.is_file() and path.stat().st_size:
        seals.check_replaceable(path, seals.TOML)


def write_rules(path: Path, finder: ConceptDiscovery, X: pd.DataFrame) -> list[str]:
    """The comments are measured on `X`. Returns a line about each rule."""
    X, fitted, output = X.iloc[scattered(len(X), finder._domain.sample)], finder.constraints_, finder._output
    shares, places, effects = finder.transform(X).mean(), finder.locate(X), finder.effects(X)
    effects = effects[effects["class"].isin(finder.classes_[output.shown])]
    detected = [DETECTED, *(f"- {each}" for each in fitted.detected)] if fitted.detected else []
    comments: dict[str | None, list[str]] = {"": HEADING, None: [CONSTRAINTS, *detected]}
    for name, own in effects.groupby("concept", sort=False):
        top = own.iloc[own["effect"].abs().argmax()]
        subject = output.subject(output.names.index(top["class"]))
        effect = signed(top["effect"], output.decimals)
        comments[str(name)] = [
            f"{percent(shares[str(name)])} of rows have it, and it moves {subject} by {effect} on average.",
            f"An edit may change {', '.join(map(str, places[str(name)]))}.",
        ]
    # An ordering stays a comment. As a requirement it would block edits, and not move its other column.
    constraints = replace(fitted.declared, derived={each.column: each.text for each in fitted.formulas})
    check_rule_file(path)
    with replacing(path) as draft:
        write_toml(draft, finder.rules_, constraints, comments)
        draft.write_bytes(seals.sealed(draft.read_text("utf-8") + "\n", seals.TOML).encode())
    return [f"{name}: {each.rule}\n    {comments[name][0]}" for name, each in finder.rules_.items()]
