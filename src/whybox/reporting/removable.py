"""The part of a report about concepts that can be removed from an input: parts of photographs, or phrases."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.core.candidates import Removable
from whybox.explainer.alignment import aligned
from whybox.io.frames import take
from whybox.outputs.numbers import counted, listed, percent
from whybox.reporting.choosing import CASES, sampled
from whybox.reporting.embedding import Thumbnails
from whybox.reporting.panels import Panels
from whybox.reporting.removable_cases import PANELS, blank, removable_cases
from whybox.results import Audit, Ignored

FULL = 12  # concepts that are shown with their edits; the others have a few examples
EXAMPLES, FEW_EXAMPLES, REMOVALS = 6, 3, 2
INPUTS_A_CONCEPT = 8
MOST_LISTED = 15  # of the ignored, and of those that mend mistakes
AT_A_GLANCE = 3
CUTOUT = Thumbnails(side=88, most_bytes=4000)


def summarise(finder: Any, X: Any, known: dict[str, Any], audit: Audit, rows: bool) -> dict[str, Any]:
    names, domain = finder.concept_names_, finder._domain
    most = int(np.clip(INPUTS_A_CONCEPT * len(names), domain.sample, domain.most_fitted / 2))
    X, known = sampled(finder, X, known, most)
    engine = finder._engine(X)
    # The leading concepts and the cases take two thirds of the room for pictures, and the others the rest.
    room = 3 * (FULL * (EXAMPLES + 2 * REMOVALS + 2) + CASES * PANELS) // 2
    large, small = (Panels.of(engine, each) for each in (room, max(room, 3 * FEW_EXAMPLES * len(names))))
    panels, lesser = (large, small) if rows else (None, None)
    withheld = bool(large and large.viewer.quotes and not rows)
    table = finder.removals_.assign(share=engine.query.codes.mean(axis=0)).to_dict("records")
    # Among many classes, a shortcut to one of them has a small flow. It is shown in full all the same.
    suspects = [at for at, line in enumerate(table) if line["worth_a_look"]][:AT_A_GLANCE]
    leading = [*suspects, *(at for at in range(len(table)) if at not in suspects)][:FULL]
    concepts = [
        line | _naming(finder, at, withheld) | _gallery(at, panels if full else lesser, full) | {"full": full}
        for at, line in enumerate(table)
        for full in [at in leading]
    ]
    asked = bool(names and engine.model)
    return {
        "kind": "removable",
        "classes": finder.classes_,
        "inputs": counted(len(engine.query), domain.noun),
        "measured_on": engine.measured_on(True),
        "finding": _finding(concepts, domain.noun),
        "glance": _glance(concepts),
        "concepts": concepts,
        "withheld": withheld,
        "quotations": [*finder.descriptions_, *(each.description for each in finder.ignored_)] * withheld,
        "ignored": [_ignored(each, withheld, rows) for each in finder.ignored_[:MOST_LISTED]],
        "blank": blank(engine, panels) if asked else None,
        "mistakes": _mistakes(finder, X, known["y"], concepts) if asked and "y" in known else None,
        **(removable_cases(finder, engine, panels) if asked and rows else {"cases": []}),
    }


def _naming(finder: Any, at: int, withheld: bool) -> dict[str, Any]:
    name, description = finder.concept_names_[at], "" if withheld else finder.descriptions_[at]
    suggested = finder.suggested_names_.get(name)
    about = f"“{suggested}”, model-labelled" if suggested else description
    label = f"{name} [{about}]" if about and name == f"c{at}" else name
    return {"name": name, "description": description, "suggested": suggested, "label": label}


def _ignored(trait: Ignored, withheld: bool, rows: bool) -> dict[str, Any]:
    return {
        "description": "" if withheld else trait.description,
        "goes_with": trait.goes_with,
        "changed": trait.changed,
        "evidence": trait.evidence,
        "cutouts": [CUTOUT(each) for each in trait.cutouts if rows],
    }


def _gallery(at: int, panels: Panels | None, full: bool) -> dict[str, Any]:
    """Examples, then removals and an addition. None is chosen for what its edit does."""
    if panels is None:
        return {"examples": [], "edits": []}
    has = panels.engine.query.codes[:, at] > 0
    rows = _clear(panels, np.flatnonzero(has), at, EXAMPLES + REMOVALS if full else FEW_EXAMPLES)
    if not full:
        return {"examples": panels.real(rows, {"": at}), "edits": []}
    edits = [panels.pair(row, at, 0, "taken away") for row in rows[:REMOVALS]]
    # An addition tells most on an input of a class that the concept does not go with.
    groups = panels.engine.output.group(panels.engine.before)
    usual = np.bincount(groups[has], minlength=1).argmax()
    edits += [panels.pair(row, at, 1, "added") for row in np.flatnonzero(~has & (groups != usual))[:1]]
    return {"examples": panels.real(rows[-EXAMPLES:], {"": at}), "edits": edits}


def _clear(panels: Panels, rows: np.ndarray, at: int, count: int) -> np.ndarray:
    """Of twice as many inputs, those in which the concept is largest, so that it can be made out."""
    rows, query, concepts = rows[: 2 * count], panels.engine.query, panels.engine.concepts
    assert isinstance(concepts, Removable)
    if not len(rows):
        return rows
    extent = concepts.extent(query.inputs.take(rows), query.codes[rows])[:, at]
    return np.sort(rows[np.argsort(-extent, kind="stable")[:count]])


def _glance(concepts: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    """An edit of each leading concept: of those in its gallery, the first that changes the class."""
    found = []
    for concept in concepts[:AT_A_GLANCE]:
        for *real, edit in sorted(concept["edits"], key=lambda pair: not pair[-1]["changed"])[:1]:
            found.append([*real, edit | {"label": f"{concept['name']} {edit['label']}"}])
    return found


def _finding(concepts: list[dict[str, Any]], noun: str) -> list[str]:
    if not concepts:
        return ["No concept was found, so there is no explanation to give."]
    # One whose control does as much may decide an input together with others, but is no finding by itself.
    top, *others = concepts[:1] + [e for e in concepts[1:] if max(e["changed"], e["added"]) > e["control"]]
    finding = [
        f"The model relies most on {top['label']}, which goes with {top['goes_with']}. In the fit, taking it "
        f"away changed the class of {percent(top['changed'])} of the {noun}s with it; the same edit in the "
        f"wrong place changed {percent(top['control'])}."
    ]
    # Where other evidence agrees with a concept, only its addition shows what it can do.
    if top["added"] > top["changed"]:
        finding[0] += (
            f" Adding it turned {percent(top['added'])} of the other {noun}s into {top['goes_with']}."
        )
    if not top["share"]:
        finding[0] += f" None of the {noun}s of this report has it."
    if top["worth_a_look"]:
        finding[0] += f" It is {top['worth_a_look']}, so it may be a shortcut."
    if others:
        named = [f"{each['label']} for {each['goes_with']}" for each in others[:2]]
        more = [counted(len(others) - 2, "more concept")] * (len(others) > 2)
        finding.append(f"It also relies on {listed(named + more)}.")
    suspects = [
        f"{each['label']} for {each['goes_with']}, which is {each['worth_a_look']}"
        for each in concepts[1:]
        if each["worth_a_look"] and each["full"]
    ]
    if suspects:
        finding.append(f"Worth a look, as it may be a shortcut: {'; '.join(suspects[:AT_A_GLANCE])}.")
    return finding


def _mistakes(finder: Any, X: Any, y: Any, concepts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    if isinstance(y, pd.Series) and (y := aligned(y, X, "y")).notna().any():  # some inputs may have none
        X, y = take(X, np.flatnonzero(y.notna())), y.dropna()
    frame, labels = finder.mistakes(X, y), {each["name"]: each["label"] for each in concepts}
    frame = frame[frame["mended"] > frame["control"]].head(MOST_LISTED)
    return frame.assign(concept=frame["concept"].map(labels)).drop(columns="description").to_dict("records")
